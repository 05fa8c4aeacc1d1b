"""Ergo Bayesian networks: parents, tables, then the names of variables and of values."""

import re
from itertools import pairwise

import numpy as np

from bucketlens.formats.dense import read_network
from bucketlens.formats.numbers import NumberReader
from bucketlens.formats.paths import get_model_name
from bucketlens.formats.source import Source
from bucketlens.model.model import Model
from bucketlens.runtime.arrays import compute_offsets

_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|(?<!\S)#[^\r\n]*", re.DOTALL)


def read_ergo(source: Source) -> Model:
    numbers = NumberReader(source)
    network = read_network(numbers, parents=True)
    count = len(domains := network.domains)

    end = numbers.find_consumed_offset()
    tokens = _COMMENT.sub(" ", source.decode(end, len(source.text))).split()
    label_start = (count + compute_offsets(domains)).tolist()
    if len(tokens) not in (0, count, label_start[-1]):
        raise source.make_error(
            end,
            f"the last table is followed by {len(tokens)} words, not by {count} names "
            f"and {domains.sum()} labels",
        )
    labels = tuple(tuple(tokens[begin:stop]) for begin, stop in pairwise(label_start))
    return Model(
        network,
        np.full(count, -1),
        get_model_name(source.path),
        probabilistic=True,
        variable_names=tuple(tokens[:count]) or None,
        value_names=labels if len(tokens) > count else None,
    )
