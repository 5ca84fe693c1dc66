"""What import-linter cannot hold: the size of folders, and that the tests mirror them."""

import pytest

from support import ROOT

LAYERS = sorted(path.name for path in (ROOT / "davsim").iterdir() if path.is_symlink())
MOST_MODULES = 15


def test_no_folder_is_crowded():
    folders = {path.parent for top in ("davsim", *LAYERS) for path in (ROOT / top).rglob("*.py")}
    sizes = {folder: len(list(folder.glob("[!_]*.py"))) for folder in folders if folder.name != "instructions"}
    assert {folder: size for folder, size in sizes.items() if size > MOST_MODULES} == {}


@pytest.mark.parametrize("layer", LAYERS)
def test_tests_mirror_the_tree(layer):
    folders = {path.parent.relative_to(ROOT / "tests") for path in (ROOT / "tests" / layer).rglob("test_*.py")}
    assert folders
    assert [folder for folder in folders if not ROOT.joinpath(*folder.parts[:2]).is_dir()] == []
