"""Triton's timers, which `triton.autotune` uses too, as one run in simulated time."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from triton import testing

from davsim.hosts.python.session import Session

_NOT_TIMED = "do_bench gave NaN for a function that launches no kernel, since torch's own operators are not timed"


def install(session: Session) -> None:
    def time_us(function: Callable[[], object]) -> float:
        start_us = session.runtime.streams.time_us
        function()
        torch.npu.synchronize()
        if session.runtime.streams.time_us > start_us:
            return session.runtime.streams.time_us - start_us
        with session.calling("do_bench"):
            session.runtime.notes.append(_NOT_TIMED)
        return math.nan

    def do_bench(
        fn: Callable[[], object],
        warmup: int = 25,
        rep: int = 100,
        grad_to_none: Sequence[Any] | None = None,
        quantiles: Sequence[float] | None = None,
        return_mode: str = "mean",
    ) -> Any:
        """In milliseconds. Every run would take the same time, so each quantile is that."""
        for tensor in grad_to_none or ():
            tensor.grad = None
        time_ms = time_us(fn) / 1000
        if quantiles is not None and len(quantiles) > 1:
            return [time_ms] * len(quantiles)
        return [time_ms] if quantiles is None and return_mode == "all" else time_ms

    testing.do_bench = do_bench
    testing.do_bench_cudagraph = lambda fn, rep=20, *rest, **named: do_bench(fn, 0, rep, *rest, **named)
    testing.do_bench_npu = lambda fn, *_, **__: time_us(fn)
