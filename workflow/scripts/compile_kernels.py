"""Compile the kernels once, before many jobs would each compile them."""

import sys

from bucketlens.formats.warm_up import warm_up as warm_up_readers
from bucketlens.solver.warm_up import is_compiled, warm_up

if not is_compiled():
    print("Compiling the kernels, once: about a minute.", file=sys.stderr)
    warm_up()
    warm_up_readers()
