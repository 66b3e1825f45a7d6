// A handler for XLA's FFI. A call in XLA's program names its code by a key,
// which is a digest and not an address, since JAX may store the program for
// another process. When XLA makes or loads an executable, it instantiates each
// call: the key is looked up, and the executable shares the code from then on.

#include "Xla.h"
#include "Function.h"
#include "XlaAbi.h"
#include "XlaThreads.h"
#include "tensorad/Runtime/Fork.h"
#include "tensorad/Runtime/Invocation.h"

#include <nanobind/stl/string.h>

#include <cstring>

namespace mlir::tad::python {
using namespace tensorad::runtime;

namespace {

/// Code that XLA can find by its key, for as long as a copy of this lives.
class Target {
public:
  /// Equal keys must stand for equal code.
  Target(const std::string &key, const Function &function);
  static std::optional<Target> find(StringRef key);

  const Executable &getExecutable() const { return *executable; }

private:
  explicit Target(std::shared_ptr<const Executable> executable)
      : executable(std::move(executable)) {}

  std::shared_ptr<const Executable> executable;
};

struct Registry {
  ForkSafeMutex mutex;
  llvm::StringMap<std::weak_ptr<const Executable>> executables;
};

} // namespace

/// It is never destroyed, since XLA's threads may outlive static objects.
static Registry &getRegistry() {
  static auto *registry = new Registry;
  return *registry;
}

Target::Target(const std::string &key, const Function &function) {
  auto &[mutex, executables] = getRegistry();
  std::scoped_lock lock(mutex);
  for (auto &entry : llvm::make_early_inc_range(executables))
    if (entry.second.expired())
      executables.erase(entry.first());
  std::weak_ptr<const Executable> &entry = executables[key];
  executable = entry.lock();
  if (!executable)
    entry = executable = std::make_shared<Executable>(function.getExecutable());
}

std::optional<Target> Target::find(StringRef key) {
  auto &[mutex, executables] = getRegistry();
  std::scoped_lock lock(mutex);
  if (auto executable = executables.lookup(key).lock())
    return Target(std::move(executable));
  return std::nullopt;
}

/// XLA fills this in when `targetInfo` is registered.
constinit static xla::TypeId targetType;
constinit static xla::TypeInfo targetInfo = {
    .destroy = [](void *target) { delete static_cast<Target *>(target); }};

static xla::Error *fail(const xla::CallFrame &frame, xla::ErrorCode code,
                        const char *message) {
  xla::ErrorRequest request{.message = message, .code = code};
  return frame.api->createError(&request);
}

/// Returns whether XLA only asks what the handler is, and if so answers.
static bool describeHandler(const xla::CallFrame &frame,
                            xla::TypeId stateType) {
  xla::Extension *extension = frame.header.extensions;
  if (!extension || extension->kind != xla::ExtensionKind::Metadata)
    return false;
  xla::Metadata &metadata =
      *reinterpret_cast<xla::MetadataExtension *>(extension)->metadata;
  metadata.version = {};
  metadata.traits = 0;
  metadata.stateType = stateType;
  return true;
}

/// The call's one attribute.
static StringRef getKey(const xla::Attributes &attributes) {
  if (attributes.count != 1 ||
      attributes.kinds[0] != xla::AttributeKind::String)
    return {};
  const auto *key = static_cast<const xla::String *>(attributes.values[0]);
  return {key->data, key->size};
}

static xla::Error *instantiate(const xla::CallFrame *frame) noexcept {
  if (describeHandler(*frame, targetType))
    return nullptr;
  std::optional<Target> target = Target::find(getKey(frame->attributes));
  if (!target)
    return fail(*frame, xla::ErrorCode::NotFound,
                "this program calls a function of TensorAD's that this process "
                "does not hold; lower the function again");
  auto state = std::make_unique<Target>(std::move(*target));
  xla::StateRequest request{
      .context = frame->context, .type = &targetType, .state = state.release()};
  return frame->api->setState(&request);
}

static ArrayRef<const xla::Buffer *> getBuffers(const xla::Buffers &list) {
  return {list.buffers, static_cast<size_t>(list.count)};
}

static bool haveShapes(const xla::Buffers &list,
                       ArrayRef<Signature::Slot> slots) {
  return llvm::equal(
      getBuffers(list), slots,
      [](const xla::Buffer *buffer, const Signature::Slot &slot) {
        return ArrayRef(buffer->sizes, buffer->rank) ==
               ArrayRef(slot.type.shape);
      });
}

static xla::Error *execute(const xla::CallFrame *frame) noexcept {
  if (describeHandler(*frame, {}))
    return nullptr;
  xla::StateRequest request{.context = frame->context, .type = &targetType};
  if (xla::Error *error = frame->api->getState(&request))
    return error;
  const Executable &executable =
      static_cast<const Target *>(request.state)->getExecutable();
  const Signature &signature = executable.getSignature();
  if (!haveShapes(frame->arguments, signature.arguments) ||
      !haveShapes(frame->results, signature.results))
    return fail(*frame, xla::ErrorCode::Internal,
                "XLA calls a function of TensorAD's with other shapes than it "
                "was compiled for");

  SmallVector<TensorADArgument, 64> arguments;
  for (const xla::Buffer *buffer : getBuffers(frame->arguments))
    arguments.push_back({buffer->data, buffer->sizes});
  XlaThreads threads(*frame);
  Invocation invocation(executable.getRuntimeFunction());
  if (const char *message =
          invocation.run(arguments, {.separateResults = false}))
    return fail(*frame, xla::ErrorCode::Aborted, message);
  // XLA has placed the results before the call, and cannot adopt our blocks.
  for (auto [index, buffer] : llvm::enumerate(getBuffers(frame->results))) {
    const Invocation::Result &result = invocation.getResult(index);
    if (result.numBytes != 0)
      std::memcpy(buffer->data, result.data, result.numBytes);
  }
  return nullptr;
}

void bindXla(nb::module_ &module) {
  nb::class_<Target>(module, "XlaTarget", nb::is_weak_referenceable())
      .def(nb::init<const std::string &, const Function &>());
  nb::dict type, handler;
  type["type_id"] = nb::capsule(&targetType);
  type["type_info"] = nb::capsule(&targetInfo);
  handler["instantiate"] = nb::capsule(reinterpret_cast<void *>(instantiate));
  handler["execute"] = nb::capsule(reinterpret_cast<void *>(execute));
  module.attr("XLA_TYPE") = type;
  module.attr("XLA_HANDLER") = handler;
}

} // namespace mlir::tad::python
