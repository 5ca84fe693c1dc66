"""The finding for a cross-core flag in a kernel whose declared type starts no scheduler for such flags."""

from davsim.sim.cores.services import Request, service

_MIXED_TYPES = {
    "ASCENDC_TPL_AIV_ONLY": "ASCENDC_TPL_MIX_AIV_1_0",
    "ASCENDC_TPL_AIC_ONLY": "ASCENDC_TPL_MIX_AIC_1_0",
    "KERNEL_TYPE_AIV_ONLY": "KERNEL_TYPE_MIX_AIV_1_0",
    "KERNEL_TYPE_AIC_ONLY": "KERNEL_TYPE_MIX_AIC_1_0",
    "__vector__": "__mix__(0, 1)",
    "__cube__": "__mix__(1, 0)",
}
_DISPUTED = "the manual rules this out, but three of the vendor's examples do it"


@service
def cross_core_flag(request: Request) -> int:
    """Takes the declared type."""
    declared = request.text(request.arguments[0])
    message = f"a cross-core flag in a kernel declared {declared}, for which the chip starts no scheduler of such flags"
    fix = f"declare the kernel {_MIXED_TYPES[declared]}"
    earlier = next((item for item in request.remarks if (item.place, item.message) == (request.place, message)), None)
    if earlier:
        request.remark(earlier.kind, earlier.severity, message, fix, earlier.notes)
    elif declared == "__vector__" and any(frame.function == "SyncAll" for frame in request.site().frames):
        request.remark("flag", "warning", message, fix, (_DISPUTED,))
    else:
        request.remark("flag", "error", message, fix)
    return 0
