"""Input size limits, well above the sizes of the public benchmarks. See docs/formats.md."""

MAX_VARIABLES = 10_000_000
MAX_DOMAIN = 1_000_000
MAX_TABLES = 50_000_000
MAX_TABLE_ENTRIES = 1 << 28
MAX_MODEL_ENTRIES = 1 << 29
MAX_FILE_BYTES = 1 << 31
