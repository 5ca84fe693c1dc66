"""What the host programs of published libraries take from the vendor's headers."""

import ml_dtypes
import numpy as np

from support.programs import execute

NUMBERS = (0.1, -3.3, 2049.0, 257.0, 1e-6)
SOURCE = f"""#include <cstdio>
#include <acl/acl.h>
#include <opdev/bfloat16.h>
#include <opdev/fp16_t.h>
#include <runtime/rt.h>
template <class Half> void show(float number) {{
  Half a = number, b = 3;
  b += a;
  printf("%a %a %a\\n", (double)a, (double)b, (double)(a * Half(0.7f)));
}}
int main() {{
  for (float number : {{{", ".join(map(str, NUMBERS))}}}) show<op::fp16_t>(number), show<op::bfloat16>(number);
  op::fp16_t bits = uint16_t{{0x3C00}}, number;
  number = uint16_t{{7}};
  void* address;
  uint64_t same;
  uint32_t size;
  aclrtSetDevice(0);
  aclrtGetHardwareSyncAddr(&address);
  rtGetC2cCtrlAddr(&same, &size);
  return !(bits == 1.0f && number == 7.0f && same && same == (uint64_t)address);
}}
"""


def test_halves_and_the_address_of_the_flags(capfd, tmp_path):
    (tmp_path / "main.cpp").write_text(SOURCE)
    done = execute(capfd, tmp_path, tmp_path / "main.cpp")
    assert (done.status, done.findings) == (0, [])
    printed = [float.fromhex(word) for word in done.text.split() if "0x" in word]
    expected = []
    for number in NUMBERS:
        for half in (np.float16, ml_dtypes.bfloat16):
            expected += [half(number), half(3) + half(number), half(number) * half(0.7)]
    assert printed == [float(value) for value in expected]
