"""The image pre-processor, which is declared so that libraries compile."""

from davsim.base.jit import native
from davsim.isa.davinci.common.hardware import (
    BLOCK_BYTES,
    L1,
    MTE2,
)
from davsim.isa.davinci.common.table import define
from davsim.isa.model.instruction import Address, Field, Instruction
from davsim.isa.model.rules import not_modelled
from davsim.isa.model.step import (
    current,
    reject,
)
from davsim.isa.numerics.dtypes import f16, i8

_PREPROCESSING = not_modelled("{op}, the image pre-processor,")
_IMAGE_FIELDS = ("width", "height", "x", "y", "source_width", "top", "bottom", "left", "right", "sid")


@native
def _plan_preprocessing(address: int) -> int:
    return reject(current(address), _PREPROCESSING, 0, 0)


define(
    Instruction(
        "load_image_to_cbuf",
        MTE2,
        (Address("dst", L1, BLOCK_BYTES), *map(Field, _IMAGE_FIELDS)),
        (("dst", *_IMAGE_FIELDS),),
        _plan_preprocessing,
        "copy",
        "Not modelled: a kernel that reaches it stops with an error",
        tuple({"dst": dtype} for dtype in (f16, i8)),
    )
)
