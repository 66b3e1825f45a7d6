// Rounding to bfloat16, for processors without an instruction for it.

#include "tensorad/Runtime/Runtime.h"

#include <bit>
#include <cmath>
#include <cstdint>

float tensorad_float_to_bf16(float value) {
  auto bits = std::bit_cast<uint32_t>(value);
  constexpr uint32_t quietBit = 0x400000;
  uint32_t isOdd = (bits >> 16) & 1;
  bits = std::isnan(value) ? bits | quietBit : bits + 0x7fff + isOdd;
  return std::bit_cast<float>(bits >> 16);
}

float tensorad_double_to_bf16(double value) {
  // Rounding to odd first keeps the second rounding from seeing a false tie.
  auto nearest = static_cast<float>(value);
  auto bits = std::bit_cast<uint32_t>(nearest);
  if (std::isfinite(nearest) && nearest != value)
    bits = (std::fabs(nearest) > std::fabs(value) ? bits - 1 : bits) | 1;
  return tensorad_float_to_bf16(std::bit_cast<float>(bits));
}
