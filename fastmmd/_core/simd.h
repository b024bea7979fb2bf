/* Vector primitives for one instruction set and one precision.
 *
 * The compiler's flags choose the set, and FASTMMD_DOUBLE the precision. Every loop is
 * written in Cython over these verbs; see loops/vector.pxi.
 */
#ifndef FASTMMD_SIMD_H
#define FASTMMD_SIMD_H

#include <math.h>
#include <stdint.h>
#include <string.h>

#ifdef FASTMMD_DOUBLE
typedef double real;
typedef uint64_t real_bits;
#define REAL_BYTES 8
#define MANTISSA_BITS 52
#define X86(name) name##_pd
#else
typedef float real;
typedef uint32_t real_bits;
#define REAL_BYTES 4
#define MANTISSA_BITS 23
#define X86(name) name##_ps
#endif

#if !defined(__GNUC__) || defined(FASTMMD_ONE_LANE)
#define VECTOR_BYTES REAL_BYTES
#elif defined(__AVX512F__)
#define VECTOR_BYTES 64
#define INTRINSIC(name) _mm512_##name
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#define INTRINSIC(name) _mm256_##name
#else
#define VECTOR_BYTES 16
#ifdef __SSE2__
#define INTRINSIC(name) _mm_##name
#endif
#endif

#ifdef INTRINSIC
#include <immintrin.h>
#define EXPAND(macro, name) macro(name)
#define TYPED(name) EXPAND(INTRINSIC, X86(name))
#endif

#define LANES (VECTOR_BYTES / REAL_BYTES)
#define LOG_LANES ((LANES > 1) + (LANES > 2) + (LANES > 4) + (LANES > 8))
#if VECTOR_BYTES == 64 || defined(__aarch64__)
#define REGISTERS 32
#else
#define REGISTERS 16
#endif

#ifdef __GNUC__
#define VERB static inline __attribute__((always_inline))
#else
#define VERB static inline
#endif

#if LANES == 1
typedef real vec;
typedef real_bits bits;
#define EACH_LANE(f) f(0)
#define SHUFFLE(a, b, f) (a)
#define LESS(a, b) ((bits)0 - ((a) < (b)))
#define NONZERO(a) ((bits)0 - ((a) != 0))
#else
typedef real vec __attribute__((vector_size(VECTOR_BYTES)));
typedef real_bits bits __attribute__((vector_size(VECTOR_BYTES)));
#if LANES == 2
#define EACH_LANE(f) f(0), f(1)
#elif LANES == 4
#define EACH_LANE(f) f(0), f(1), f(2), f(3)
#elif LANES == 8
#define EACH_LANE(f) f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7)
#else
#define EACH_LANE(f) f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7), \
                     f(8), f(9), f(10), f(11), f(12), f(13), f(14), f(15)
#endif
#ifdef __clang__
#define SHUFFLE(a, b, f) __builtin_shufflevector(a, b, EACH_LANE(f))
#else
#define SHUFFLE(a, b, f) __builtin_shuffle(a, b, (bits){EACH_LANE(f)})
#endif
#define LESS(a, b) ((bits)((a) < (b)))
#define NONZERO(a) ((bits)((a) != 0))
#endif

#define LANE_X(i) x
#define LANE_BIT(i) ((real_bits)1 << (i))

VERB bits to_bits(vec a) { bits b; memcpy(&b, &a, sizeof b); return b; }
VERB vec from_bits(bits b) { vec a; memcpy(&a, &b, sizeof a); return a; }
VERB vec blend(bits mask, vec yes, vec no) {
    return from_bits((mask & to_bits(yes)) | (~mask & to_bits(no)));
}

VERB vec splat(real x) { vec a = {EACH_LANE(LANE_X)}; return a; }
VERB vec load(const real *from) { vec a; memcpy(&a, from, sizeof a); return a; }
VERB void store(real *to, vec a) { memcpy(to, &a, sizeof a); }

