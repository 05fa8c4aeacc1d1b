"""CFN's relaxed JSON: quotes, commas and colons are optional, and [] is equivalent to {}."""

import json
import re
from dataclasses import dataclass, field

from bucketlens.formats.source import Source

_TOKEN = re.compile(
    rb"""(?: [\s,:]++ | (?: \# | // ) [^\r\n]*+ )*+
    (?: (?P<numbers> [\[{] (?: [-+.\d\s,eEinf]++ | "[-+.\deEinf]++" )*+ [\]}] )
      | (?P<open> [\[{] )
      | (?P<close> [\]}] )
      | (?P<token> "(?: [^"\\\r\n]++ | \\. )*+" | [^\s,:"\[\]{}]++ ) (?P<key> \s*+: )?
      | (?P<end> \Z )
      | (?P<quote> " )
    )""",
    re.VERBOSE,
)
_SEPARATORS = bytes.maketrans(b',"[]{}', b"      ")


class Key(str):
    """A token that is followed by a colon."""

    __slots__ = ()


@dataclass(slots=True)
class Group:
    """The content of a pair of brackets. Numeric lists are stored as text and parsed lazily."""

    offset: int
    items: list[str | Group] = field(default_factory=list)
    numbers: memoryview | None = None

    def flatten_numbers(self) -> bytes:
        """Return the numeric list with all separators replaced by spaces."""
        return bytes(self.numbers or b"").translate(_SEPARATORS)

    def get_items(self) -> list[str | Group]:
        return self.items or [*self.flatten_numbers().decode().split()]


def parse_relaxed_json(source: Source) -> Group:
    """Parse `source` and return its root group."""
    text, stack = memoryview(source.text), [Group(0)]
    for match in _TOKEN.finditer(source.text):
        kind = match.lastgroup or ""
        begin, end = match.span("token" if kind == "key" else kind)
        if kind == "end":
            break
        if kind == "quote":
            raise source.make_error(begin, "a quote is not closed")
        if len(stack) == 1 and stack[0].items:
            raise source.make_unexpected_error(begin, "the end of the file after the last bracket")
        if len(stack) == 1 and kind not in ("open", "numbers"):
            raise source.make_unexpected_error(begin, "an opening bracket")
        if kind == "close":
            stack.pop()
        elif kind == "numbers":
            stack[-1].items.append(Group(begin, numbers=text[begin:end]))
        elif kind == "open":
            stack[-1].items.append(group := Group(begin))
            stack.append(group)
        else:
            token = _decode_string(source, begin, end)
            stack[-1].items.append(Key(token) if kind == "key" else token)
    # toulbar2's tutorial files omit the last bracket. Any other missing bracket is an error.
    if len(stack) > 2 or not stack[0].items:
        expected = "a closing bracket" if stack[0].items else "an opening bracket"
        raise source.make_unexpected_error(len(text), expected)
    (root,) = stack[0].items
    assert isinstance(root, Group)
    return root


def _decode_string(source: Source, begin: int, end: int) -> str:
    token = source.decode(begin, end)
    if "\\" not in token or not token.startswith('"'):
        return token.strip('"')
    try:
        return str(json.loads(token)).encode().decode()
    except ValueError:
        raise source.make_error(begin, "a string has an invalid escape sequence") from None
