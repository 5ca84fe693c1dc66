"""After optimisation: number the sites, and route intrinsics, pointers, calls and loops through the runtime."""

import re
from dataclasses import dataclass, field

from davsim.base.errors import NotModelledError
from davsim.frontend.ir import library_calls
from davsim.frontend.ir.dataflow import Block, Flow, blocks_of
from davsim.frontend.ir.debug_info import DebugInfo
from davsim.frontend.ir.prepare import ENTRY_PREFIX
from davsim.frontend.ir.status import only_notes_overflow
from davsim.frontend.ir.symbols import Symbols, symbols_of
from davsim.frontend.ir.text import (
    Call,
    Function,
    call_in,
    functions,
    location_in,
    size_of,
    split_list,
    typed_value,
    without_attachments,
)
from davsim.frontend.ir.unset import divisions, flow
from davsim.frontend.ir.unset.variables import Unset, resolve_unset
from davsim.frontend.ir.waits import Waits
from davsim.frontend.language import BuildRules
from davsim.frontend.traps import SANITIZER_TRAPS, Trap
from davsim.isa.model.calls import Use
from davsim.isa.model.instruction import SYMBOL_PREFIX, Scalar, Trait
from davsim.isa.model.machine import Machine
from davsim.isa.model.sites import Frame, SiteTrait
from davsim.isa.model.target import Target
from davsim.isa.targets import declared_form

COVERAGE_SYMBOL = "davsim_reached"

_FREE = {"phi", "alloca", "bitcast", "addrspacecast", "ptrtoint", "inttoptr", "freeze", "trunc", "zext", "sext", "ret"}
_COPIES = re.compile(r"@(?:llvm\.)?mem(?:cpy|move)(?:\.|$)")
_FILLS = re.compile(r"@(?:llvm\.)?memset(?:\.|$)")
_DECLARATIONS = """
@__davsim_operands = external global [512 x i64]
@__davsim_work = external global i64
@__davsim_caller = external global i32
@__davsim_continues = external global i64
declare void @__davsim_at(i32)
declare i32 @__davsim_enter(i32)
declare void @__davsim_trap(i32, i32)
declare void @__davsim_loop(i32)
declare i64 @__davsim_issue(i32)
declare void @__davsim_copy(i64, i32, i64, i32, i64, i32)
declare void @__davsim_set(i64, i32, i8 signext, i64, i32, i32)
declare ptr @__davsim_load(i64, i32, i64, i32)
declare void @__davsim_store(i64, i32, i64, i32, i32)
"""


@dataclass
class StaticSite:
    frames: tuple[Frame, ...]
    form: str = ""
    """The symbol of its intrinsic, if it is one."""
    feeds: set[str] = field(default_factory=set)
    traits: set[str] = field(default_factory=set)
    is_returned: bool = False
    """A load or a call that its function's result comes from."""


@dataclass
class Instrumented:
    sites: list[StaticSite] = field(default_factory=list)
    block_lines: list[set[tuple[str, int]]] = field(default_factory=list)
    """The user's lines in each basic block, in the order of the coverage bytes."""
    calls: dict[str, dict[str, int]] = field(default_factory=dict)
    """For each function, what it calls, with a site of each."""
    unset: Unset = field(default_factory=Unset)


def instrument(
    module: str, debug: DebugInfo, language: BuildRules, target: Target[Machine]
) -> tuple[str, Instrumented]:
    module, unset = resolve_unset(module, debug)
    result, pieces, done, defined = Instrumented(unset=unset), [], 0, functions(module)
    symbols = symbols_of(module, defined, debug, language)
    for function in defined:
        if not function.name.startswith(ENTRY_PREFIX):
            body = _FunctionPass(function, debug, symbols, result, language, target).run()
            pieces += [module[done : function.span[0]], f"{function.header}\n{body}\n}}"]
            done = function.span[1]
    text = re.sub(r"^!.*\n", "", "".join([*pieces, module[done:]]), flags=re.MULTILINE)
    coverage = f"@{COVERAGE_SYMBOL} = global [{len(result.block_lines) + 1} x i8] zeroinitializer\n"
    return without_attachments(text) + _DECLARATIONS + flow.DECLARATIONS + coverage, result


