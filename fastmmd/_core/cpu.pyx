"""Which builds this CPU can run. Compiled without instruction-set flags."""

cdef extern from *:
    """
    #if defined(__x86_64__) && defined(__GNUC__)
    #define HAS(feature) __builtin_cpu_supports(feature)
    #else
    #define HAS(feature) 0
    #endif
    #define HAS_AVX2 (HAS("avx2") && HAS("fma"))
    #define HAS_AVX512 (HAS_AVX2 && HAS("avx512f") && HAS("avx512bw") && HAS("avx512dq") \
                        && HAS("avx512vl"))
    #define HAS_VNNI (HAS_AVX512 && HAS("avx512vnni"))
    """
    const bint HAS_AVX2, HAS_AVX512, HAS_VNNI


def instruction_sets():
    """Those that this CPU runs, slowest first. "vnni" is AVX-512 with its products of bytes."""
    sets = {"generic": True, "avx2": HAS_AVX2, "avx512": HAS_AVX512, "vnni": HAS_VNNI}
    return [name for name, present in sets.items() if present]
