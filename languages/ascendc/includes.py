"""The vendor splits Ascend C over hundreds of headers, and kernels include any of them. Ours is one library."""

import re
from pathlib import Path

INCLUDE = Path(__file__).resolve().parent / "include"
KERNEL_API = INCLUDE / "ascendc"
OPERATOR_API = INCLUDE / "op_host"
"""What an operator's definition, shape inference and tiling function are written against."""
TILING_API = INCLUDE / "op_host_api"
"""The host's half of the high-level calls."""
INSTALLED_COMMON = "ascendc/common"
"""The toolkit's build has what a library installs in this folder on every kernel's include path."""

_FOLDERS = r"(?:(?:ascendc|include|basic_api|interface|inner_interface|impl|dav_c220|utils)/)*"
_BASIC = (
    r"kernel_(?:operator_\w+|struct_\w+|(?:tensor|tpipe|tquesync|utils)(?:_(?:base|impl|constants|macros))?"
    r"|(?:basic|cube|vec)_intf|check|common|event|log|macros|pop_stack_buffer|prof_trace_intf|reg|scalar|type)"
)
_TOPICS = (
    r"activation|conv|conv_backprop|filter|hccl|index|math|matmul|matrix|normalization|pad|quantization|reduce|select"
    r"|sigmoid|softmax|sort|transpose"
)
_VENDOR_HEADER = re.compile(
    rf"(?:{_FOLDERS}{_BASIC}|(?:lib|adv_api)/(?:\w+/)*kernel_(?:operator_\w+|api)|(?:lib|adv_api)/(?:{_TOPICS})/[\w/]+"
    r"|utils/debug/asc_\w+|(?:lib|utils)/std/\w+|hccl/hccl(?:_common)?)\.h"
)
_OWN_PARTS = {"matmul": "lib/matmul_intf.h", "/conv": "unlisted/convolution.h"}
"""What `kernel_operator.h` does not bring, by a word in the path of the vendor's header."""
_SHARED_MEMORY = "shmem.h"
"""The vendor's library for memory that devices share. TileLang's templates include it, whether or not they call it."""


def replaced_in(folder: Path) -> list[str]:
    """That library overloads its calls on address spaces, which our builds of Ascend C do not have."""
    return [_SHARED_MEMORY] if (folder / _SHARED_MEMORY).is_file() and (folder / "device" / "gm2gm").is_dir() else []


def stand_in(header: str) -> str | None:
    """The text that serves for an include which was not found, if it names a part of the vendor's library."""
    if header == _SHARED_MEMORY:
        return "// It declares nothing, so a call is an error, which names.py explains.\n"
    ours = next((ours for word, ours in _OWN_PARTS.items() if word in header), "kernel_operator.h")
    return f"#include <{ours}>\n" if _VENDOR_HEADER.fullmatch(header) else None
