// Tensors that intercept the operations on them, before autograd sees those.

#ifndef TENSORAD_TRACER_WRAPPER_H
#define TENSORAD_TRACER_WRAPPER_H

#include "tensorad/Tracer/Tensor.h"

#include <typeinfo>

namespace tensorad {

/// An operation that has a wrapper among its operands.
struct Call {
  using Body = detail::FunctionRef<Tensor(const std::vector<Tensor> &)>;

  /// Does the operation on other operands, with its other arguments unchanged.
  Tensor run(const std::vector<Tensor> &others) const;
  /// The operation's `EmbeddingOptions`, `ConvOptions`, `LossOptions` or
  /// `ReduceOptions`, or null if it has none of this type.
  template <typename Options>
  const Options *options() const {
    return optionsType && *optionsType == typeid(Options)
               ? static_cast<const Options *>(optionsData)
               : nullptr;
  }

  /// The function's name: `"add"` for `a + b`, and `"copy_"` for any write.
  std::string name;
  /// A number is here as a tensor of rank 0, and `None` as an undefined one.
  std::vector<Tensor> operands;
  Location at;
  Body body;
  const std::type_info *optionsType = nullptr;
  const void *optionsData = nullptr;
};

/// The behaviour of a kind of wrapper tensor. Such a tensor holds one of these
/// and one other tensor, its `elem()`.
class Wrapper {
public:
  virtual ~Wrapper() = default;

  /// For messages, and for `physical()`.
  virtual std::string name() const { return "wrapper"; }
  /// The shape of the tensor that `elem` stands for.
  virtual Shape shape(const Tensor &elem) const { return elem.shape(); }
  /// That tensor itself.
  virtual Tensor unwrap(const Tensor &elem) const { return elem; }
  /// Does an operation. By default, it does so on `unwrapped(call)`.
  virtual Tensor dispatch(const Call &call) const;
  /// Whether `elem()` keeps a history that is hidden from the wrapper.
  virtual bool has_inner_autograd() const { return false; }

protected:
  /// The operands, with each wrapper of this class unwrapped.
  std::vector<Tensor> unwrapped(const Call &call) const;
};

/// Wraps `elem`. Wrapping has no derivative, so `elem` must not require a
/// gradient. With `requires_grad`, the result is a new leaf.
Tensor wrap(std::shared_ptr<const Wrapper> wrapper, const Tensor &elem,
            bool requires_grad = false, Location at = {});
template <typename W>
Tensor wrap(const Tensor &elem, bool requires_grad = false, Location at = {}) {
  return wrap(std::make_shared<W>(), elem, requires_grad, at);
}

/// A `negative_view` that is constructed by the rules of `wrap`.
Tensor negative_tensor(const Tensor &elem, bool requires_grad = false,
                       Location at = {});

/// Runs autograd beneath itself, and makes every embedding sparse.
class InnerAutograd : public Wrapper {
public:
  std::string name() const override { return "inner_autograd"; }
  Tensor dispatch(const Call &call) const override;
  bool has_inner_autograd() const override { return true; }
};

inline Tensor inner_autograd(const Tensor &elem, Location at = {}) {
  return wrap<InnerAutograd>(elem, /*requires_grad=*/false, at);
}

} // namespace tensorad

#endif // TENSORAD_TRACER_WRAPPER_H