VERB void prefetch(const void *address) {
#ifdef __GNUC__
    __builtin_prefetch(address);
#endif
}

/* Conversions of all lanes: to and from doubles, and from 32-bit integers. */
#if LANES == 1
typedef double doubles;
typedef int32_t integers;
#define CONVERT(a, type) ((type)(a))
#else
typedef double doubles __attribute__((vector_size(8 * LANES), aligned(8)));
typedef int32_t integers __attribute__((vector_size(4 * LANES), aligned(4)));
#define CONVERT(a, type) __builtin_convertvector(a, type)
#endif
VERB void store_doubles(double *to, vec a) { *(doubles *)to = CONVERT(a, doubles); }
VERB void accumulate(double *sums, vec a) { *(doubles *)sums += CONVERT(a, doubles); }
VERB vec load_doubles(const double *from) { return CONVERT(*(const doubles *)from, vec); }
VERB vec load_integers(const int32_t *from) { return CONVERT(*(const integers *)from, vec); }

/* The even, or odd, lanes of a and of b. Levels 0 to LOG_LANES - 1 of these transpose a square.
 * AVX2 shuffles cheaply only within its halves, so it leaves crossing them to the last level. */
#if VECTOR_BYTES == 32
#define HALF (LANES / 2)
#define LANE_EVEN(i) (2 * (i) % HALF + 2 * (i) / HALF % 2 * LANES + (i) / HALF * HALF)
#define LANE_LOW(i) ((i) % HALF + (i) / HALF * LANES)
#define LANE_HIGH(i) (LANE_LOW(i) + HALF)
#define SPLIT(near, far) (level == LOG_LANES - 1 ? SHUFFLE(a, b, far) : SHUFFLE(a, b, near))
#else
#define LANE_EVEN(i) (2 * (i))
#define SPLIT(near, far) ((void)level, SHUFFLE(a, b, near))
#endif
#define LANE_ODD(i) (LANE_EVEN(i) + 1)
VERB vec evens(vec a, vec b, int level) { return SPLIT(LANE_EVEN, LANE_LOW); }
VERB vec odds(vec a, vec b, int level) { return SPLIT(LANE_ODD, LANE_HIGH); }

/* a * 2^k, for the integer k that lies in the low bits of the mantissa of `holder`. */
VERB vec shift_exponent(vec a, vec holder) {
    return from_bits(to_bits(a) + (to_bits(holder) << MANTISSA_BITS));
}

/* choose: `yes` in lane i if bit i of `flags` is set, else `no`.
 * where_less: `yes` in the lanes where a < b, else `no`; where_unequal likewise.
 * load_first: the first `count` lanes, then zeros; it reads nothing beyond them. */
