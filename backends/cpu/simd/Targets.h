#pragma once

// Goes before Highway's headers. Code is built for the baseline, AVX2, AVX-512 and NEON: further variants gain little
// and cost build time, and scalable vectors cannot be kept in arrays.
#define HWY_DISABLED_TARGETS                                                                                           \
    (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_AVX3_ZEN4 | HWY_AVX3_SPR | HWY_AVX10_2 | HWY_ALL_SVE | HWY_RVV |         \
     HWY_NEON_BF16)