class _FunctionPass:
    def __init__(
        self,
        function: Function,
        debug: DebugInfo,
        symbols: Symbols,
        result: Instrumented,
        language: BuildRules,
        target: Target[Machine],
    ) -> None:
        self.language, self.target = language, target
        self.function, self.debug, self.symbols, self.result = function, debug, symbols, result
        self.calls = result.calls.setdefault(function.name, {})
        self.blocks = blocks_of(function.body)
        self.flow = Flow(self.blocks)
        self.frames: tuple[Frame, ...] = (debug.scope(function.location),) if function.location else ()
        self.out: list[str] = []
        self.work = 0
        self.load_sites: dict[str, int] = {}
        self.call_sites: dict[str, int] = {}
        self.takes_unset = f"@{function.name}" not in symbols.given_set_arguments
        sources = flow.sources(self.blocks) + (flow.parameter_names(function) if self.takes_unset else [])
        self.unset = flow.UnsetFlow(self.out, self.assign, symbols.structs, self.flow, sources)

    def run(self) -> str:
        self.number_loads()
        earlier = set[str]()
        for block in self.blocks:
            earlier.add(block.label)
            self.rewrite_block(block, closes_loop=not earlier.isdisjoint(block.successors))
        self.note_waits()
        return self.unset.finish("\n".join(self.out))

    def note_waits(self) -> None:
        waits, sites = Waits(self.blocks, self.target), self.load_sites | self.call_sites
        for name in waits.tested() & sites.keys():
            self.result.sites[sites[name]].feeds.add("loop")
        for name in waits.returned() & sites.keys():
            self.result.sites[sites[name]].is_returned = True

    def number_loads(self) -> None:
        """Ahead of the rest, since in a loop a load can feed code above it."""
        for name, opcode, rest in (item for block in self.blocks for item in block.instructions):
            if opcode == "load" or (name and f"@{SYMBOL_PREFIX}" in rest):
                self.locate(rest)
                if opcode != "load" or not self.flow.is_native(typed_value(split_list(rest)[1])[1]):
                    self.load_sites[name] = self.site()
                    self.flow.add_load(name, self.load_sites[name])

    def rewrite_block(self, block: Block, closes_loop: bool) -> None:
        phis = sum(" = phi " in line for line in block.lines)
        if block.label:
            self.out.append(f"{block.label}:")
        self.out += block.lines[:phis]
        for phi in block.instructions[:phis]:
            self.unset.compute(*phi)
        if block is self.blocks[0] and self.takes_unset:
            self.unset.take_parameters(self.function)
        self.emit(f"store i8 1, ptr getelementptr (i8, ptr @{COVERAGE_SYMBOL}, i64 {len(self.result.block_lines)})")
        self.result.block_lines.append(set())
        for line, (name, opcode, rest) in zip(block.lines[phis:], block.instructions[phis:], strict=True):
            if library_calls.MARK in rest:
                self.emit("store i64 0, ptr @__davsim_continues")
                continue
            self.locate(rest)
            if self.takes_time(name, opcode, rest):
                self.work += 1
            if line is block.lines[-1]:
                self.end_block(block, opcode, rest, closes_loop)
            if not self.rewrite(name, opcode, rest, line):
                self.out.append(line)
                self.follow_unset(name, opcode, rest)

    def takes_time(self, name: str, opcode: str, rest: str) -> bool:
        is_free = opcode in _FREE or "@llvm.lifetime" in rest or name.startswith(divisions.RESULT_PREFIX)
        return not is_free and not any(map(self.language.is_bookkeeping, self.frames))

    def rewrite(self, name: str, opcode: str, rest: str, line: str) -> bool:
        """Returns whether it has replaced the instruction."""
        if opcode in ("atomicrmw", "cmpxchg") or (opcode == "call" and re.match(r"[^@]*\basm\b", rest)):
            file, number, *_ = next((frame for frame in self.frames if not frame.library), self.frames[0])
            raise NotModelledError(
                f"{file}:{number}: {'assembly' if opcode == 'call' else 'a C++ atomic'} is not modelled"
            )
        # These can raise a signal: the most negative number over -1, and an array too large for the stack.
        if opcode in ("sdiv", "srem", "alloca") and "%" in "".join(split_list(rest)[1:2]):
            self.emit(f"call void @__davsim_at(i32 {self.site()})")
        if opcode == "load" and name in self.load_sites:
            return self.load(name, rest)
        if opcode == "store":
            return self.store(rest)
        return opcode == "call" and self.call(name, rest, line)

    def follow_unset(self, name: str, opcode: str, rest: str) -> None:
        """After an instruction that is kept as it is."""
        if opcode == "load":
            self.unset.native_load(name, *_access_operands(rest))
        elif opcode == "store":
            self.unset.native_store(*_access_operands(rest))
        else:
            self.unset.compute(name, opcode, rest)

    def end_block(self, block: Block, opcode: str, rest: str, closes_loop: bool) -> None:
        self.count_work()
        first = split_list(without_attachments(rest))[:1]
        if len(block.successors) > 1:
            self.branch(first[0])
        if opcode == "ret" and first != ["void"]:
            self.unset.returning(first[0])
        if closes_loop:
            self.emit(f"call void @__davsim_loop(i32 {self.site()})")
        if opcode == "unreachable":
            self.emit(f"call void @__davsim_trap(i32 {self.site()}, i32 {Trap.UNREACHABLE})")

    def branch(self, condition: str) -> None:
        if self.flow.loads_behind([typed_value(condition)[1]]):
            self.sink(self.site(), [typed_value(condition)[1]], [], "branch")
        if self.unset.may_be_unset([condition]):
            self.unset.use([condition], self.site(), Use.BRANCH)

    def load(self, name: str, rest: str) -> bool:
        kind, source = _access_operands(rest)
        site = self.sink(self.load_sites[name], [typed_value(source)[1]], [], "address")
        self.unset.use([source], site, Use.ADDRESS)
        address = self.address(source)
        self.count_work()
        found = self.assign(f"call ptr @__davsim_load({address}, {size_of(kind)}, i32 {site})")
        self.emit(f"{name} = load {kind}, ptr {found}, align 1")
        self.unset.received(name, kind)
        return True

    def store(self, rest: str) -> bool:
        value, target = _access_operands(rest)
        if self.flow.is_native(typed_value(target)[1]):
            return False
        site = self.sink(self.site(), [typed_value(target)[1]], [typed_value(value)[1]], "address")
        self.unset.use([target], site, Use.ADDRESS)
        address, origin = self.address(target), self.unset.hand_over(value)
        self.count_work()
        self.emit(f"store {value}, ptr @__davsim_operands, align 1")
        self.emit(f"call void @__davsim_store({address}, {size_of(typed_value(value)[0])}, i32 {site}, {origin})")
        return True

    def call(self, name: str, rest: str, line: str) -> bool:
        call = call_in(rest)
        callee, arguments = call.callee, call.arguments
        if callee.startswith(f"@{SYMBOL_PREFIX}"):
            self.intrinsic(name, call)
        elif _COPIES.match(callee) or _FILLS.match(callee):
            self.block_access(name, arguments, copies=bool(_COPIES.match(callee)))
            self.unset.compute(name, "call", rest)
        elif callee in ("@llvm.ubsantrap", "@llvm.trap", "@llvm.debugtrap", "@abort"):
            reason = SANITIZER_TRAPS.get(arguments[0], Trap.UNREACHABLE) if arguments else Trap.ABORT
            self.emit(f"call void @__davsim_trap(i32 {self.site()}, i32 {reason})")
        elif callee.startswith("@llvm."):
            return False
        else:
            self.call_sites[name] = site = self.sink(self.site(), [], [])
            for reached in [callee[1:]] if callee.startswith("@") else self.symbols.pointed_to:
                self.calls.setdefault(reached, site)
            self.count_work()
            self.unset.use([f"ptr {callee}"], site, Use.ADDRESS)
            caller = self.assign(f"call i32 @__davsim_enter(i32 {site})")
            if callee not in self.symbols.external and callee not in self.symbols.given_set_arguments:
                self.unset.pass_arguments(arguments)
            self.out.append(re.sub(r"\b(?:must)?tail call ", "call ", line, count=1))
            self.emit(f"store i32 {caller}, ptr @__davsim_caller")
            if callee in self.symbols.external:
                self.unset.compute(name, "call", rest)
            elif name:
                self.unset.received(name, call.returns)
        return True

    def intrinsic(self, name: str, call: Call) -> None:
        symbol = call.callee.removeprefix(f"@{SYMBOL_PREFIX}")
        form, values = declared_form(self.target, symbol), [typed_value(argument) for argument in call.arguments]
        scalars = [item.name for item in form.instruction.operands if isinstance(item, Scalar) or item.name == "value"]
        data = [value for (_, value), role in zip(values, form.arguments, strict=True) if role in scalars]
        site = self.load_sites[name] if name in self.load_sites else self.site()
        self.sink(site, [value for _, value in values if value not in data], data, "operand")
        self.result.sites[site].form = symbol
        for load in self.flow.loads_behind(data):
            self.result.sites[load].feeds.add("operand")
        self.calls.setdefault(SYMBOL_PREFIX + symbol, site)
        reads_status = Trait.READS_STATUS in form.instruction.traits
        if reads_status and not only_notes_overflow(name, self.blocks, self.flow, self.target.status.address):
            self.emit(f"call void @__davsim_trap(i32 {site}, i32 {Trap.READS_STATUS})")
        self.unset.intrinsic(call.arguments)
        for i, (kind, value) in enumerate(values):
            self.emit(f"store {kind} {value}, ptr getelementptr (i64, ptr @__davsim_operands, i64 {i})")
        self.count_work()
        word = self.assign(f"call i64 @__davsim_issue(i32 {site})")
        if name:
            self.emit(f"store i64 {word}, ptr @__davsim_operands")
            self.emit(f"{name} = load {call.returns}, ptr @__davsim_operands")
            self.unset.received(name, call.returns)

    def block_access(self, name: str, arguments: list[str], copies: bool) -> None:
        pointers = arguments[:2] if copies else arguments[:1]
        site = self.sink(self.site(), [typed_value(item)[1] for item in pointers], [], "address")
        self.unset.use([*pointers, arguments[2]], site, Use.ADDRESS)
        source = self.address(arguments[1]) if copies else f"i8 {self.converted(arguments[1], 'i8')}"
        parameters = f"{self.address(arguments[0])}, {source}, i64 {self.converted(arguments[2], 'i64')}, i32 {site}"
        if not copies:
            parameters += f", {self.unset.hand_over(arguments[1])}"
        self.count_work()
        self.emit(f"call void @__davsim_{'copy' if copies else 'set'}({parameters})")
        if name:
            self.emit(f"{name} = getelementptr i8, {' '.join(typed_value(arguments[0]))}, i64 0")

    def locate(self, instruction: str) -> None:
        """An instruction with no location is taken to be where the last one was."""
        if location := location_in(instruction):
            self.frames = self.debug.frames(location)

    def site(self) -> int:
        site = StaticSite(self.frames)
        if self.function.name in self.symbols.never_inlined:
            site.traits.add(SiteTrait.OUTLINED)
        self.result.sites.append(site)
        return len(self.result.sites) - 1

    def sink(self, number: int, steering: list[str], data: list[str], *feeds: str) -> int:
        if data and not any(value.startswith("%") for value in data):
            self.result.sites[number].traits.add(SiteTrait.LITERAL)
        for load in self.flow.loads_behind(steering):
            self.result.sites[load].feeds.update(feeds)
        # Coverage counts only lines with an effect: arithmetic may have been moved here from a branch not taken.
        self.result.block_lines[-1].update((frame.file, frame.line) for frame in self.frames if not frame.library)
        return number

    def emit(self, instruction: str) -> None:
        self.out.append(f"  {instruction}")

    def assign(self, instruction: str) -> str:
        name = f"%davsim.{len(self.out)}"
        self.emit(f"{name} = {instruction}")
        return name

    def address(self, operand: str) -> str:
        """A pointer as the runtime takes it: its number, and its address space."""
        kind, value = typed_value(operand)
        space = "".join(re.findall(r"\d+", kind)) or "0"
        return f"i64 {self.assign(f'ptrtoint {kind} {value} to i64')}, i32 {space}"

    def converted(self, operand: str, wanted: str) -> str:
        kind, value = typed_value(operand)
        how = "zext" if int(kind[1:]) < int(wanted[1:]) else "trunc"
        return value if kind == wanted else self.assign(f"{how} {kind} {value} to {wanted}")

    def count_work(self) -> None:
        if self.work:
            total = self.assign(f"add i64 {self.assign('load i64, ptr @__davsim_work')}, {self.work}")
            self.emit(f"store i64 {total}, ptr @__davsim_work")
            self.work = 0


def _access_operands(rest: str) -> tuple[str, str]:
    """A load's type or a store's value, and the pointer."""
    first, pointer, *_ = split_list(re.sub(r"^(?:atomic |volatile )*", "", rest))
    return first, re.sub(r" (?:unordered|monotonic|acquire|release|seq_cst)$", "", pointer)
