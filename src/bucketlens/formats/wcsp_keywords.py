"""Take the keywords of constraints out of a WCSP file, so that it can be scanned as numbers."""

import re
from dataclasses import replace
from itertools import islice

import numpy as np

from bucketlens.formats.constraints import PARAMETER_NAMES
from bucketlens.formats.numbers import NumberReader
from bucketlens.formats.scanner import VALUES, estimate_max_count, scan_numbers
from bucketlens.formats.source import Source

Keywords = dict[int, tuple[str, list[str]]]  # byte offset -> a keyword and its parameters

_TOKEN = re.compile(rb"(?:\#|[cC](?!\S))[^\r\n]*|/\*.*?\*/|([^\s#/]+|/)", re.DOTALL)
_REST_OF_LINE = re.compile(rb"[^\r\n]*")
_BLANKS = bytes(byte if byte in b"\r\n" else ord(" ") for byte in range(256))


def extract_keywords(numbers: NumberReader) -> tuple[Source, Keywords]:
    """Replace each supported keyword and its parameters by a tuple count of 0.

    Offsets and line numbers are unchanged. Replacement ends at the first unknown word.
    """
    source, offset = numbers.source, numbers.end_offset
    data, text = np.frombuffer(source.text, np.uint8), bytearray(source.text)
    scratch = np.empty(estimate_max_count(data))
    keywords: Keywords = {}
    while (keyword := source.get_token(offset).lower()) in PARAMETER_NAMES:
        parameters, end = _read_parameters(source, keyword, offset + len(keyword))
        keywords[offset] = keyword, parameters
        text[offset:end] = b"0" + text[offset + 1 : end].translate(_BLANKS)
        offset = scan_numbers(data, end, scratch, VALUES)[1]
    return replace(source, text=bytes(text)), keywords


def _read_parameters(source: Source, keyword: str, begin: int) -> tuple[list[str], int]:
    """Return the parameters of `keyword`, which start at `begin`, and their end offset."""
    end, count = len(source.text), len(PARAMETER_NAMES[keyword]) or None
    if count is None and (line := _REST_OF_LINE.match(source.text, begin)):
        end = line.end()
    matches = [*islice((m for m in _TOKEN.finditer(source.text, begin, end) if m[1]), count)]
    tokens = [source.decode(*match.span()) for match in matches]
    if count is None and tokens:  # a count, the excepted values, and toulbar2's empty lists
        length = int(tokens[0]) if re.fullmatch(r"[0-9]{1,9}", tokens[0]) else len(tokens)
        if length >= len(tokens) or set(tokens[length + 1 :]) - {"0"}:
            cause = "expected only a count and that many excepted values on its line"
            raise source.make_error(begin, f"the constraint {keyword!r}: {cause}")
        tokens = tokens[1 : length + 1]
    return tokens, matches[-1].end() if matches else begin
