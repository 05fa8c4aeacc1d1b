"""The decorators that compile kernels."""

from collections.abc import Callable
from typing import Any, cast

import numba

from bucketlens.runtime.kernel_cache import KernelCache
from bucketlens.runtime.numba_compat import (
    NO_C_WRAPPER,
    NO_PYTHON_WRAPPER,
    ScalarLoopCompiler,
    unify_scalar_arguments,
)

_BASE_OPTIONS = {"error_model": "numpy", **NO_C_WRAPPER}
_HELPER_OPTIONS = {**_BASE_OPTIONS, **NO_PYTHON_WRAPPER}


def compile_kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile `function` for calls from Python. It releases the GIL and is cached on disk."""
    compiled = numba.njit(nogil=True, pipeline_class=ScalarLoopCompiler, **_BASE_OPTIONS)(function)
    KernelCache(function).attach(compiled)
    return cast(F, compiled)


def _define_helper[F: Callable[..., Any]](function: F, **options: Any) -> F:
    return cast(F, unify_scalar_arguments(numba.njit(**_HELPER_OPTIONS, **options)(function)))


def compile_helper[F: Callable[..., Any]](function: F) -> F:
    """Compile `function` for calls from kernels only."""
    # Unless it is set, Numba takes `forceinline` from the first caller.
    return _define_helper(function, forceinline=False, pipeline_class=ScalarLoopCompiler)


def compile_specialised[F: Callable[..., Any]](function: F) -> F:
    """Compile `function` as a helper once for each combination of literal arguments."""
    return cast(F, numba.njit(pipeline_class=ScalarLoopCompiler, **_HELPER_OPTIONS)(function))


def compile_inline[F: Callable[..., Any]](function: F) -> F:
    """Compile `function` as a helper that is inlined into each caller."""
    return _define_helper(function, forceinline=True, pipeline_class=ScalarLoopCompiler)


def compile_vectorised[F: Callable[..., Any]](function: F) -> F:
    """Compile `function` as a helper with loop auto-vectorisation enabled."""
    return _define_helper(function)


def compile_reduction[F: Callable[..., Any]](function: F) -> F:
    """Like `compile_vectorised`, but allow reassociation. Infinity and NaN are preserved."""
    return _define_helper(function, fastmath={"reassoc"})
