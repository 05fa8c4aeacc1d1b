"""UAI models: tables of probabilities or, in `.LG` files, of their natural logarithms."""

import numpy as np

from bucketlens.formats.dense import read_network
from bucketlens.formats.dialect_names import UaiDialect
from bucketlens.formats.dialects import apply_dialect
from bucketlens.formats.numbers import NumberReader, find_first_token, make_unexpected_token_error
from bucketlens.formats.paths import get_format_suffix, get_model_name
from bucketlens.formats.source import Source
from bucketlens.model.model import Model


def read_uai(source: Source, dialect: UaiDialect | None = None) -> Model:
    header_offset = find_first_token(source)
    network_type = source.get_token(header_offset)
    if not network_type.isascii() or network_type.upper() not in ("BAYES", "MARKOV"):
        raise make_unexpected_token_error(source, header_offset, "BAYES or MARKOV")
    numbers = NumberReader(source, header_offset + len(network_type))
    network = read_network(numbers, logarithms=get_format_suffix(source.path) == ".lg")
    numbers.check_end("the last table")
    network = apply_dialect(source, network, dialect, is_bayes=network_type.upper() == "BAYES")
    evidence = np.full(len(network.domains), -1)
    return Model(network, evidence, get_model_name(source.path), probabilistic=True)
