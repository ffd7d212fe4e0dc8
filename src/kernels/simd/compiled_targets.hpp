#pragma once

// Comes before any Highway header. Each source in this folder is compiled once for every target
// named here. Later kinds of AVX-512 add nothing that float32 products use, and SVE vectors cannot
// form the arrays that a register tile is made of. bf16.cpp and sve.cpp add tiles for those.
#define HWY_DISABLED_TARGETS \
  (~(HWY_AVX3 | HWY_AVX2 | HWY_SSE4 | HWY_NEON | HWY_EMU128 | HWY_SCALAR))

// Unrolls the next loop fully, so that the arrays which it indexes can live in registers.
#define MLPTRAIN_UNROLL _Pragma("GCC unroll 24")
