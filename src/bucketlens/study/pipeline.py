"""Where the Snakefile is, whether bucketlens runs from a wheel or from a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
PIPELINE_DIRECTORY = (
    _PACKAGE / "pipeline" if (_PACKAGE / "pipeline").is_dir() else _PACKAGE.parents[1]
)
SNAKEFILE = str(PIPELINE_DIRECTORY / "Snakefile")
CONSOLE_VARIABLE = "BUCKETLENS_CONSOLE"  # set if the console of `bucketlens run` shows the run
