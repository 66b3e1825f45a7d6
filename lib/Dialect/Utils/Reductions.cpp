#include "Reductions.h"
#include "Dialect/Analysis/BitWidth.h"

#include <limits>

using namespace mlir;
using vector::CombiningKind;

TypedAttr tad::getIdentity(CombiningKind kind, Type type) {
  using Limits = std::numeric_limits<double>;
  unsigned bits = getStorageBitWidth(type);
  switch (kind) {
  case CombiningKind::ADD:
    if (isa<FloatType>(type))
      return FloatAttr::get(type, -0.0);
    [[fallthrough]];
  case CombiningKind::MAXUI:
  case CombiningKind::OR:
  case CombiningKind::XOR:
    return IntegerAttr::get(type, 0);
  case CombiningKind::MUL:
    return Builder(type.getContext()).getOneAttr(type);
  case CombiningKind::AND:
  case CombiningKind::MINUI:
    return IntegerAttr::get(type, APInt::getAllOnes(bits));
  case CombiningKind::MAXSI:
    return IntegerAttr::get(type, APInt::getSignedMinValue(bits));
  case CombiningKind::MINSI:
    return IntegerAttr::get(type, APInt::getSignedMaxValue(bits));
  case CombiningKind::MAXIMUMF:
    return FloatAttr::get(type, -Limits::infinity());
  case CombiningKind::MINIMUMF:
    return FloatAttr::get(type, Limits::infinity());
  case CombiningKind::MAXNUMF:
  case CombiningKind::MINNUMF:
    return FloatAttr::get(type, Limits::quiet_NaN());
  }
  llvm_unreachable("unknown kind");
}