#if VECTOR_BYTES == 64
#ifdef FASTMMD_DOUBLE
#define LESS_FLAGS(a, b) _mm512_cmp_pd_mask(a, b, _CMP_LT_OQ)
#define UNEQUAL_FLAGS(a, b) _mm512_cmp_pd_mask(a, b, _CMP_NEQ_OQ)
#else
#define LESS_FLAGS(a, b) _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ)
#define UNEQUAL_FLAGS(a, b) _mm512_cmp_ps_mask(a, b, _CMP_NEQ_OQ)
#endif
VERB vec choose(uint64_t flags, vec yes, vec no) { return TYPED(mask_mov)(no, flags, yes); }
VERB vec where_less(vec a, vec b, vec yes, vec no) { return choose(LESS_FLAGS(a, b), yes, no); }
VERB vec where_unequal(vec a, vec b, vec yes, vec no) {
    return choose(UNEQUAL_FLAGS(a, b), yes, no);
}
VERB int any_less(vec a, vec b) { return LESS_FLAGS(a, b) != 0; }
VERB vec load_first(const real *from, int count) {
    return TYPED(maskz_loadu)((1u << count) - 1, from);
}
#else
VERB bits lane_mask(uint64_t flags) {
    const bits each = {EACH_LANE(LANE_BIT)};
#if VECTOR_BYTES == 16 && REAL_BYTES == 8
    const bits one = {flags & 1, flags >> 1 & 1}; /* SSE2 cannot compare 64-bit integers */
    return (void)each, 0 - one;
#else
    return NONZERO(each & (real_bits)flags);
#endif
}
VERB vec choose(uint64_t flags, vec yes, vec no) {
#if VECTOR_BYTES == 32
#define LANE_TO_SIGN(i) (8 * REAL_BYTES - 1 - (i))
    return TYPED(blendv)(no, yes, from_bits((real_bits)flags << (bits){EACH_LANE(LANE_TO_SIGN)}));
#else
    return blend(lane_mask(flags), yes, no);
#endif
}
VERB vec where_less(vec a, vec b, vec yes, vec no) { return blend(LESS(a, b), yes, no); }
VERB vec where_unequal(vec a, vec b, vec yes, vec no) { return blend(NONZERO(a - b), yes, no); }
VERB int any_less(vec a, vec b) {
#ifdef INTRINSIC
    return TYPED(movemask)(from_bits(LESS(a, b))) != 0;
#else
    int any = 0;
    for (int i = 0; i < LANES; i++) any |= ((real *)&a)[i] < ((real *)&b)[i];
    return any;
#endif
}
VERB real load_one(const real *from) { real x; memcpy(&x, from, sizeof x); return x; }
VERB vec load_first(const real *from, int count) {
#if VECTOR_BYTES == 32
    return TYPED(maskload)(from, (__m256i)lane_mask((1u << count) - 1));
#else
#define LANE_IF_WANTED(i) ((i) < count ? load_one(from + (i)) : 0)
    vec a = {EACH_LANE(LANE_IF_WANTED)};
    return a;
#endif
}
#endif

#ifdef INTRINSIC
VERB vec lesser(vec a, vec b) { return TYPED(min)(a, b); }
VERB vec greater(vec a, vec b) { return TYPED(max)(a, b); }
VERB vec root(vec a) { return TYPED(sqrt)(a); }
#else
VERB vec lesser(vec a, vec b) { return where_less(a, b, a, b); }
VERB vec greater(vec a, vec b) { return where_less(b, a, a, b); }
#define LANE_ROOT(i) (real)sqrt(((real *)&a)[i])
VERB vec root(vec a) { vec b = {EACH_LANE(LANE_ROOT)}; return b; }
#endif

/* Exact integer products, for the float32 builds, whose lanes hold 32-bit words.
 * A word is four bytes with VNNI, which takes 128 off each byte of b; else two 16-bit values. */
VERB vec add_words(vec a, vec b) { return from_bits(to_bits(a) + to_bits(b)); }
#ifdef __AVX512VNNI__
#define WORD_VALUES 4
VERB vec signed_words(vec b) { return from_bits(to_bits(b) ^ 0x80808080u); }
VERB vec dot_words(vec sum, vec a, vec b) {
    /* GCC 12 copies the sum to and fro around the intrinsic, which halves the speed. */
    __asm__("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
}
#else
#define WORD_VALUES 2
VERB vec signed_words(vec b) { return b; }
VERB vec dot_words(vec sum, vec a, vec b) {
#ifdef INTRINSIC
    typedef long long words __attribute__((vector_size(VECTOR_BYTES)));
    const vec products = (vec)INTRINSIC(madd_epi16)((words)a, (words)b);
#ifdef __AVX2__
    __asm__("vpaddd %1, %0, %0" : "+v"(sum) : "v"(products)); /* as above */
    return sum;
#else
    return add_words(sum, products);
#endif
#else
    const bits x = to_bits(a), y = to_bits(b);
    return add_words(sum, from_bits((x & 0xffff) * (y & 0xffff) + (x >> 16) * (y >> 16)));
#endif
}
#endif

#endif
