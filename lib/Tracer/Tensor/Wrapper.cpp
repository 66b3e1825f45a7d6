// Making wrapper tensors, and the one for inner autograd.

#include "Op.h"
#include "tensorad/Tracer/Autograd.h"

namespace tensorad {
using namespace detail;

Tensor detail::makeWrapper(std::shared_ptr<const Wrapper> wrapper,
                           Tensor elem) {
  auto impl = std::make_shared<TensorImpl>();
  impl->type = typeOf(elem).with(wrapper->shape(elem));
  checkSizes(impl->type.shape);
  impl->wrapper = std::move(wrapper);
  impl->elem = std::move(elem);
  return Tensor(std::move(impl));
}

const Wrapper *Tensor::wrapper() const {
  return pointer ? pointer->wrapper.get() : nullptr;
}

Tensor Tensor::elem(Location at) const {
  if (!wrapper())
    fail({"elem", at}, "the tensor is not a wrapper");
  return implOf(*this).elem;
}

void detail::refuseWrite(const Wrapper &wrapper) {
  misuse("a write would not reach what ", wrapper.name(), " holds");
}

/// A view of `x` that refuses writes, since they would not reach `source`.
static Tensor guardView(const Tensor &x, const Tensor &source) {
  if (x.wrapper())
    return makeWrapper(implOf(x).wrapper, guardView(x.elem(), source));
  ViewStep step(
      x.shape(), [](const Value &whole) { return whole; }, nullptr,
      [](Layout &) { return true; });
  step.unwrappedFrom = implOf(source).wrapper;
  return makeView(x, std::move(step));
}

/// A wrapper computed `result` from `standIn`, in the place of `operand`. If
/// `standIn` is a temporary, makes it an error to write to it through `result`.
static Tensor guardWrites(Tensor result, const Tensor &operand,
                          const Tensor &standIn) {
  if (!operand.wrapper() || !standIn.defined() || standIn.is_alias_of(operand))
    return result;
  if (auto &assign = innermostElem(result).impl()->assign)
    assign = [wrapper = implOf(operand).wrapper](const Tensor &) {
      refuseWrite(*wrapper);
    };
  return result.is_alias_of(standIn) ? guardView(result, operand) : result;
}

Tensor Call::run(const std::vector<Tensor> &others) const {
  if (others.size() != operands.size())
    fail({name.c_str(), at},
         join("the operation takes ", operands.size(),
              operands.size() == 1 ? " operand" : " operands",
              ", but the wrapper passed ", others.size())
             .c_str());
  Tensor result = body(others);
  if (name == "copy_")
    return result;
  InOperation inside(name.c_str(), at);
  for (size_t i = 0; i < others.size(); ++i)
    result = guardWrites(std::move(result), operands[i], others[i]);
  return result;
}

std::vector<Tensor> Wrapper::unwrapped(const Call &call) const {
  Leaves operands = mapEach(call.operands, [&](const Tensor &x) {
    const Wrapper *other = x.wrapper();
    return other && typeid(*other) == typeid(*this) ? other->unwrap(x.elem())
                                                    : x;
  });
  const Tensor &target = call.operands.front();
  if (call.name == "copy_" && target.wrapper() &&
      !operands.front().is_alias_of(target)) {
    InOperation inside("copy_", call.at);
    refuseWrite(*this);
  }
  return operands;
}

Tensor Wrapper::dispatch(const Call &call) const {
  return call.run(unwrapped(call));
}

/// What a new wrapper of `elem` holds. Wrapping has no derivative, so `elem`
/// may require a gradient only inside `dispatch`, where its history comes from
/// the wrapper's own operands.
static Tensor prepareElem(const Tensor &elem, bool requiresGrad) {
  const ThreadState &state = thisThread();
  if (elem.requires_grad() && state.recordsTape && !state.isInWrapperHook)
    misuse("the tensor ", typeOf(elem).str(),
           " requires a gradient, which this construction would not pass on; "
           "detach it, or construct inside a custom function");
  if (requiresGrad)
    return elem.detach().requires_grad_();
  return elem.requires_grad() && !state.recordsTape ? elem.detach() : elem;
}

Tensor wrap(std::shared_ptr<const Wrapper> wrapper, const Tensor &elem,
            bool requiresGrad, Location at) {
  InOperation inside("wrap", at);
  if (!wrapper)
    misuse("the wrapper is null");
  if (!wrapper->has_inner_autograd())
    return makeWrapper(std::move(wrapper), prepareElem(elem, requiresGrad));
  return makeWrapper(std::move(wrapper), elem).requires_grad_(requiresGrad);
}

Tensor negative_tensor(const Tensor &elem, bool requiresGrad, Location at) {
  InOperation inside("negative_tensor", at);
  Tensor held = prepareElem(elem, requiresGrad);
  enable_grad enabled;
  Tensor view = held.negative_view();
  if (requiresGrad)
    view.impl()->accumulator = baseOf(view)->accumulator;
  return view;
}

Tensor InnerAutograd::dispatch(const Call &call) const {
  for (const Tensor &x : call.operands)
    if (x.defined() && x.requires_grad() && is_grad_enabled())
      fail({call.name.c_str(), call.at},
           join("bad mixup of autograd level: the tensor ", typeOf(x).str(),
                " requires a gradient outside the wrapper")
               .c_str());
  Leaves operands = unwrapped(call);
  if (const auto *given = call.options<EmbeddingOptions>()) {
    EmbeddingOptions options = *given;
    options.sparse = true;
    return inner_autograd(
        embedding(operands[0], operands[1], options, call.at));
  }
  Tensor result = call.run(operands);
  return result.requires_grad() ? inner_autograd(result) : result;
}

} // namespace tensorad
