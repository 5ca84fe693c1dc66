"""From a folder to the operator that it holds."""

from collections.abc import Iterable, Mapping

from davsim.base.files import PathLike
from davsim.hosts.kernels.kernel import make_source
from davsim.hosts.operators.autofuse.folder import is_autofuse_folder
from davsim.hosts.operators.autofuse.operator import FusedOperator
from davsim.hosts.operators.operator import Operator
from davsim.isa.targets import DEFAULT_CHIP, load_machine


def compile_op(
    folder: PathLike,
    chip: PathLike = DEFAULT_CHIP,
    *,
    entry: str | None = None,
    include_dirs: Iterable[PathLike] = (),
    defines: Mapping[str, object] | None = None,
    core: str | None = None,
    auto_sync: bool | None = None,
) -> Operator:
    """Compiles the host code of a custom-operator project: the folder that holds `op_host` and `op_kernel`.

    It also takes a folder that Autofuse generated, whose symbolic sizes are then the attributes.
    `entry` names the operator if the project has several. The other arguments are those of `davsim.compile`, and
    apply to both the host code and the kernel. `auto_sync=None` follows the project's build files.

    >>> operator = davsim.compile_op("examples/op_rms_norm", chip="910B3")
    """
    source = make_source(folder, include_dirs, defines)
    kind = FusedOperator if is_autofuse_folder(source.path) else Operator
    return kind(source, load_machine(chip), entry, core, auto_sync)
