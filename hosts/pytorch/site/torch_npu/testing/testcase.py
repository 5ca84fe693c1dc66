"""`TestCase` and `run_tests`."""

import unittest
from typing import Any

import numpy as np
import torch


def run_tests() -> None:
    unittest.main()


def _has_arrays(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return any(map(_has_arrays, value))
    return isinstance(value, torch.Tensor | np.ndarray)


def _on_cpu(value: Any) -> torch.Tensor:
    return torch.as_tensor(value).detach().cpu()


class TestCase(unittest.TestCase):
    precision = 1e-5

    def assertRtolEqual(
        self,
        x: Any,
        y: Any,
        prec: float = 1e-4,
        prec16: float = 1e-3,
        auto_trans_dtype: bool = False,
        message: Any = None,
    ) -> None:
        """A tolerance is also the share of the elements that may miss it, relatively or else absolutely."""
        if isinstance(x, list | tuple) and isinstance(y, list | tuple):
            for pair in zip(x, y, strict=True):
                self.assertRtolEqual(
                    *pair, prec=prec, prec16=prec16, auto_trans_dtype=auto_trans_dtype, message=message
                )
            return
        x, y = _on_cpu(x), _on_cpu(y)
        x = x.to(y.dtype) if auto_trans_dtype else x
        super().assertEqual((x.shape, x.dtype), (y.shape, y.dtype), message)
        if x.dtype in (torch.bool, torch.bfloat16):
            torch.testing.assert_close(x, y, rtol=prec16, atol=prec16, msg=message)
            return
        self.assertTrue(torch.equal(x.isnan(), y.isnan()), message or "the NaNs are in different places")
        tolerance = prec16 if x.dtype == torch.float16 else prec
        x, y = x.double(), y.double()
        error = torch.where((x == y) | x.isnan(), 0, (x - y).abs())
        relative = torch.where(error == 0, 0, error / torch.maximum(x.abs(), y.abs()))
        misses = min(int((~(measure <= tolerance)).sum()) for measure in (error, relative))
        self.assertLessEqual(misses, tolerance * x.numel(), message or f"elements that differ by over {tolerance}")

    def assertEqual(self, x: Any, y: Any, prec: Any = None, message: Any = None, **_: Any) -> None:  # type: ignore[override]
        """Arrays and real numbers may differ by `prec`."""
        if isinstance(prec, str):
            prec, message = None, prec
        if isinstance(x, list | tuple) and isinstance(y, list | tuple) and _has_arrays([x, y]):
            for first, second in zip(x, y, strict=True):
                self.assertEqual(first, second, prec, message)
        elif _has_arrays([x, y]) or (isinstance(x, float) and isinstance(y, int | float)):
            tolerance = self.precision if prec is None else prec
            x, y = _on_cpu(x).double(), _on_cpu(y).double()
            torch.testing.assert_close(x, y, rtol=0, atol=tolerance, equal_nan=True, msg=message or None)
        else:
            super().assertEqual(x, y, message)
