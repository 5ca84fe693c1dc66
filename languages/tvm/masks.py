"""Sets the vector mask wherever an instruction needs another than the one before."""

from dataclasses import replace

from davsim.languages.tvm.ir.indices import as_index
from davsim.languages.tvm.ir.statements import If, Instruction, Kernel, Loop, Mask, Statement, statements

_FULL = Mask(False, as_index(128))
"""What handwritten calls, and the next kernel, expect."""


def set_masks(kernel: Kernel) -> None:
    calls = [item for item in statements(kernel.body) if isinstance(item, Instruction) and item.is_handwritten]
    if any(call.pipe == "V" for call in calls):
        kernel.body = [_setter(_FULL), *_restoring(kernel.body)]
    elif _masks(kernel.body):
        kernel.body = [*_with_setters(kernel.body, None), _setter(_FULL)]


def _setter(mask: Mask) -> Instruction:
    return Instruction(f"mask_{'count' if mask.is_count else 'lanes'}({mask.count});")


def _masks(body: list[Statement]) -> set[Mask]:
    return {item.mask for item in statements(body) if isinstance(item, Instruction) and item.mask}


def _with_setters(body: list[Statement], current: Mask | None) -> list[Statement]:
    result: list[Statement] = []
    for statement in body:
        masks = _masks([statement])
        only = next(iter(masks)) if len(masks) == 1 else None
        if only and (isinstance(statement, Instruction) or only.count.constant):
            result += [statement] if only == current else [_setter(only), statement]
            current = only
        elif masks and isinstance(statement, Loop | If):
            entry = current if isinstance(statement, If) else None
            result.append(replace(statement, body=_with_setters(statement.body, entry)))
            current = None
        else:
            result.append(statement)
    return result


def _restoring(body: list[Statement]) -> list[Statement]:
    """Beside handwritten vector instructions, each of ours leaves the mask full."""
    result: list[Statement] = []
    for statement in body:
        if isinstance(statement, Loop | If):
            result.append(replace(statement, body=_restoring(statement.body)))
        elif isinstance(statement, Instruction) and statement.mask:
            result += [_setter(statement.mask), statement, _setter(_FULL)]
        else:
            result.append(statement)
    return result
