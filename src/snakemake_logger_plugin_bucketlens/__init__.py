"""Snakemake finds the logger of `bucketlens run` by the name of this package."""

from bucketlens.study.console import ConsoleHandler as LogHandler

__all__ = ["LogHandler"]
