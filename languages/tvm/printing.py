"""Prints a kernel whose stores have all become instructions, as a file of CCE C that stands alone."""

import re
from collections.abc import Iterator

from davsim.languages.tvm.ir.indices import ZERO, Index, Var
from davsim.languages.tvm.ir.statements import If, Instruction, Kernel, Loop, Statement, statements
from davsim.languages.tvm.ir.values import ELEMENTS, Buffer, Parameter

_QUALIFIERS = {"GM": "__gm__", "UB": "__ubuf__", "L1": "__cbuf__", "L0A": "__ca__", "L0B": "__cb__", "L0C": "__cc__"}
_HELPERS = {
    "floor_div": """\
__aicore__ inline int64_t floor_div(int64_t a, int64_t b) { return a / b - (a % b != 0 && (a < 0) != (b < 0)); }""",
    "floor_mod": """\
__aicore__ inline int64_t floor_mod(int64_t a, int64_t b) { return (a % b + b) % b; }""",
    "mask_count": """\
// Vector instructions cover so many elements, in as many repeats as that takes.
__aicore__ inline void mask_count(int64_t count) {
  set_mask_count();
  set_vector_mask(0, count);
}""",
    "mask_lanes": """\
// Vector instructions cover the first lanes of each repeat.
__aicore__ inline void mask_lanes(int64_t lanes) {
  set_mask_norm();
  set_vector_mask(lanes > 64 ? ~0ULL >> (128 - lanes) : 0, lanes < 64 ? (1ULL << lanes) - 1 : ~0ULL);
}""",
}


def printed(kernel: Kernel, core: str, chip: str) -> str:
    lines = [*_preamble(kernel), *_Printer(kernel).lines(kernel.body)]
    body = "".join(f"  {line}\n" if line else "\n" for line in lines)
    blocks = " * ".join(extent.enclosed for _, extent in kernel.grid)
    parameters = ", ".join(map(_parameter, kernel.parameters))
    parts = [
        f"// From the TVM function {_in_comment(kernel.origin)}, for the {chip}. Launch it on {blocks} blocks.",
        *(text for name, text in _HELPERS.items() if f"{name}(" in body),
        f'extern "C" __global__ __{core}__ void {kernel.name}({parameters}) {{\n{body}}}\n',
    ]
    return "\n\n".join(parts)


def _in_comment(name: str) -> str:
    """A line break would end the comment, and a backslash would extend it."""
    return re.sub(r"[^\w. -]", "_", name)


def _type(buffer: Buffer) -> str:
    return f"{_QUALIFIERS[buffer.memory]} {buffer.element.c}*"


def _parameter(item: Buffer | Var | Parameter) -> str:
    if isinstance(item, Buffer):
        return f"{_type(item)} {item.name}"
    return f"{'int64_t' if isinstance(item, Var) else ELEMENTS[item.dtype].c} {item.name}"


def _pointer(kernel: Kernel, buffer: Buffer) -> str:
    address = f"{buffer.address:#x}"
    if buffer.memory == "BT":
        return f"const uint64_t {buffer.name} = {address};  // In the bias table"
    if buffer.turn:
        address = f"({address} + {kernel.turns[buffer.turn]} * {buffer.copy_bytes:#x})"
    shape = " x ".join(map(str, buffer.shape)) or "1"
    return f"{_type(buffer)} {buffer.name} = ({_type(buffer)}){address};  // {shape}"


def _preamble(kernel: Kernel) -> Iterator[str]:
    block = "get_block_idx()"
    for count, (var, extent) in enumerate(kernel.grid, 1):
        yield f"const int64_t {var} = {block}" + (";" if count == len(kernel.grid) else f" % {extent.enclosed};")
        block += f" / {extent.enclosed}"
    yield from (_pointer(kernel, buffer) for buffer in kernel.buffers if not buffer.turn)
    for turn in kernel.turns.values():
        yield f"int64_t {turn} = 0;  // Which copy of the double buffers is in use."
    yield ""


def _condition(guard: Index) -> str:
    larger = Index(tuple(term for term in guard.terms if term[1] > 0))
    smaller = larger - guard
    if guard.high == 0 and larger == ZERO:
        return f"{smaller} == 0"
    return f"{smaller} <= {larger}"


class _Printer:
    def __init__(self, kernel: Kernel) -> None:
        self._kernel, self._block = kernel, ""

    def lines(self, body: list[Statement]) -> Iterator[str]:
        for statement in body:
            blocks = {item.block for item in statements([statement]) if isinstance(item, Instruction)} - {""}
            if len(blocks) == 1 and self._block not in blocks:
                (self._block,) = blocks
                yield f"// Block {_in_comment(self._block)}"
            if isinstance(statement, Instruction):
                yield statement.text
            elif isinstance(statement, If):
                yield f"if ({' && '.join(map(_condition, statement.guards))}) {{"
                yield from (f"  {line}" for line in self.lines(statement.body))
                yield "}"
            elif isinstance(statement, Loop):
                yield from self._loop(statement)

    def _loop(self, loop: Loop) -> Iterator[str]:
        kernel, var = self._kernel, loop.var
        step = f"++{var}, {kernel.turns[var]} ^= 1" if var in kernel.turns else f"++{var}"
        yield f"for (int64_t {var} = 0; {var} < {loop.extent}; {step}) {{"
        yield from (f"  {_pointer(kernel, buffer)}" for buffer in kernel.buffers if buffer.turn is var)
        yield from (f"  {line}" for line in self.lines(loop.body))
        yield "}"
