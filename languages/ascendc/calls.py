"""Ascend C's calls, as users write them."""

from davsim.isa.model.sites import Site

THROUGH_TENSOR = "through_tensor"
"""The trait of a site whose instruction the API itself issues, and not code of the user's that the API calls."""

PLAIN_CALLS = (
    "DataCopy(Pad)?|Copy|LoadData(WithTranspose)?|Mmad|Fixpipe|Duplicate|Cast|Brcb|Transpose|GatherMask|Sort32"
    "|(Add|Sub|Mul|Div|Max|Min)s?|And|Or|Not|Exp|Ln|Abs|Reciprocal|Sqrt|Rsqrt|(Leaky)?Relu|Shift(Left|Right)|Axpy"
    "|(Add|Sub)Relu(Cast)?|MulAddDst|FusedMulAdd(Relu)?|Compare(Scalar|s)?|(Whole|Block|Pair)Reduce(Sum|Max|Min)"
)
"""See `Conventions.plain_calls`."""


def api_name(site: Site) -> str:
    """The function of ours that the user's line called."""
    return site.call or "the kernel"
