"""This module lets `python -m nonignorable` run the command."""

import sys

from nonignorable.cli.main import main

sys.exit(main())
