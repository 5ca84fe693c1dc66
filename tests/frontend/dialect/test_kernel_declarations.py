"""Kernel types that have no cross-core flags, and what a run says about the parts of a file that it leaves out."""

import numpy as np
import pytest

from support.kernels import compile_text, lines

FLAGS = "CrossCoreSetFlag<0, PIPE_{}>(1); CrossCoreWaitFlag(1);"
KERNELS = {
    "only_vectors": ("", "KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY); SyncAll();", "error"),
    "only_cubes": ("", "KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIC_ONLY);" + FLAGS.format("FIX"), "error"),
    "vector_flags": ("__vector__", FLAGS.format("MTE3"), "error"),
    "vector_barrier": ("__vector__", "SyncAll();", "error"),
    "not_reached": ("", "KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY); if (*z) SyncAll();", None),
    "mixed_type": ("", "KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIV_1_0); SyncAll();", None),
    "mixed_mark": ("__mix__(0, 1)", FLAGS.format("MTE3"), None),
    "undeclared": ("", "SyncAll();", None),
    "scheduled": ("__schedmode__(1) __mix__(0, 1)", "SyncAll();", None),
}
SOURCE = '#include "kernel_operator.h"\nusing namespace AscendC;\n' + "".join(
    f"{mark} __global__ __aicore__ void {name}(GM_ADDR z) {{ {body} }}\n" for name, (mark, body, _) in KERNELS.items()
)


def run(text, **options):
    return compile_text(text, **options).run(np.zeros(1, "u1"), block_dim=2)


@pytest.mark.parametrize("name", KERNELS)
def test_cross_core_flags_need_a_mixed_type(name):
    severity, line = KERNELS[name][2], 3 + list(KERNELS).index(name)
    found = [(finding.kind, finding.severity, lines(finding)) for finding in run(SOURCE, entry=name).findings]
    assert found == ([("flag", severity, {line})] if severity else [])


@pytest.mark.parametrize(("kernel_type", "kinds"), [("AIV_ONLY", ["flag"]), ("MIX_AIV_1_0", [])])
def test_a_tiling_key_gives_the_type_too(kernel_type, kinds):
    text = f"""#include "kernel_operator.h"
        #include "ascendc/host_api/tiling/template_argument.h"
        ASCENDC_TPL_ARGS_DECL(K, ASCENDC_TPL_BOOL_DECL(WAITS, 0, 1));
        ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(
            ASCENDC_TPL_KERNEL_TYPE_SEL(ASCENDC_TPL_{kernel_type}), ASCENDC_TPL_BOOL_SEL(WAITS, 1)));
        template <bool WAITS> __global__ __aicore__ void k(GM_ADDR z) {{ if (WAITS) AscendC::SyncAll(); }}"""
    result = compile_text(text).run(np.zeros(1, "u1"), block_dim=2, tiling_key=1)
    assert [finding.kind for finding in result.findings] == kinds


def test_the_scheduling_mode_is_noted():
    (note,) = run(SOURCE, entry="scheduled").trace._recording.notes
    assert note.startswith("__schedmode__ was ignored")
    assert not run(SOURCE, entry="undeclared").trace._recording.notes


def test_a_launch_that_does_not_compile_is_noted():
    text = """#include "kernel_operator.h"
        __global__ __aicore__ void k(GM_ADDR z) { *z = 1; }
        void launch(void* stream, uint8_t* z) { k<<<1, nullptr, stream>>>(ARGUMENTS); }"""
    assert not run(text.replace("ARGUMENTS", "z")).trace._recording.notes
    (note,) = run(text.replace("ARGUMENTS", "z, z")).trace._recording.notes
    assert ".cpp:3: this launch does not compile, and was left out: no matching function" in note


def test_a_users_names_do_not_meet_our_private_namespaces():
    text = """#include "kernel_operator.h"
        #include "lib/matmul_intf.h"
        using namespace AscendC;
        constexpr int Lowering = 1, HighLevel = 2, MatmulNames = 3, MatmulParts = 4;
        __global__ __aicore__ void k(GM_ADDR z) { *z = Lowering + HighLevel + MatmulNames + MatmulParts; }"""
    z = np.zeros(1, "u1")
    assert compile_text(text, core="vector").run(z).ok
    assert z[0] == 10
