"""`triton.language.extra.cann`, where releases after the wheel keep its Ascend extensions."""

import sys
from types import ModuleType

import triton.language as tl
from triton.language import extra
from triton.language.extra.ascend import libdevice

_EXTENSIONS = (
    "atan2 cast compile_hint debug_barrier extract_slice finitef flip gather_out_to_ub get_element index_put "
    "index_select index_select_simd insert_slice int64 isfinited multibuffer parallel sort sync_block_all "
    "sync_block_set sync_block_wait"
)


def install() -> None:
    """Each name is the wheel's own function. Those that it has under no name stay missing."""
    everything = vars(libdevice) | vars(tl.math) | vars(tl)
    cann = _module(extra, "cann", {"__path__": []})
    _module(cann, "extension", {name: everything[name] for name in _EXTENSIONS.split() if name in everything})
    mathematics = vars(libdevice) | vars(tl.math) | {"flip": tl.flip}
    _module(cann, "libdevice", {name: item for name, item in mathematics.items() if not name.startswith("_")})


def _module(parent: ModuleType, name: str, names: dict[str, object]) -> ModuleType:
    module = sys.modules[f"{parent.__name__}.{name}"] = ModuleType(f"{parent.__name__}.{name}")
    vars(module).update(names)
    setattr(parent, name, module)
    return module
