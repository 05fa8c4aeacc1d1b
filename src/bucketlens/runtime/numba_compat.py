"""All uses of Numba's private and undocumented API. Review this module when upgrading Numba.

In the code generation helpers, `context` is Numba's target context and `builder` is an llvmlite
IR builder, as Numba passes them to an intrinsic.
"""

import pickle
from collections.abc import Sequence
from functools import cache
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import (
    caching,
    cgutils,
    compiler,
    compiler_machinery,
    lowering,
    serialize,
    typed_passes,
)
from numba.core.runtime import rtsys

# Options of `numba.njit` that omit the entry points for calls from C and from Python.
NO_C_WRAPPER = {"no_cfunc_wrapper": True}
NO_PYTHON_WRAPPER = {"no_cpython_wrapper": True}

VOID_POINTER = cgutils.voidptr_t

# Numba calls this as a kernel returns, and crashes if it raises. A cache hit runs no Python code,
# so a pending Ctrl-C is not raised there.
serialize._numba_unpickle = cache(serialize._numba_unpickle)


class _OptimizeSizeLower(lowering.Lower):  # type: ignore[misc]
    def pre_lower(self) -> None:
        super().pre_lower()
        self.function.attributes.add("optsize")


class _OptimizeSizePass(typed_passes.NativeLowering):  # type: ignore[misc]
    _name = "bucketlens_lowering"
    lowering_class = _OptimizeSizeLower


compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)(_OptimizeSizePass)


class ScalarLoopCompiler(compiler.Compiler):  # type: ignore[misc]
    """A pipeline that disables loop unrolling and auto-vectorisation.

    Most kernel loops have few iterations or use explicit SIMD, so these optimisations increase both
    run time and compile time.
    """

    def define_pipelines(self) -> Any:
        [manager] = super().define_pipelines()
        manager.passes = [
            (_OptimizeSizePass if step is typed_passes.NativeLowering else step, description)
            for step, description in manager.passes
        ]
        manager.finalize()
        return [manager]


def unify_scalar_arguments(dispatcher: Any) -> Any:
    """Make calls from kernels pass literals and narrow integers to `dispatcher` as 64-bit types.

    Numba would otherwise compile it again for each such combination.
    """
    get_template = dispatcher.get_call_template

    def widen_type(numba_type: Any) -> Any:
        numba_type = types.unliteral(numba_type)
        is_narrow = isinstance(numba_type, types.Integer) and numba_type.bitwidth < 64
        return types.int64 if is_narrow else numba_type

    dispatcher.get_call_template = lambda args, kws: get_template(tuple(map(widen_type, args)), kws)
    return dispatcher


class SerializingCache(caching.NullCache):  # type: ignore[misc]
    """Adapts Numba's cache interface to a store of bytes, which a subclass implements.

    A `key` identifies the signature and the target CPU.
    """

    def read_bytes(self, key: str) -> bytes | None:
        """Return the data stored under `key`, or None."""
        raise NotImplementedError

    def write_bytes(self, key: str, data: bytes) -> None:
        """Store `data` under `key`."""
        raise NotImplementedError

    def attach(self, dispatcher: Any) -> None:
        """Make this the cache of `dispatcher`, a function compiled with `numba.njit`."""
        dispatcher._cache = self

    def load_overload(self, signature: Any, context: Any) -> Any:
        if (data := self.read_bytes(_make_key(signature, context))) is None:
            return None
        rtsys.initialize(context)
        return compiler.CompileResult._rebuild(context, *pickle.loads(data))

    def save_overload(self, signature: Any, result: Any) -> None:
        if not result.library.has_dynamic_globals:  # addresses valid only in this process
            key = _make_key(signature, result.target_context)
            self.write_bytes(key, serialize.dumps(result._reduce()))


def _make_key(signature: Any, context: Any) -> str:
    return f"{signature} {context.codegen().magic_tuple()}"


def get_memory_type(manager: Any, dtype: Any) -> Any:
    """Return the LLVM type of `dtype` in an array. `manager` is the data model manager."""
    return manager.lookup(dtype).get_data_type()


def get_register_type(manager: Any, dtype: Any) -> Any:
    """Return the LLVM type of `dtype` in a register. `manager` is the data model manager."""
    return manager.lookup(dtype).get_value_type()


def get_none_value(context: Any) -> Any:
    return context.get_dummy_value()


def make_integer_constant(context: Any, value: int) -> Any:
    return context.get_constant(types.intp, value)


def emit_cast(context: Any, builder: Any, value: Any, source_type: Any, target_type: Any) -> Any:
    return context.cast(builder, value, source_type, target_type)


def emit_data_pointer(context: Any, builder: Any, array_type: Any, array: Any) -> Any:
    return context.make_array(array_type)(context, builder, array).data


def emit_load(context: Any, builder: Any, dtype: Any, address: Any) -> Any:
    return context.unpack_value(builder, dtype, address)


def emit_store(context: Any, builder: Any, dtype: Any, value: Any, address: Any) -> None:
    context.pack_value(builder, dtype, value, address)


def emit_incref(context: Any, builder: Any, numba_type: Any, value: Any) -> None:
    context.nrt.incref(builder, numba_type, value)


def pack_tuple(context: Any, builder: Any, tuple_type: Any, members: Sequence[Any]) -> Any:
    return context.make_tuple(builder, tuple_type, members)


def unpack_tuple(builder: Any, value: Any) -> Any:
    return cgutils.unpack_tuple(builder, value)


def emit_call(builder: Any, name: str, return_type: Any, arguments: Sequence[Any]) -> Any:
    """Declare the C function or LLVM intrinsic `name` if necessary, and emit a call to it."""
    function_type = ir.FunctionType(return_type, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, function_type, name)
    return builder.call(function, arguments)
