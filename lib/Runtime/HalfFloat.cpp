// Rounding to bfloat16, for processors without an instruction for it.

#include "tensorad/Runtime/HalfFloat.h"
#include "tensorad/Runtime/Runtime.h"

using tensorad::runtime::BFloat16;

/// The calling convention returns a bfloat16 in the low half of the register
/// that would hold a float.
static float toReturnRegister(BFloat16 value) {
  return std::bit_cast<float>(uint32_t{value.bits});
}

float tensorad_float_to_bf16(float value) {
  return toReturnRegister(BFloat16(value));
}

float tensorad_double_to_bf16(double value) {
  return toReturnRegister(BFloat16(value));
}
