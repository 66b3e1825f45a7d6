// How a jitted function knows that what it captured has changed: a tensor
// counts its writes, and a `Tensor` variable that was read reports when it is
// rebound, moved from or destroyed.

#include "Handle.h"

#include <algorithm>

namespace tensorad {
using namespace detail;

/// Guards the `bindings` of every tensor.
constinit static runtime::ForkSafeMutex bindingMutex;

static bool isFromOutside(const TensorImpl &tensor,
                          const CaptureGuards &guards) {
  const Value &value = tensor.value;
  return tensor.stamp < guards.stamp &&
         !(value && value->isParameter && value->scope->stamp >= guards.stamp);
}

void CaptureGuards::note(const std::shared_ptr<TensorImpl> &tensor,
                         std::optional<uint64_t> version) {
  CaptureGuards *guards = ofThisThread();
  if (!guards || !isFromOutside(*tensor, *guards))
    return;
  auto isKnown = [&](const Read &read) { return read.tensor.lock() == tensor; };
  if (std::ranges::none_of(guards->tensors, isKnown))
    guards->tensors.push_back({tensor, version.value_or(tensor->version)});
}

static auto findBinding(const Tensor &variable) {
  return std::ranges::find(variable.impl()->bindings, &variable,
                           &Binding::variable);
}

void CaptureGuards::noteVariable(const Tensor &variable) {
  CaptureGuards *guards = ofThisThread();
  TensorImpl *tensor = variable.impl().get();
  if (!guards || !tensor || !isFromOutside(*tensor, *guards))
    return;
  std::scoped_lock lock(bindingMutex);
  auto found = findBinding(variable);
  if (found == tensor->bindings.end()) {
    found = tensor->bindings.insert(found, std::make_shared<Binding>());
    (*found)->variable = &variable;
    (*found)->tensor = tensor;
    tensor->hasBindings = true;
  }
  if (guards->bindings.empty() || guards->bindings.back() != *found)
    guards->bindings.push_back(*found);
}

void CaptureGuards::propagate() const {
  CaptureGuards *outer = ofThisThread();
  if (!outer)
    return;
  for (const Read &read : tensors)
    if (std::shared_ptr<TensorImpl> tensor = read.tensor.lock())
      note(tensor, read.version);
  outer->bindings = chain(std::move(outer->bindings), bindings);
}

void CaptureGuards::prune() {
  std::vector<const TensorImpl *> used =
      mapEach(tensors, [](const Read &read) -> const TensorImpl * {
        return read.tensor.lock().get();
      });
  std::ranges::sort(used);
  std::erase_if(bindings, [&](const std::shared_ptr<Binding> &binding) {
    return !binding->holds ||
           !std::ranges::binary_search(used, binding->tensor);
  });
  std::ranges::sort(bindings);
  bindings.erase(std::ranges::unique(bindings).begin(), bindings.end());
}

bool CaptureGuards::areCurrent() const {
  auto isUnchanged = [](const Read &read) {
    std::shared_ptr<TensorImpl> tensor = read.tensor.lock();
    return tensor && tensor->version == read.version;
  };
  return std::ranges::all_of(tensors, isUnchanged) &&
         std::ranges::all_of(bindings, [](auto &x) { return x->holds.load(); });
}

static void breakBinding(const Tensor &variable) {
  TensorImpl &tensor = *variable.impl();
  std::scoped_lock lock(bindingMutex);
  auto found = findBinding(variable);
  if (found == tensor.bindings.end())
    return;
  (*found)->holds = false;
  tensor.bindings.erase(found);
  tensor.hasBindings = !tensor.bindings.empty();
}

/// Must be called before `variable` stops pointing to its tensor.
static void releaseVariable(const Tensor &variable) {
  if (variable.defined() && variable.impl()->hasBindings)
    breakBinding(variable);
}

Tensor::Tensor(const Tensor &other) : pointer(other.pointer) {
  CaptureGuards::noteVariable(other);
}

Tensor::Tensor(Tensor &&other) noexcept {
  releaseVariable(other);
  pointer = std::move(other.pointer);
}

Tensor::~Tensor() { releaseVariable(*this); }

// NOLINTNEXTLINE(bugprone-unhandled-self-assignment)
Tensor &Tensor::operator=(const Tensor &other) & {
  CaptureGuards::noteVariable(other);
  if (pointer != other.pointer)
    releaseVariable(*this);
  pointer = other.pointer;
  return *this;
}

Tensor &Tensor::operator=(Tensor &&other) & noexcept {
  releaseVariable(other);
  if (pointer != other.pointer)
    releaseVariable(*this);
  pointer = std::move(other.pointer);
  return *this;
}

} // namespace tensorad
