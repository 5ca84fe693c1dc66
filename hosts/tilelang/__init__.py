"""davsim as the compiler of TileLang-Ascend's JIT, which runs `bisheng --shared` and loads the result with ctypes."""

import os
import sys

from davsim.hosts.libraries.toolkit.environment import vendor_compiler_environment
from davsim.hosts.libraries.toolkit.settings import Settings
from davsim.hosts.python.session import Session


def install(session: Session) -> None:
    chip = session.machine.target.usual_chip  # A library runs on any chip of the same generation.
    settings = Settings(chip=chip, include_dirs=[], defines={}, projects=[], core=None, auto_sync=None)
    os.environ.update(vendor_compiler_environment(settings))
    # Its cache of libraries does not tell compilers apart, so it would mix davsim's with those for a device.
    sys.modules["tilelang"].disable_cache()
