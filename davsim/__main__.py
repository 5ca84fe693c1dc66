"""`python -m davsim`."""

import sys

from davsim._cli import start

if __name__ == "__main__":
    sys.exit(start())
