"""Finds simpler's Python packages in the checkout that a scene lies in, so that simpler need not be installed."""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType

_FOLDERS = {"simpler": "python", "simpler_setup": "."}


class CheckoutFinder:
    """For the end of `sys.meta_path`. It looks above the program, and then above the working directory."""

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in _FOLDERS:
            return None
        for folder in (*Path(sys.argv[0]).absolute().parents, Path.cwd(), *Path.cwd().parents):
            if (folder / "simpler_setup" / "scene_test.py").is_file():
                return PathFinder.find_spec(name, [str(folder / _FOLDERS[name])])
        return None
