"""`python -m davsim`."""

import sys

from davsim._cli import main

if __name__ == "__main__":
    sys.exit(main())
