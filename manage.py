#!/usr/bin/env python
"""The same as the installed `merehaven` script."""

from merehaven.cli import main

if __name__ == "__main__":
    main()
