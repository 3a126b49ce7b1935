"""`python -m credal`."""

import sys

from credal.cli import main

sys.exit(main())
