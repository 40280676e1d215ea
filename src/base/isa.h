/* Instruction sets, chosen at run time.
 *
 * The build compiles each `*.lanes.c` file once per instruction set, and each `*.real.c` file once
 * per instruction set and precision. Such a file exports a function or a table of them named
 * by VARIANT(); other files declare and pick it with the macros here. */
#pragma once

#include "base/common.h"

typedef enum isa { ISA_PORTABLE, ISA_AVX2, ISA_COUNT } isa;

#define VARIANT_JOIN(name, suffix) name##_##suffix
#define VARIANT_EXPAND(name, suffix) VARIANT_JOIN(name, suffix)
#define VARIANT(name) VARIANT_EXPAND(name, VARIANT_SUFFIX)

#ifdef __x86_64__
#define ISA_DECLARE(type, name) extern type name##_portable, name##_avx2
#define ISA_ALL(name) name##_portable, name##_avx2
#define ISA_PICK(name, set) ((set) == ISA_AVX2 ? &name##_avx2 : &name##_portable)
#else
#define ISA_DECLARE(type, name) extern type name##_portable
#define ISA_ALL(name) name##_portable
#define ISA_PICK(name, set) ((void)(set), &name##_portable)
#endif

static inline isa isa_fastest(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return ISA_AVX2;
#endif
    return ISA_PORTABLE;
}
