// A write: what it may change, and how it reaches each alias.

#include "Handle.h"
#include "Tracer/Graph/Evaluate.h"
#include "Tracer/Graph/Primitives.h"
#include "tensorad/Tracer/Autograd.h"

#include <cassert>
#include <utility>

namespace tensorad::detail {

void checkMayChange(const char *what, uint64_t stamp, const Node &value) {
  for (const Scope *scope = thisThread().scope; scope && stamp < scope->stamp;
       scope = scope->parent) {
    if (scope->kind == Scope::Jit)
      throw HasSideEffects();
    if (scope->kind >= Scope::Custom)
      misuse("cannot change ", what, " from outside ", scope->site.name,
             ", whose function is traced once; return the new value instead");
  }
  if (value.scope && stamp < value.scope->stamp)
    misuse("cannot change ", what, " from outside ", value.scope->site.name,
           ": a traced value would have escaped its level");
}

void noteSideEffect(uint64_t stamp) {
  for (const Scope *scope = thisThread().scope; scope; scope = scope->parent)
    if (scope->kind == Scope::Jit && stamp < scope->stamp)
      throw HasSideEffects();
}

/// `value`, plus the derivatives that `old` has and `cut` lacks.
static Value keepHistory(const Value &value, const Value &old,
                         const Value &cut) {
  enable_grad enabled;
  // `old - cut` has just those derivatives. Its value is 0, except where `old`
  // is not finite, and there the select keeps a NaN out of the result.
  Value change = prim::elementwise(Opcode::Sub, {old, cut});
  Value zero = prim::full(old->type, 0);
  Value isZero = prim::elementwise(Opcode::Equal, {change, zero});
  return prim::elementwise(Opcode::Add,
                           {value, prim::select(isZero, change, zero)});
}

/// The new value of `base` when `value` is written to it (`isTarget`), or to a
/// detached alias of it. A write that a derivative does not see, through such
/// an alias or under `no_grad`, changes the elements and keeps the history.
static Value afterWrite(const TensorImpl &base, const Value &value,
                        bool isTarget) {
  const Value &old = base.value;
  if (base.accumulator)
    return makeLeaf(base, detach(value));
  if (isTarget)
    return old && isUnderNoGrad(*old)
               ? keepHistory(value, old, applyGradMode(old))
               : value;
  return old && old->isDifferentiated()
             ? keepHistory(detach(value), old, detach(old))
             : detach(value);
}

static void writeToMemory(SharedMemory &memory, const Value &value) {
  if (!memory.isWritable)
    misuse("cannot write to borrowed memory that is const");
  if (value->scope)
    misuse("cannot write a traced value to borrowed memory");
  Buffer data = snapshot(value)->data;
  const Type &type = value->type;
  // Whatever still reads the old elements gets a copy of them.
  if (memory.node && memory.node.use_count() > 1) {
    Value old = std::exchange(memory.node, makeData(type, {memory.data}));
    memory.node->isBorrowed = true;
    Buffer copy = gatherElements(type, memory.data.get(), {0, memory.strides});
    std::scoped_lock lock(graphMutex());
    old->data = std::move(copy);
  }
  copyStrided(type, data.data(), rowMajorStrides(type.shape), memory.data.get(),
              memory.strides);
}

/// The value of the base of `x`, once `part` is written to the view `x`.
static Value invertSteps(const Tensor &x, Value part) {
  std::vector<ViewStep *> steps = stepsOf(x);
  if (steps.empty())
    return part;
  Values wholes = {valueOfBase(*baseOf(x))};
  for (const ViewStep *step : steps) {
    if (step->unwrappedFrom)
      refuseWrite(*step->unwrappedFrom);
    if (step->readOnlyKind)
      misuse("cannot write in place to ", step->readOnlyKind, " of shape ",
             step->shape, "; clone it first");
    wholes.push_back(step->read(wholes.back()));
  }
  for (size_t i = steps.size(); i-- > 0;)
    part = steps[i]->write(wholes[i], part);
  return part;
}

void write(const Tensor &x, const Value &value) {
  const std::shared_ptr<TensorImpl> &base = baseOf(x);
  if (base->accumulator && thisThread().recordsTape)
    misuse("an in-place write to ", x.impl()->base ? "a view of " : "",
           "a leaf ", base->type.str(),
           " that requires a gradient; do it under no_grad");
  if (base->value)
    checkInScope(*base->value);
  Value whole = applyGradMode(invertSteps(x, value));
  assert(whole->type == base->type && "a write cannot change a type");
  if (whole->isBorrowed)
    whole = alias({whole});

  std::vector<std::shared_ptr<TensorImpl>> members = {base};
  if (base->getAliasSet()) {
    std::scoped_lock lock(graphMutex());
    for (const std::weak_ptr<TensorImpl> &weak : base->getAliasSet()->members)
      if (std::shared_ptr<TensorImpl> member = weak.lock();
          member && member != base)
        members.push_back(std::move(member));
  }
  for (const std::shared_ptr<TensorImpl> &member : members)
    checkMayChange("a tensor", member->stamp, *whole);
  SharedMemory *memory = base->getMemory();
  if (memory)
    writeToMemory(*memory, whole);

  for (const std::shared_ptr<TensorImpl> &member : members) {
    ++member->version;
    member->value = afterWrite(*member, whole, member == base);
  }
  if (base->retained && base->value->requiresGrad && thisThread().recordsTape) {
    // `retain_grad` follows the tensor: move its accumulator to the new value.
    Value &node = base->retained->node;
    node->accumulator.reset();
    node = base->value = aliasForGradient(base->value);
    node->accumulator = base->retained;
  }
  // A leaf is updated at once, so each step of training is a short program.
  if (isEager(*whole))
    for (const std::shared_ptr<TensorImpl> &member : members)
      if (member->accumulator || member->value->readsBorrowed())
        evaluate({member->value});
}

} // namespace tensorad::detail
