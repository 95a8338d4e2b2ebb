"""The command, as `python -m nonignorable`."""

import sys

from nonignorable.cli.main import main

sys.exit(main())
