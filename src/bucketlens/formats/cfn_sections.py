"""The bracketed sections of a CFN file: their fields, costs and names."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from bucketlens.exceptions import InputError
from bucketlens.formats.bounds import Bound
from bucketlens.formats.relaxed_json import Group, Key
from bucketlens.formats.scanner import VALUES, estimate_max_count, scan_numbers
from bucketlens.formats.source import Source, quote_text
from bucketlens.runtime.arrays import Floats

Fields = dict[str, "str | Group"]

INTEGER = re.compile(r"([-+]?[0-9]{1,30})(?:\.0*)?")
_COSTS = re.compile(rb"[^#/cC]*")  # excludes comments, which the scanner would skip
_AMBIGUOUS = -1


@dataclass(slots=True)
class Section:
    """A bracketed `group` of `source`, with the `title` that prefixes its error messages."""

    source: Source
    group: Group
    title: str

    def make_error(self, cause: str, error_type: type[InputError] = InputError) -> InputError:
        return self.source.make_error(self.group.offset, f"{self.title}: {cause}", error_type)

    def parse_fields(self, *required: str) -> Fields:
        items = self.group.get_items()
        fields: Fields = {}
        for key, value in zip(items[::2], items[1::2], strict=False):
            if isinstance(key, Group):
                raise self.make_error("a field has no name")
            if (name := key.lower()) in fields:
                raise self.make_error(f"{quote_text(key)} is given twice")
            fields[name] = value
        for name in required:
            if name not in fields:
                raise self.make_error(f"{name!r} is missing")
        if len(items) % 2:
            raise self.make_error("its last field has no value")
        return fields

    def get_subsection(self, item: str | Group, title: str) -> Section:
        if not isinstance(item, Group):
            raise self.make_error(f"expected brackets for {title}, found {quote_text(item)}")
        return Section(self.source, item, title)

    def get_tokens(self, item: str | Group, description: str) -> list[str]:
        items = self.get_subsection(item, description).group.get_items()
        if len(tokens := [token for token in items if isinstance(token, str)]) < len(items):
            raise self.make_error(f"{description} must be a flat list")
        return tokens

    def parse_costs(self, tokens: Sequence[str] | Group, bound: Bound) -> Floats:
        """Parse `tokens` as costs with the file's sign, and record those near `bound` in it."""
        text = tokens.flatten_numbers() if isinstance(tokens, Group) else " ".join(tokens).encode()
        data = np.frombuffer(text, np.uint8)
        values = np.empty(estimate_max_count(data))
        count, end, has_extreme_values = scan_numbers(data, 0, values, VALUES)
        if end < len(text):
            raise self.make_error(
                f"expected a cost, found {quote_text(text[end:].split()[0].decode())}"
            )
        if not isinstance(tokens, Group) and (count != len(tokens) or not _COSTS.fullmatch(text)):
            raise self.make_error("a cost is not a number")
        values, literals = values[:count], list[bytes]()

        def get_literal(index: int) -> str:
            if not literals:
                literals.extend(text.split())
            return literals[index].decode()

        bound.record_literals(values, get_literal)
        for k in np.flatnonzero(np.isinf(values)).tolist() if has_extreme_values else ():
            is_forbidden = values[k] * bound.sign > 0 and bound.value < math.inf
            if not (is_forbidden or get_literal(k)[-1].isalpha()):
                raise self.make_error(
                    f"the cost {quote_text(get_literal(k))} is past the range of float64"
                )
        return values

    def iterate_entries(self) -> Iterator[tuple[str | None, str | Group]]:
        """Yield (name, item) for each member. The name is None for an unnamed member."""
        items = iter(self.group.get_items())
        for item in items:
            if isinstance(item, Group) or (INTEGER.fullmatch(item) and not isinstance(item, Key)):
                yield None, item
            elif (value := next(items, None)) is None:
                raise self.make_error(f"nothing follows {quote_text(item)}")
            else:
                yield str(item), value


class NameIndex:
    """A look-up table for `count` items that a file references by name or by index."""

    def __init__(self, names: Sequence[str], count: int, prefix: str) -> None:
        """toulbar2 refers to an unnamed item by `prefix` and its index, as in `x0`."""
        self.count, self._names, self._prefix = count, names, prefix
        self._indices = {name: k for k, name in enumerate(names)}
        for name, k in self._indices.items():
            if self._parse_index(name) not in (None, k):
                self._indices[name] = _AMBIGUOUS

    def find(self, token: str, description: str, section: Section) -> int:
        if (index := self._indices.get(token)) is None:
            index = self._parse_index(digits := token.removeprefix(self._prefix))
            if index is None or (digits != token and self._names and self._names[index] != digits):
                raise section.make_error(f"{description} {quote_text(token)} does not exist")
            self._indices[token] = index
        if index == _AMBIGUOUS:
            raise section.make_error(
                f"{description} {quote_text(token)} matches a name and a different index"
            )
        return index

    def _parse_index(self, token: str) -> int | None:
        match = INTEGER.fullmatch(token)
        return int(match[1]) if match and 0 <= int(match[1]) < self.count else None
