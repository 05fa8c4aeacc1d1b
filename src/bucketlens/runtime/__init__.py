"""Runtime support for kernels: compilation, SIMD, threads, time limits and memory limits."""
