"""The command line. Commands import their dependencies lazily, so that `--help` is fast."""

from bucketlens.cli.app import main

__all__ = ["main"]
