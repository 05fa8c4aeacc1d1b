"""The names of other tools' file conventions. The config and `--help` need them without Numba."""

from typing import Literal

UaiDialect = Literal["standard", "pgmpy", "pyagrum"]
OrderingFormat = Literal["plain", "daoopt", "pygms", "toulbar2"]
