#include "Handle.h"
#include "Evaluate.h"
#include "Primitives.h"
#include "tensorad/Tracer/Autograd.h"
#include "tensorad/Tracer/Wrapper.h"

#include <algorithm>
#include <utility>

namespace tensorad::detail {

Step::~Step() {
  while (previous && previous.use_count() == 1)
    previous = std::shared_ptr<Step>(std::move(previous->previous));
}

TensorImpl &implOf(const Tensor &x) {
  if (!x.defined())
    misuse("the tensor is undefined");
  if (Reads::ofThisThread()) {
    Reads::note(x.impl());
    Reads::noteVariable(x);
  }
  return *x.impl();
}

const std::shared_ptr<TensorImpl> &baseOf(const Tensor &x) {
  TensorImpl &impl = implOf(x);
  if (!impl.base)
    return x.impl();
  Reads::note(impl.base);
  return impl.base;
}

Tensor makeTensor(Value value) {
  auto impl = std::make_shared<TensorImpl>();
  impl->type = value->type;
  impl->value =
      value->isBorrowed ? alias({value}) : applyGradMode(std::move(value));
  return Tensor(std::move(impl));
}

Tensor makeTensor(const Type &type, Buffer &&data) {
  auto impl = std::make_shared<TensorImpl>();
  impl->value = makeData(type, std::move(data));
  impl->type = type;
  return Tensor(std::move(impl));
}

Tensor makeView(std::shared_ptr<TensorImpl> base, std::shared_ptr<Step> steps) {
  auto impl = std::make_shared<TensorImpl>();
  impl->type = steps ? base->type.with(steps->shape) : base->type;
  impl->base = std::move(base);
  impl->steps = std::move(steps);
  return Tensor(std::move(impl));
}

static SharedMemory *memoryOf(const TensorImpl &base) {
  return base.family && base.family->memory ? &*base.family->memory : nullptr;
}

Tensor makeView(const Tensor &x, Step step) {
  // Under `no_grad` a view is cut off from its base's history for good.
  const TensorImpl &base = *baseOf(x);
  const ThreadState &state = thisThread();
  if (base.value)
    checkInScope(*base.value);
  if ((!state.recordsTape &&
       (base.accumulator || (base.value && base.value->requiresGrad))) ||
      (state.stopsLevels && base.value && base.value->isActive))
    return makeView(makeDetached(x), std::move(step));

  const std::shared_ptr<Step> &steps = x.impl()->steps;
  if (step.isNegation && steps && steps->isNegation && !steps->isCustom)
    return makeView(baseOf(x), steps->previous);
  step.previous = steps;
  return makeView(baseOf(x), std::make_shared<Step>(std::move(step)));
}

std::vector<Step *> stepsOf(const Tensor &x) {
  std::vector<Step *> steps;
  for (Step *step = implOf(x).steps.get(); step; step = step->previous.get())
    steps.push_back(step);
  std::ranges::reverse(steps);
  return steps;
}

/// Makes `member` share the elements of `base`.
static void joinFamily(const std::shared_ptr<TensorImpl> &base,
                       const std::shared_ptr<TensorImpl> &member) {
  std::scoped_lock lock(graphMutex());
  if (!base->family)
    base->family = std::make_shared<Family>(Family{{base}, None});
  if (member == base)
    return;
  std::vector<std::weak_ptr<TensorImpl>> &members = base->family->members;
  if (members.size() == members.capacity())
    std::erase_if(members, [](const auto &each) { return each.expired(); });
  members.push_back(member);
  member->family = base->family;
}

bool isRowMajor(const Shape &shape, const Shape &strides) {
  Shape dense = rowMajorStrides(shape);
  for (size_t axis = 0; axis < shape.size(); ++axis)
    if (shape[axis] != 1 && strides[axis] != dense[axis])
      return product(shape) == 0;
  return true;
}

static void attach(const std::shared_ptr<TensorImpl> &base,
                   SharedMemory memory) {
  if (isRowMajor(base->type.shape, memory.strides)) {
    memory.node = makeData(base->type, {memory.data});
    memory.node->isBorrowed = true;
  }
  joinFamily(base, base);
  base->family->memory = std::move(memory);
}

Tensor makeBorrower(const Type &type, SharedMemory memory) {
  auto impl = std::make_shared<TensorImpl>();
  impl->type = type;
  attach(impl, std::move(memory));
  return Tensor(std::move(impl));
}

Value makeLeaf(const TensorImpl &leaf, Value value) {
  if (value->readsBorrowed() && isEager(*value))
    value = snapshot(value);
  Value node = alias({std::move(value)});
  node->requiresGrad = node->isLeaf = true;
  node->accumulator = leaf.accumulator;
  return node;
}

static Buffer gatherElements(const Type &type, const void *data,
                             const Layout &layout) {
  Buffer copy = Buffer::allocate(type);
  auto width = static_cast<int64_t>(byteWidth(type.dtype));
  copyStrided(type, static_cast<const char *>(data) + (layout.offset * width),
              layout.strides, copy.data(), rowMajorStrides(type.shape));
  return copy;
}

static Value valueOfBase(TensorImpl &base) {
  SharedMemory *memory = memoryOf(base);
  if (!memory ||
      (base.value && !base.accumulator && base.value->needsHistory()))
    return base.value;
  Value value = memory->node;
  // A jitted function must take a fresh copy each time.
  base.version += !value || base.accumulator;
  if (!value)
    value = makeData(base.type, gatherElements(base.type, memory->data.get(),
                                               {0, memory->strides}));
  return base.accumulator ? makeLeaf(base, std::move(value)) : value;
}

Tensor unwrapAll(Tensor x) {
  while (x.wrapper())
    x = x.wrapper()->unwrap(implOf(x).elem);
  return x;
}

Tensor peel(Tensor x) {
  while (x.wrapper())
    x = x.elem();
  return x;
}

static Value replay(Step &step, const Value &whole) {
  if (!whole->requiresGrad || applyGradMode(whole) != whole)
    return step.read(whole);
  std::unique_lock lock(graphMutex());
  if (Value part = step.lastPart.lock(); part && step.lastWhole.lock() == whole)
    return part;
  lock.unlock();
  Value part = step.read(whole);
  lock.lock();
  step.lastWhole = whole;
  step.lastPart = part;
  return part;
}

Value valueOf(const Tensor &x) {
  if (x.wrapper())
    return valueOf(unwrapAll(x));
  Value value = valueOfBase(*baseOf(x));
  checkInScope(*value);
  if (x.impl()->steps)
    for (Step *step : stepsOf(x))
      value = replay(*step, value);
  return value;
}

Values valuesOf(const Leaves &tensors) { return mapEach(tensors, valueOf); }

Tensor makeDetached(const Tensor &x) {
  if (std::ranges::any_of(stepsOf(x), &Step::isCustom))
    return makeTensor(detach(valueOf(x)));
  const std::shared_ptr<TensorImpl> &base = baseOf(x);
  auto member = std::make_shared<TensorImpl>();
  member->type = base->type;
  member->isWeak = base->isWeak;
  if (!memoryOf(*base)) {
    checkInScope(*base->value);
    member->value = detach(base->value);
  }
  joinFamily(base, member);
  return x.impl()->steps ? makeView(member, x.impl()->steps) : Tensor(member);
}

std::optional<Layout> layoutOf(const Tensor &x) {
  const TensorImpl &base = *baseOf(x);
  const SharedMemory *memory = memoryOf(base);
  Layout layout{0, memory ? memory->strides : rowMajorStrides(base.type.shape)};
  for (const Step *step : stepsOf(x))
    if (!step->restride || !step->restride(layout))
      return None;
  return layout;
}

Buffer readBuffer(const Tensor &x) {
  if (x.wrapper())
    return readBuffer(unwrapAll(x));
  std::optional<Layout> layout = implOf(x).steps ? layoutOf(x) : None;
  TensorImpl &base = *baseOf(x);
  if (SharedMemory *memory = memoryOf(base)) {
    // What a jitted function reads here may differ at its next call.
    base.version += Reads::ofThisThread() != nullptr;
    if (layout)
      return gatherElements(typeOf(x), memory->data.get(), *layout);
  }
  Value value = layout ? base.value : valueOf(x);
  evaluate({value});
  return layout ? gatherElements(typeOf(x), value->data.data(), *layout)
                : value->data;
}

const SharedMemory *shareMemory(const Tensor &x) {
  const std::shared_ptr<TensorImpl> &base = baseOf(x);
  if (const SharedMemory *memory = memoryOf(*base))
    return memory;
  evaluate({base->value});
  if (base->value->needsHistory())
    return nullptr;
  // Others may hold the value, which must not change.
  Buffer data = base->value->data;
  Shape strides = rowMajorStrides(base->type.shape);
  if (base->value.use_count() > 1 || data.memory.use_count() != 2)
    data = gatherElements(base->type.with(base->type.numel()), data.data(),
                          {0, 1});
  attach(base, {data.memory, strides});
  base->value = nullptr;
  for (const std::weak_ptr<TensorImpl> &weak : base->family->members)
    if (std::shared_ptr<TensorImpl> member = weak.lock())
      ++member->version;
  return memoryOf(*base);
}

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

void leaveJit(uint64_t stamp) {
  for (const Scope *scope = thisThread().scope; scope; scope = scope->parent)
    if (scope->kind == Scope::Jit && stamp < scope->stamp)
      throw HasSideEffects();
}

/// Gives `base` other elements, and leaves it its history.
static void overwrite(TensorImpl &base, const Value &constant) {
  if (base.accumulator) {
    base.value = makeLeaf(base, constant);
  } else if (base.value && base.value->requiresGrad) {
    enable_grad enabled;
    // The difference is 0 with the old derivative, or NaN.
    Value change = prim::map("arith.subf", {base.value, detach(base.value)});
    Value zero = prim::full(base.type, 0);
    Value isZero = prim::map("arith.cmpf oeq,", {change, zero}, bool_);
    base.value =
        prim::map("arith.addf", {constant, prim::select(isZero, change, zero)});
  } else {
    base.value = constant;
  }
}

static void flush(SharedMemory &memory, const Value &value) {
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

static Value invertSteps(const Tensor &x, Value part) {
  std::vector<Step *> steps = stepsOf(x);
  if (steps.empty())
    return part;
  Values wholes = {valueOfBase(*baseOf(x))};
  for (const Step *step : steps) {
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
  bool recordsTape = thisThread().recordsTape;
  if (base->accumulator && recordsTape)
    misuse("an in-place write to ", x.impl()->base ? "a view of " : "",
           "a leaf ", base->type.str(),
           " that requires a gradient; do it under no_grad");
  if (base->value)
    checkInScope(*base->value);
  Value whole = applyGradMode(invertSteps(x, value));
  if (whole->isBorrowed)
    whole = alias({whole});

  std::vector<std::shared_ptr<TensorImpl>> members = {base};
  if (base->family) {
    std::scoped_lock lock(graphMutex());
    for (const std::weak_ptr<TensorImpl> &weak : base->family->members)
      if (std::shared_ptr<TensorImpl> member = weak.lock();
          member && member != base)
        members.push_back(std::move(member));
  }
  for (const std::shared_ptr<TensorImpl> &member : members)
    checkMayChange("a tensor", member->stamp, *whole);
  SharedMemory *memory = memoryOf(*base);
  if (memory)
    flush(*memory, whole);

  for (const std::shared_ptr<TensorImpl> &member : members) {
    ++member->version;
    if (member == base && (recordsTape || !whole->levels.empty()) &&
        !base->accumulator)
      member->value = whole;
    else
      overwrite(*member, detach(whole));
  }
  // A leaf is updated at once, so each step of training is a short program.
  if (isEager(*whole))
    for (const std::shared_ptr<TensorImpl> &member : members)
      if (member->accumulator || member->value->readsBorrowed())
        evaluate({member->value});
}

} // namespace tensorad::detail
