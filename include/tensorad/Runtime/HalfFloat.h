// Conversions to and from the two float formats of 16 bits. They are here, and
// not left to `APFloat`, because emitted libraries need them without LLVM.

#ifndef TENSORAD_RUNTIME_HALFFLOAT_H
#define TENSORAD_RUNTIME_HALFFLOAT_H

#include <algorithm>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstdint>

namespace tensorad::runtime {

/// A float of 16 bits in IEEE 754's layout: a sign, `ExponentBits` bits of
/// exponent, and the fraction. Conversions round to nearest, with ties to even.
/// A NaN keeps its sign and the top of its payload.
template <int ExponentBits>
class HalfFloat {
public:
  HalfFloat() = default;
  explicit HalfFloat(float value) {
    auto wide = std::bit_cast<uint32_t>(value);
    bits = ((wide >> 16) & signBit) | narrow(wide & ~floatSignBit);
  }
  template <std::floating_point Wide>
  explicit HalfFloat(Wide value) : HalfFloat(roundToOdd(value)) {}

  /// The same value, exactly.
  explicit operator float() const {
    return std::bit_cast<float>(((bits & signBit) << 16) |
                                widen(bits & ~signBit));
  }

  uint16_t bits;

private:
  static_assert(ExponentBits >= 2 && ExponentBits <= 8,
                "a float must be able to hold every value");
  static constexpr int floatFractionBits = 23, floatBias = 127;
  static constexpr uint32_t floatSignBit = 0x80000000;
  static constexpr uint32_t floatInfinity = 0x7f800000;
  static constexpr uint32_t floatHiddenBit = 1U << floatFractionBits;

  static constexpr int fractionBits = 15 - ExponentBits;
  static constexpr int bias = (1 << (ExponentBits - 1)) - 1;
  static constexpr uint32_t signBit = 0x8000;
  static constexpr uint32_t hiddenBit = 1U << fractionBits;
  static constexpr uint32_t infinity = signBit - hiddenBit;

  static constexpr int droppedBits = floatFractionBits - fractionBits;
  /// The difference of the two biases, in the place of a float's exponent.
  static constexpr uint32_t rebias = (floatBias - bias) * floatHiddenBit;

  /// `value / 2^shift`, rounded to nearest even.
  static uint32_t roundShift(uint32_t value, int shift) {
    uint32_t isOdd = (value >> shift) & 1;
    return (value + (1U << (shift - 1)) - 1 + isOdd) >> shift;
  }

  /// The bits of this format for those of a float without its sign.
  static uint32_t narrow(uint32_t magnitude) {
    if (magnitude > floatInfinity)
      return infinity | (hiddenBit / 2) |
             ((magnitude >> droppedBits) % hiddenBit);
    // A carry out of the fraction raises the exponent, as it should.
    if (rebias == 0 || magnitude >= rebias + floatHiddenBit)
      return std::min(roundShift(magnitude - rebias, droppedBits), infinity);
    // The result is subnormal: it loses a bit more for each lower exponent.
    int exponent = static_cast<int>(magnitude / floatHiddenBit) - floatBias;
    int shift = droppedBits + (1 - bias - exponent);
    return roundShift(floatHiddenBit | (magnitude % floatHiddenBit),
                      std::min(shift, 31));
  }

  /// The inverse of `narrow`.
  static uint32_t widen(uint32_t magnitude) {
    if (magnitude >= infinity)
      return floatInfinity | (magnitude << droppedBits);
    if (rebias == 0 || magnitude >= hiddenBit)
      return (magnitude << droppedBits) + rebias;
    if (magnitude == 0)
      return 0;
    // A subnormal value is normal as a float.
    int shift = std::countl_zero(magnitude) - std::countl_zero(hiddenBit);
    return (magnitude << (droppedBits + shift)) + rebias -
           (shift * floatHiddenBit);
  }

  /// Truncates to a float, and sets the last bit if that was inexact. Rounding
  /// to nearest could land on a tie of the narrow format, which the second
  /// rounding would then break without knowing on which side `value` lies.
  template <typename Wide>
  static float roundToOdd(Wide value) {
    auto nearest = static_cast<float>(value);
    if (!std::isfinite(nearest) || nearest == value)
      return nearest;
    auto wide = std::bit_cast<uint32_t>(nearest);
    bool wasRoundedUp = std::fabs(nearest) > std::fabs(value);
    return std::bit_cast<float>((wasRoundedUp ? wide - 1 : wide) | 1);
  }
};

using Float16 = HalfFloat<5>;
using BFloat16 = HalfFloat<8>;

} // namespace tensorad::runtime

#endif // TENSORAD_RUNTIME_HALFFLOAT_H
