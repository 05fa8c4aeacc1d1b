"""Generate the command line's search options from the fields of `SearchOptions`."""

from dataclasses import Field, fields
from typing import Any, get_args

import click

from bucketlens.cli.options import (
    Decorator,
    NonNanFloatRange,
    compose_decorators,
    parse_size_option,
)
from bucketlens.search.options import SearchOptions, get_choices


def _parse_depth(text: str) -> int | str:
    if text == "adaptive":
        return text
    if not text.isdecimal() or len(text) > 9:
        raise click.BadParameter(f"{text!r} is neither a depth, such as 2, nor 'adaptive'")
    return int(text)


def _create_type(option: Field[Any]) -> Any:
    """Return the click type of `option`, which is not a boolean."""
    if choices := get_choices(option):
        return click.Choice(choices)
    if option.name == "lookahead":
        return _parse_depth
    if option.metadata.get("is_size"):
        return parse_size_option
    is_float = float in (option.type, *get_args(option.type))
    range_type = NonNanFloatRange if is_float else click.IntRange
    return range_type(option.metadata.get("minimum"), option.metadata.get("maximum"))


def _create_option(option: Field[Any]) -> Decorator:
    """Return the click option for `option`. It defaults to None, so `solve` picks the default."""
    name, metadata = option.name.replace("_", "-"), option.metadata
    settings: dict[str, Any]
    if option.type is bool:
        flag, settings = f"--{name}/--no-{name}", {"is_flag": True}
    else:
        flag, settings = f"--{name}", {"type": _create_type(option)}
    return click.option(
        metadata.get("flag", flag),
        option.name,
        default=None,
        metavar=metadata.get("metavar"),
        help=metadata.get("help", metadata["description"]),
        **settings,
    )


_FIELDS = {option.name: option for option in fields(SearchOptions)}

# `solve` adds "auto" to the algorithms of a single search.
add_algorithm_option = click.option(
    "--algorithm",
    type=click.Choice(["auto", *get_choices(_FIELDS["algorithm"])]),
    default="auto",
    help="auto simplifies and adapts to the model; the others search it as given.",
)
add_search_options = compose_decorators(
    *(_create_option(option) for name, option in _FIELDS.items() if name != "algorithm")
)
