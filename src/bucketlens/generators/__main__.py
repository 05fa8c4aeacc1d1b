"""`python -m bucketlens.generators [--linkage] [OUTPUT_DIRECTORY]`"""

import argparse
from pathlib import Path

from bucketlens.generators.instances import write_instances

parser = argparse.ArgumentParser(description="Write the generated models of the default study.")
parser.add_argument("output_directory", nargs="?", default="instances", type=Path)
parser.add_argument("--linkage", action="store_true", help="write the large pedigrees instead")
print(*write_instances(**vars(parser.parse_args())), sep="\n")
