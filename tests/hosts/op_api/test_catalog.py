"""Which code serves a function whose project has only a header for it."""

import shutil
from pathlib import Path

import pytest

from davsim import FileError
from davsim.hosts.kernels.kernel import make_source
from davsim.hosts.op_api.catalog import Catalog, Generated
from davsim.hosts.op_api.folders import Settings, folders_in
from davsim.isa.targets import load_machine
from support import EXAMPLES

FIRST_CALL = "aclnnStatus aclnnRmsNormGetWorkspaceSize({}, aclTensor* y, uint64_t* size, aclOpExecutor** executor)"
GENERATED = FIRST_CALL.format("const aclTensor* x, const aclTensor* gamma, double eps")
OTHER = FIRST_CALL.format("const aclTensor* x, double eps")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    root = tmp_path_factory.mktemp("library")
    (root / "CMakeLists.txt").write_text("project(library)\n")
    project = shutil.copytree(EXAMPLES / "op_rms_norm", root / "rms_norm")
    for folder in (project / "op_api", root / "neighbour" / "op_api"):
        folder.mkdir(parents=True)
    return Path(project)


def served(project, declaration):
    (project / "op_api" / "aclnn_rms_norm.h").write_text(f"{declaration};\n")
    return Catalog(folders_in(make_source(project, (), {}), Settings(load_machine()))).function("aclnnRmsNorm")


def test_a_header_with_no_source(project):
    assert isinstance(served(project, GENERATED), Generated)
    with pytest.raises(FileError, match=r"aclnn_rms_norm\.h: no source defines aclnnRmsNorm"):
        served(project, OTHER)
    source = project.parent / "neighbour" / "op_api" / "aclnn_rms_norm.cpp"
    source.write_text(f"{OTHER} {{ return 0; }}\n")
    assert served(project, OTHER).file == source
