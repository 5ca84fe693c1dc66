"""What host code learns about the chosen chip."""

import pytest

PROGRAM = """
#include "platform/platform_info.h"
int main() {
    fe::PlatFormInfos chip;
    fe::OptionalInfos optional;
    fe::PlatformInfoManager::Instance().GetPlatformInfoWithOutSocVersion(chip, optional);
    int listed = 0;
    for (const std::string name : {"fix_pipe_l0c2out", "data_move_l12bt", "data_move_out2l1_nd2nz"}) {
        std::string types;
        chip.GetPlatformRes("AICoreintrinsicDtypeMap", "Intrinsic_" + name, types);
        listed += !types.empty();
    }
    return listed != EXPECTED;
}
"""


@pytest.mark.parametrize(("chip", "count"), [("910B3", 3), ("910A", 0)])
def test_the_transfers_that_came_with_a2_are_listed_only_there(cli, tmp_path, chip, count):
    (tmp_path / "main.cpp").write_text(PROGRAM)
    done = cli(f"exec {tmp_path / 'main.cpp'} --chip {chip} -D EXPECTED={count}")
    assert done.status == 0, done.text
