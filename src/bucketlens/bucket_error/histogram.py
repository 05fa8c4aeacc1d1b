"""The bins of each bucket's histograms of finite errors."""

import numpy as np

LOWEST_POWER, HIGHEST_POWER = -20, 16
# Inclusive upper edges. The first bin holds the errors that are zero.
HISTOGRAM_EDGES = np.array([0, *2.0 ** np.arange(LOWEST_POWER, HIGHEST_POWER + 1), np.inf])
