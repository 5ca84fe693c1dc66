"""The rules that are only warnings, because sources disagree on them or because breaking them changes nothing.

A machine or a check says what kind of hazard it has found, by name. A kind that has a row here is a warning, whatever
language the kernel is written in, and any other is an error. That a sample or a test suite does something earns no row.

The evidence cites the Ascend C manual and library at cannmirror/asc-devkit 0da921b9, the CCE intrinsic guide 9.0.0,
hw-native-sys/pto-isa at 3186c381, and hw-native-sys/PTOAS.
"""

from typing import NamedTuple

from davsim.traces.findings import Severity

ONE_CALL = "inside-one-call"
COMPILERS_OWN = "compilers-own"


class Dispute(NamedTuple):
    name: str
    pattern: str
    """What the kernel does."""
    reason: str
    """Why it is only a warning, as a finding says it."""
    against: str
    """The evidence that it is a fault, with its source."""
    in_favour: str
    """The evidence that it is none, with its source."""


DISPUTES = (
    Dispute(
        name="long-vector-chain",
        pattern="With no barrier, a vector instruction reads exactly the unbroken stretch of 16 or more repeats that "
        "an earlier one wrote. Multiply-adds do not count",
        reason="the manual asks for a barrier, but a compiler of the vendor's omits it after 16 or more repeats",
        against="Manual, `PipeBarrier`: dependent vector instructions need a barrier",
        in_favour="PTOAS removes that barrier on purpose (`kPipeVPruneMinRepeat` in `InsertSyncAnalysis.cpp`)",
    ),
    Dispute(
        name="ragged-mad-chain",
        pattern="With no barrier, a `mad` follows one that has ten result fractals only if partly filled ones count",
        reason="the manual's formula asks for a barrier; it would not if partly filled fractals counted",
        against="Manual, `Mmad`: a barrier is needed if `(m / 16) * (n / 16) < 10`, which rounds down",
        in_favour="The same page explains the limit by the amount of work, and the cube unit works on whole fractals",
    ),
    Dispute(
        name="fresh-compare-mask",
        pattern="With no barrier, a vector instruction reads the compare mask that an earlier one writes",
        reason="no rule is stated for the compare mask, but the vendor's libraries put a barrier after writing it",
        against="The examples of the manual's `SetCmpMask`, and pto-isa's `TSel.hpp`, have the barrier",
        in_favour="Neither that page nor `PipeBarrier` states a rule for registers",
    ),
    Dispute(
        name="load-used-in-between",
        pattern="With no flag, an instruction overwrites the bytes of a scalar load whose value decides an address, a "
        "branch or another instruction's operand",
        reason="the load is finished first if its value is used in between, which the trace does not show",
        against="Manual, synchronisation within a core: the scalar pipe and another are ordered by a flag",
        in_favour="Inferred: the scalar unit cannot go on past a use of the value until it has it",
    ),
    Dispute(
        name="repeated-load",
        pattern="A load on MTE1 or MTE2 repeats an unfinished one, with the same operands",
        reason="the second only repeats the first, so their order does not matter",
        against="Manual, `PipeBarrier`: copies whose destinations overlap need a barrier",
        in_favour="Inferred: either order leaves the same bytes",
    ),
    Dispute(
        name="duplicate-store",
        pattern="Two unordered stores put data from the same source in the same bytes of GM, on one core or two",
        reason="both store data that comes from the same source, so their order does not matter",
        against="Manual, `PipeBarrier`: copies whose destinations overlap need a barrier",
        in_favour="Inferred: either order leaves the same bytes",
    ),
    Dispute(
        name="packing-in-place",
        pattern="A vector instruction packs spaced blocks, or broadcasts one block, over the start of its own source",
        reason="the manual rules this out, but one of the vendor's libraries packs and broadcasts blocks in place",
        against="Manual, general constraints on overlap: within a repeat, operands coincide or are apart",
        in_favour="pto-isa's row reductions add every second block in place (`TRowReduceOps.hpp`)",
    ),
    Dispute(
        name="copy-down",
        pattern="A copy within UB moves its source to a lower address that overlaps it",
        reason="each block is read before it is overwritten, if the copy works upwards",
        against="Manual, general constraints on overlap: operands coincide or are apart",
        in_favour="Inferred from the same page, which lets a later repeat overwrite an earlier one's source",
    ),
    Dispute(
        name="function-in-place",
        pattern="A high-level function, such as `Tanh`, has the same memory as a source and a destination; or "
        "`Gelu` or its kin has its destination at the start of scratch that holds all the work at once",
        reason="the vendor's present code gives the right values",
        against="Manual, the function's page: source, destination and scratch may not overlap",
        in_favour="Its code in `impl/adv_api` is done with the memory before it overwrites it",
    ),
    Dispute(
        name="scratch-below-minimum",
        pattern="A high-level function has less scratch than its host helper's minimum, but all that it uses",
        reason="that is enough for the vendor's present code",
        against="Manual, the function's page: the scratch is at least the helper's minimum",
        in_favour="Its code in `impl/adv_api` stays within the smaller size",
    ),
    Dispute(
        name="minimum-scratch-overrun",
        pattern="A high-level function has its host helper's minimum of scratch, and writes past it",
        reason="the kernel keeps to the manual, and the vendor's code does not",
        against="Its code in `impl/adv_api` writes more, as for `Mean` of long rows",
        in_favour="Manual, the function's page: the helper's minimum is enough",
    ),
    Dispute(
        name="nd-to-nz-into-ub",
        pattern="A copy from ND to NZ into UB has parameters for which the library and the manual differ",
        reason="the kernel keeps to the manual, and the vendor's code does not",
        against="`kernel_operator_data_copy_impl.h` adds the matrix strides once, even to the first matrix",
        in_favour="Manual, `DataCopy` from ND to NZ: they lie between one matrix and the next",
    ),
    Dispute(
        name="reset-of-plain-event",
        pattern="A host program resets an event that `aclrtCreateEvent` made",
        reason="today's runtime manual forbids this, and older ones prescribe it",
        against="Runtime manual, `aclrtResetEvent`: only for an event from `aclrtCreateEventWithFlag`",
        in_favour="Older editions of it reset such an event after each wait",
    ),
    Dispute(
        name="wait-never-released",
        pattern="A stream waits for an event from `aclrtCreateEventWithFlag` that no record releases",
        reason="one of the vendor's manuals says that the stream blocks, and the runtime's own does not",
        against="The manual of the vendor's ATB library: the wait blocks until a record",
        in_favour="Runtime manual, `aclrtStreamWaitEvent`: no such rule",
    ),
    Dispute(
        name=ONE_CALL,
        pattern="A race between two instructions of one executed call into a library, or an overlap among the "
        "intermediate results of one",
        reason="no edit of the kernel can mend it, and the library's makers test on hardware",
        against="The rule that the finding names",
        in_favour="The vendor ships such library code, as in pto-isa's `MGATHER` and `TCI`",
    ),
    Dispute(
        name=COMPILERS_OWN,
        pattern="In a Triton kernel, a race in local memory, in the compiler's workspace or between the cores of one "
        "program; or a misused flag, register or overlap",
        reason="this is in the compiler's own synchronisation or library, which the kernel's author cannot mend",
        against="The rule that the finding names",
        in_favour="The compiler places every buffer and flag, and its makers test on hardware",
    ),
)
_BY_NAME = {dispute.name: dispute for dispute in DISPUTES}


def is_disputed(hazard: str) -> bool:
    return hazard in _BY_NAME


def judge(hazard: str | None, otherwise: Severity = "error") -> tuple[Severity, tuple[str, ...]]:
    """The severity of a hazard of this kind, and the notes that explain it."""
    if hazard is None or not is_disputed(hazard):
        return otherwise, ()
    return "warning", (f"only a warning ({hazard}): {_BY_NAME[hazard].reason}",)
