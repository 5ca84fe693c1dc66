"""The compiler's library, taken apart once so that a kernel can be given just the functions that it calls."""

import pickle
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from davsim.base.fingerprint import digest
from davsim.base.progress import announce
from davsim.frontend.clang import toolchain
from davsim.frontend.clang.cache import built, code_digest
from davsim.frontend.ir.text import NAME, functions, reach, without_attachments
from davsim.languages.triton import package

INTRINSIC = "hivm."
"""Takes the place of `llvm.hivm.`, since a function whose name starts with `llvm.` cannot be given a body."""

_FILE = "library.pickle"
_SPACES = {"1": "1", "2": "3", "3": "4", "4": "5", "5": "6", "6": "2", "7": "7"}
"""The vendor's address spaces, and those of CCE C as davsim builds it."""
_NULL_IN_UB = "addrspacecast (ptr addrspace(10) inttoptr (i64 -1 to ptr addrspace(10)) to"
_NOT_NEEDED = re.compile(
    r"^  call void @llvm\.lifetime\..*\n| +; preds = .*$| #\d+(?=$|,| )| (?:noundef|dso_local|linkonce_odr|internal)\b"
    r"| comdat(?:\([^)]*\))?| (?:local_)?unnamed_addr"
    r"| inbounds\b",  # With it, a choice between the buffer at address 0 and another is taken to give the other.
    re.MULTILINE,
)
_PROCESSOR = re.compile(r'"target-(?:cpu|features)"="[^"]*"')
_CALLEE = re.compile(f"@({NAME})")


class Library(NamedTuple):
    types: str
    definitions: dict[str, str]
    declarations: dict[str, str]
    """Of the intrinsics, and of functions that no file of the library defines."""

    def reached_from(self, symbols: Iterable[str]) -> list[str]:
        return reach(symbols, lambda symbol: _CALLEE.findall(self.definitions.get(symbol, "")))


@cache
def library(kind: str) -> Library:
    """For a kind of core."""
    key = digest(kind, package.VERSION, code_digest("languages/triton/library.py"))
    folder = built("triton", key, lambda fresh: _take_apart(package.bitcode(kind), fresh / _FILE))
    return Library(*pickle.loads((folder / _FILE).read_bytes()))


def _take_apart(bitcode: Path, result: Path) -> None:
    announce(f"reading {bitcode.name}, once")
    text = without_attachments(_with_variables_in_registers(bitcode))
    text = text.replace(_NULL_IN_UB, "inttoptr (i64 -1 to").replace("@llvm.hivm.", f"@{INTRINSIC}")
    text = re.sub(r"addrspace\((\d)\)", lambda found: f"addrspace({_SPACES[found[1]]})", _NOT_NEEDED.sub("", text))
    types = "".join(re.findall(rf"^%{NAME} = type .*\n", text, re.MULTILINE))
    definitions = {item.name: f"{item.header.removesuffix('{')}#1 {{\n{item.body}}}" for item in functions(text)}
    declared = re.finditer(rf"^declare [^@\n]*@({NAME}).*", text, re.MULTILINE)
    result.write_bytes(pickle.dumps((types, definitions, {found[1]: found[0] for found in declared})))


def _with_variables_in_registers(bitcode: Path) -> str:
    """The library comes unoptimised. This step cuts its text, and so each kernel's build, to a third."""
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    machine = llvm.Target.from_triple(toolchain.target()).create_target_machine()
    # The passes would ask the host's back end about the vendor's processor.
    module = llvm.parse_assembly(_PROCESSOR.sub("", str(llvm.parse_bitcode(bitcode.read_bytes()))))
    passes = llvm.create_new_module_pass_manager()
    passes.add_sroa_pass()
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
    return str(module)
