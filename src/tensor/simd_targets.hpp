#pragma once

// Include this before Highway. Every target is one more compilation of each vector loop, and the loops wait for
// memory, so one target for each vector width is enough.
#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | HWY_SSE4 | HWY_NEON | HWY_EMU128 | HWY_SCALAR))
