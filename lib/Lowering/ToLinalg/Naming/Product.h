// A `linalg.generic` that adds up products, and the named ops that it may be.

#ifndef TENSORAD_LIB_LOWERING_TOLINALG_NAMING_PRODUCT_H
#define TENSORAD_LIB_LOWERING_TOLINALG_NAMING_PRODUCT_H

#include "tensorad/Dialect/Builders.h"

#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace mlir::tad {

/// One side of a product. Its value is a tensor, or a scalar constant that
/// stands for a tensor full of it. Null stands for ones.
struct Factor : Indexed {
  /// The casts of the body that take an element to the type of the result.
  SmallVector<Operation *, 1> casts;
  bool isNegated = false;
};

/// result += lhs * rhs
struct Product {
  linalg::GenericOp op;
  Factor lhs, rhs;
  Indexed result;
  /// The op has one term for each element, and does not read the old one.
  bool overwrites;
};

/// Recognises a body that adds or subtracts a plain product. One by
/// `tad.chain_mul` does not count, since zero does not win in a named op.
std::optional<Product> matchProduct(linalg::GenericOp op);

/// The tensor that a named op reads for `factor`. It has the sign and the casts
/// that such an op cannot apply by itself.
Value materialize(ImplicitLocOpBuilder &b, const Product &product,
                  const Factor &factor);

/// The number of elements, with a guess for each dynamic size.
double estimateElements(ArrayRef<int64_t> shape);
double estimateElements(Value value);

/// Builds one kind of named op.
using NamedOpBuilder = Operation *(*)(ImplicitLocOpBuilder &, ValueRange inputs,
                                      Value init, ArrayRef<NamedAttribute>);

template <typename Op>
Operation *createNamed(ImplicitLocOpBuilder &b, ValueRange inputs, Value init,
                       ArrayRef<NamedAttribute> attributes) {
  return Op::create(b, TypeRange(init.getType()), inputs, ValueRange(init),
                    attributes);
}

// Each computes `product` with a named op. If none fits, it builds nothing and
// returns null.
Value createNamedContraction(ImplicitLocOpBuilder &b, const Product &product);
Value createNamedConvolution(ImplicitLocOpBuilder &b, const Product &product);

} // namespace mlir::tad

#endif // TENSORAD_LIB_LOWERING_TOLINALG_NAMING_PRODUCT_H
