// How a jitted function knows that what it captured has changed: a tensor
// counts its writes, and a variable that was read reports when it lets go of
// its tensor.

#include "Handle.h"

#include <algorithm>

namespace tensorad {
using namespace detail;

/// Guards the `bindings` of every tensor.
constinit static runtime::ForkSafeMutex bindingMutex;

static bool isFromOutside(const TensorImpl &tensor, const Reads &reads) {
  const Value &value = tensor.value;
  return tensor.stamp < reads.stamp &&
         !(value && value->isParameter && value->scope->stamp >= reads.stamp);
}

void Reads::note(const std::shared_ptr<TensorImpl> &tensor,
                 std::optional<uint64_t> version) {
  Reads *reads = ofThisThread();
  if (!reads || !isFromOutside(*tensor, *reads))
    return;
  auto isKnown = [&](const Read &read) { return read.tensor.lock() == tensor; };
  if (std::ranges::none_of(reads->list, isKnown))
    reads->list.push_back({tensor, version.value_or(tensor->version)});
}

static auto findBinding(const Tensor &variable) {
  return std::ranges::find(variable.impl()->bindings, &variable,
                           &Binding::variable);
}

void Reads::noteVariable(const Tensor &variable) {
  Reads *reads = ofThisThread();
  TensorImpl *tensor = variable.impl().get();
  if (!reads || !tensor || !isFromOutside(*tensor, *reads))
    return;
  std::scoped_lock lock(bindingMutex);
  auto found = findBinding(variable);
  if (found == tensor->bindings.end()) {
    found = tensor->bindings.insert(found, std::make_shared<Binding>());
    (*found)->variable = &variable;
    (*found)->tensor = tensor;
    tensor->hasBindings = true;
  }
  if (reads->bindings.empty() || reads->bindings.back() != *found)
    reads->bindings.push_back(*found);
}

void Reads::passOn() const {
  Reads *outer = ofThisThread();
  if (!outer)
    return;
  for (const Read &read : list)
    if (std::shared_ptr<TensorImpl> tensor = read.tensor.lock())
      note(tensor, read.version);
  outer->bindings = chain(std::move(outer->bindings), bindings);
}

void Reads::settle() {
  std::vector<const TensorImpl *> used =
      mapEach(list, [](const Read &read) -> const TensorImpl * {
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

bool Reads::areCurrent() const {
  auto isUnchanged = [](const Read &read) {
    std::shared_ptr<TensorImpl> tensor = read.tensor.lock();
    return tensor && tensor->version == read.version;
  };
  return std::ranges::all_of(list, isUnchanged) &&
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

/// Called before `variable` lets go of its tensor.
static void letGo(const Tensor &variable) {
  if (variable.defined() && variable.impl()->hasBindings)
    breakBinding(variable);
}

Tensor::Tensor(const Tensor &other) : pointer(other.pointer) {
  Reads::noteVariable(other);
}

Tensor::Tensor(Tensor &&other) noexcept {
  letGo(other);
  pointer = std::move(other.pointer);
}

Tensor::~Tensor() { letGo(*this); }

// NOLINTNEXTLINE(bugprone-unhandled-self-assignment)
Tensor &Tensor::operator=(const Tensor &other) & {
  Reads::noteVariable(other);
  if (pointer != other.pointer)
    letGo(*this);
  pointer = other.pointer;
  return *this;
}

Tensor &Tensor::operator=(Tensor &&other) & noexcept {
  letGo(other);
  if (pointer != other.pointer)
    letGo(*this);
  pointer = std::move(other.pointer);
  return *this;
}

} // namespace tensorad
