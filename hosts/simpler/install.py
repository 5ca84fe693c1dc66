"""Replaces simpler's worker and its compilers. A scene's cases, golden and comparison stay simpler's own."""

import sys
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

import wrapt

from davsim.base.errors import NotModelledError
from davsim.hosts.python.session import Session
from davsim.hosts.simpler import task_interface
from davsim.hosts.simpler.scene import Scene, build_scene, pto_headers
from davsim.hosts.simpler.worker import Worker


def install(session: Session) -> None:
    session.has_kernels = True
    _stand_in("task_interface", {name: getattr(task_interface, name) for name in task_interface.__all__})
    _stand_in("worker", {"Worker": partial(Worker, session)})
    wrapt.register_post_import_hook(partial(_replace_cloning, session), "simpler_setup.pto_isa")
    wrapt.register_post_import_hook(partial(_replace_building, session), "simpler_setup.scene_test")


def _stand_in(name: str, contents: Mapping[str, Any]) -> None:
    def missing(attribute: str) -> NoReturn:
        if attribute.startswith("_"):
            raise AttributeError(attribute)
        raise NotModelledError(f"simpler.{name}.{attribute} is not modelled; davsim runs the scenes of SceneTestCase")

    module = sys.modules[f"simpler.{name}"] = ModuleType(f"simpler.{name}")
    vars(module).update(contents, __getattr__=missing)
    setattr(sys.modules["simpler"], name, module)


def _root() -> Path:
    return Path(sys.modules["simpler_setup.environment"].PROJECT_ROOT)


def _replace_cloning(session: Session, module: Any) -> None:
    def ensure_pto_isa_root(verbose: bool = False) -> str:
        with session.calling("simpler"):
            return str(pto_headers(_root()).include_folder().parent)

    module.ensure_pto_isa_root = ensure_pto_isa_root


def _replace_building(session: Session, module: Any) -> None:
    scenes: dict[type, Scene] = {}

    def compile_chip_callable(case: Any, platform: str) -> Scene:
        if case not in scenes:
            with session.calling(case.__name__):
                scenes[case] = build_scene(case.__name__, case.CALLABLE, _root(), session.machine)
        return scenes[case]

    module.SceneTestCase.compile_chip_callable = classmethod(compile_chip_callable)
    module.SceneTestCase.run_module = staticmethod(partial(_on_a2a3, module.SceneTestCase.run_module))
    module._build_l2_ref_args = partial(_with_names, module._build_l2_ref_args)


def _on_a2a3(run_module: Callable[[str], None], name: str) -> None:
    """A platform that the user gives comes later, and so wins."""
    sys.argv[1:1] = ["--platform", "a2a3"]
    run_module(name)


def _with_names(build: Callable[..., Any], test_args: Any, *rest: Any) -> Any:
    args, outputs = build(test_args, *rest)
    args.names = test_args.tensor_names()
    return args, outputs
