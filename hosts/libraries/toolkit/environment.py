"""The stand-in toolkit's folder, and the environment in which a build finds it."""

import os
import platform
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from davsim.base.errors import FileError
from davsim.base.fingerprint import digest
from davsim.base.plugins import PACKAGE
from davsim.base.progress import announce
from davsim.frontend.clang.cache import built
from davsim.frontend.source.library import INCLUDE
from davsim.hosts.libraries import bindings, stand_ins
from davsim.hosts.libraries.toolkit.settings import Settings

_SYSTEM_COMPILERS = ("c++", "g++", "cc", "gcc")
_VENDOR_COMPILERS = ("bisheng", "ccec")
_CMAKE = "compiler/tikcpp/ascendc_kernel_cmake"
_VENDOR_ONLY = "compiler/bin"
_MARKER = "davsim-toolkit"
_NOTHING_TO_SET = "# `davsim build` has set the environment.\n"
_CPP_EXTENSION = '''from torch.utils.cpp_extension import CppExtension


def NpuExtension(name, sources, *args, **kwargs):
    """davsim's compiler brings torch_npu's headers, which need no library."""
    return CppExtension(name, sources, *args, **kwargs)
'''


def run_in_toolkit(command: Sequence[str], settings: Settings) -> int:
    """Returns the command's exit status, as a shell would give it."""
    environment = _environment(_folder(settings))
    announce("")
    try:
        status = subprocess.run(command, env=environment, check=False).returncode
    except OSError as error:
        raise FileError(f"{command[0]}: cannot run it: {error.strerror}") from None
    return status if status >= 0 else 128 - status


def vendor_compiler_environment(settings: Settings) -> dict[str, str]:
    """The variables under which a program finds the toolkit and its compiler, and keeps the system's other tools."""
    home = _folder(settings)
    return {"ASCEND_HOME_PATH": str(home), "PATH": os.pathsep.join([str(home / _VENDOR_ONLY), *os.get_exec_path()])}


def _environment(home: Path) -> dict[str, str]:
    variables = dict(os.environ)
    variables |= dict.fromkeys(("ASCEND_HOME_PATH", "ASCEND_TOOLKIT_HOME", "ASCEND_INSTALL_PATH"), str(home))
    variables |= {
        name: str(path) for name, path in (("CC", home / "bin/gcc"), ("CXX", home / "bin/g++")) if path.exists()
    }
    searched = {
        "PATH": [home / "bin", Path(sys.executable).parent],
        "PYTHONPATH": [home / "python"],
        "CMAKE_PREFIX_PATH": [home / _CMAKE],
    }
    for name, folders in searched.items():
        variables[name] = os.pathsep.join(filter(None, [*map(str, folders), variables.get(name)]))
    return variables


def _script(settings: Settings, real: str) -> str:
    """A compiler. It holds all that it needs, so that `make` also works later, outside the environment."""
    code = f"import sys; sys.path[0] = {str(PACKAGE.parent)!r}; from {__package__}.driver import main; main()"
    words = [sys.executable, "-c", code, settings.to_json(), real]
    return f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n'


def _folder(settings: Settings) -> Path:
    search_path = os.pathsep.join(folder for folder in os.get_exec_path() if not Path(folder, _MARKER).exists())
    real = {name: shutil.which(name, path=search_path) for name in _SYSTEM_COMPILERS}
    scripts = {f"bin/{name}": _script(settings, path) for name, path in real.items() if path}
    scripts |= {f"bin/{name}": _script(settings, "") for name in _VENDOR_COMPILERS}
    texts = {
        **dict.fromkeys(("set_env.sh", "bin/setenv.bash"), _NOTHING_TO_SET),
        f"bin/{_MARKER}": "",
        **{f"{_CMAKE}/{path.name}": path.read_text() for path in sorted(Path(__file__).with_name("cmake").iterdir())},
        "python/torch_npu/__init__.py": '"""What a build needs of torch_npu."""\n',
        "python/torch_npu/utils/__init__.py": "",
        "python/torch_npu/utils/cpp_extension.py": _CPP_EXTENSION,
        # Files of this name keep Python from writing here, which the cache would take for damage.
        **dict.fromkeys(("python/torch_npu/__pycache__", "python/torch_npu/utils/__pycache__"), ""),
    }
    libraries = str(stand_ins.folder())
    links = {
        "include": str(INCLUDE / "host"),
        **dict.fromkeys(("lib64", "runtime/lib64", "python/torch_npu/lib"), libraries),
        "python/torch_npu/include": str(bindings.TORCH_NPU_INCLUDE),
        **dict.fromkeys(
            ("compiler/ccec_compiler/bin", "tools/ccec_compiler/bin", "tools/bisheng_compiler/bin"), "../../bin"
        ),
        **{f"{_VENDOR_ONLY}/{name}": f"../../bin/{name}" for name in _VENDOR_COMPILERS},
        "tools/tikcpp": "../compiler/tikcpp",
        **{f"{platform.machine()}-linux/{name}": f"../{name}" for name in ("include", "lib64", "bin")},
    }

    def write(home: Path) -> None:
        for name in (*scripts, *texts, *links):
            (home / name).parent.mkdir(parents=True, exist_ok=True)
        for name, text in (scripts | texts).items():
            (home / name).write_text(text, errors="surrogateescape")
        for name in scripts:
            (home / name).chmod(0o755)
        for name, target in links.items():
            (home / name).symlink_to(target)

    return built("toolkits", digest(scripts, texts, links), write)
