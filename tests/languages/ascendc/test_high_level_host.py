"""The host's helpers together with the calls that they size, in a kernel that leaves no other UB free."""

import subprocess
import sys

PROGRAM = """
#include "acl/acl.h"
#include "kernel_operator.h"
#include "tiling/tiling_api.h"
using namespace AscendC;
constexpr uint32_t M = 9, N = 333, WIDTH = 336, SIZE = M * WIDTH, CALLS = 5;

__global__ __vector__ void call(int which, uint32_t bytes, RmsNormTiling rms, SoftMaxTiling soft, GM_ADDR out) {
    TPipe pipe;
    TBuf<> source, result, scratch, rest;
    pipe.InitBuffer(source, 4 * SIZE), pipe.InitBuffer(result, 4 * SIZE), pipe.InitBuffer(scratch, bytes);
    pipe.InitBuffer(rest, TOTAL_UB_SIZE - 8 * SIZE - bytes);
    auto x = source.Get<half>(), y = result.Get<half>();
    auto work = scratch.Get<uint8_t>();
    const uint32_t shape[] = {M, N}, column[] = {M, 1};
    Duplicate(x, half(2), SIZE), Duplicate(rest.Get<half>(), half(100), 2048);
    if (which == 0) Power(y, x, x, work, SIZE);
    if (which == 1) RmsNorm(y, x, x, work, half(0), rms);
    if (which == 2) SoftMax(y, x, work, soft, {M, WIDTH, M, WIDTH});
    if (which == 3) ReduceMax<half, Pattern::Reduce::RA>(y, x, work, shape, true);
    if (which == 4) Broadcast<half, 2, 1>(y, x, shape, column, work);
    WholeReduceSum(y[1], rest.Get<half>(), 128, 1, 1, 1, 8);
    reinterpret_cast<__gm__ float*>(out)[0] = y.GetValue(0);
    reinterpret_cast<__gm__ float*>(out)[1] = y.GetValue(1);
}

int main() {
    const ge::Shape padded({1, M, WIDTH}), original({1, M, N});
    const auto& platform = *platform_ascendc::PlatformAscendCManager::GetInstance();
    uint32_t most[CALLS], least[CALLS];
    GetPowerMaxMinTmpSize(padded, padded, false, 2, false, most[0], least[0]);
    GetRmsNormMaxMinTmpSize(padded, 2, most[1], least[1]);
    most[2] = GetSoftMaxMaxTmpSize(padded, 2, false), least[2] = GetSoftMaxMinTmpSize(padded, 2, false);
    GetReduceMaxMaxMinTmpSize(original, ge::DT_FLOAT16, ReducePattern::RA, true, false, most[3], least[3]);
    GetBroadCastMaxMinTmpSize(platform, ge::Shape({M, 1}), ge::Shape({M, N}), 2, false, most[4], least[4]);
    printf("sizes");
    for (int which = 0; which < CALLS; which++) printf(" %u %u", least[which], most[which]);
    printf("\\nblocks %u %u\\n", platform.CalcTschBlockDim(40, 20, 40), platform.CalcTschBlockDim(48, 20, 40));
    RmsNormTiling rms;
    SoftMaxTiling soft;
    optiling::SoftMaxTiling declared;
    GetRmsNormTilingInfo(padded, original, least[1], 2, rms);
    SoftMaxTilingFunc(padded, 2, least[2], declared);
    declared.SaveToBuffer(&soft, sizeof soft);

    aclInit(nullptr), aclrtSetDevice(0);
    uint8_t* out;
    aclrtMalloc((void**)&out, 32, ACL_MEM_MALLOC_HUGE_FIRST);
    for (int which = 0; which < CALLS; which++) {
        for (const uint32_t bytes : {least[which], std::max(least[which], most[which])}) {
            float seen[2];
            call<<<1, nullptr, nullptr>>>(which, bytes, rms, soft, out);
            aclrtSynchronizeStream(nullptr);
            aclrtMemcpy(seen, 8, out, 8, ACL_MEMCPY_DEVICE_TO_HOST);
            printf("seen %.3f %.0f\\n", seen[0], seen[1]);
        }
    }
    call<<<1, nullptr, nullptr>>>(0, 32, rms, soft, out);
    return aclrtSynchronizeStream(nullptr);
}
"""


def test_the_reported_sizes_are_enough_and_less_is_an_error(tmp_path):
    (tmp_path / "sizes.asc").write_text(PROGRAM)
    command = [sys.executable, "-m", "davsim", "exec", "sizes.asc"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    seen = [line.split()[1:] for line in done.stdout.splitlines() if line.startswith("seen")]
    assert seen == [[f"{value:.3f}", "12800"] for value in (4, 2, 1 / 336, 2, 2) for _ in range(2)], done.stderr
    # What the vendor's helpers give for these shapes.
    assert "sizes 2048 84928 2720 24256 1664 14976 5376 5376 11264 6560\nblocks 20 0\n" in done.stdout
    errors = [line for line in (done.stdout + done.stderr).splitlines() if "error[" in line]
    assert len(errors) == 1
    assert "Power needs 1152 bytes of scratch, and its sharedTmpBuffer has 32" in errors[0]
