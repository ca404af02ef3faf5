"""`python -m tfbezier`: the same as the `tfbezier` command."""

from tfbezier.cli import main

raise SystemExit(main())
