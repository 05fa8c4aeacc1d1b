"""The registry of bucket metrics, partitioning scores and ordering functions."""

import pkgutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal
lazy import inspect
lazy from importlib.metadata import entry_points

from bucketlens.exceptions import BucketlensError, InputError

Kind = Literal["metric", "partitioning", "ordering"]
Plugin = str | Callable[..., Any]  # a registered name, `module:function`, or the function

BUILT_IN: dict[Kind, dict[str, str]] = {
    "metric": {
        "mean": "numpy:mean",
        "variance": "numpy:var",
        "max": "numpy:max",
        "median": "numpy:median",
    },
    "partitioning": {
        "scope": "bucketlens.minibucket.sampled_partitions:score_by_scope",
        "error": "bucketlens.minibucket.sampled_partitions:score_by_error",
    },
    "ordering": {
        "weighted-min-fill": "bucketlens.ordering.min_fill:order_by_weighted_min_fill",
        "min-fill": "bucketlens.ordering.min_fill:order_by_min_fill",
        "sweep": "bucketlens.ordering.min_fill:order_by_sweep",
    },
}


def locate_plugin(kind: Kind, name: str) -> str:
    """Return `name` as `module:function`, without importing it."""
    if name in BUILT_IN[kind]:
        return BUILT_IN[kind][name]
    module, _, function = name.partition(":")
    if all(part.isidentifier() for part in (*module.split("."), *function.split("."))):
        return name
    installed = {point.name: point.value for point in entry_points(group=f"bucketlens.{kind}")}
    if name not in installed:
        names = ", ".join([*BUILT_IN[kind], *installed])
        raise InputError(f"{name!r} is not one of {names}, nor a module:function")
    return installed[name]


def get_plugin_name(plugin: Plugin) -> str:
    return plugin if isinstance(plugin, str) else getattr(plugin, "__name__", repr(plugin))


@contextmanager
def add_working_directory() -> Iterator[None]:
    """Make the working directory importable, after everything that is installed."""
    sys.path.append(directory := str(Path.cwd()))
    try:
        yield
    finally:
        del sys.path[len(sys.path) - 1 - sys.path[::-1].index(directory)]


def load_plugin[T](kind: Kind, plugin: Plugin, convert: Callable[..., T]) -> Callable[..., T]:
    """Return a function of one argument and of keywords, of which `plugin` gets those it declares.

    It returns `convert(result, argument)`. Any error in either becomes an `InputError`.
    """
    with _name_errors(kind, plugin), add_working_directory():
        function = plugin if callable(plugin) else pkgutil.resolve_name(locate_plugin(kind, plugin))

    def call_plugin(argument: Any, **keywords: Any) -> T:
        with _name_errors(kind, plugin):
            declared = inspect.signature(function).parameters if keywords else ()
            result = function(argument, **{k: v for k, v in keywords.items() if k in declared})
            return convert(result, argument)

    return call_plugin


@contextmanager
def _name_errors(kind: Kind, plugin: Plugin) -> Iterator[None]:
    try:
        yield
    except BucketlensError, MemoryError:
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        raise InputError(f"the {kind} function {get_plugin_name(plugin)}: {cause}") from error
