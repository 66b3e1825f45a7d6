// Compiles a function into this process, and calls it on arrays.

#include "tensorad/Execution/Executable.h"
#include "Arrays/PoolAllocator.h"
#include "Jit.h"
#include "Target.h"
#include "tensorad/Execution/Errors.h"
#include "tensorad/Runtime/Descriptor.h"
#include "tensorad/Runtime/Fork.h"
#include "tensorad/Runtime/Invocation.h"

#include "llvm/ADT/SmallVectorExtras.h"

namespace mlir::tad {
using namespace tensorad::runtime;

static SmallVector<TensorADSlot>
getRuntimeSlots(ArrayRef<Signature::Slot> slots) {
  return llvm::map_to_vector(
      slots, [](const Signature::Slot &slot) { return slot.getRuntimeSlot(); });
}

struct Executable::Impl {
  Signature signature;
  LoadedCode code;
  SmallVector<TensorADSlot> arguments = getRuntimeSlots(signature.arguments);
  SmallVector<TensorADSlot> results = getRuntimeSlots(signature.results);
  TensorADFunction function = {code.entry, arguments.size(), arguments.data(),
                               results.size(), results.data()};
};

llvm::Expected<CompilableFunction>
getCompilable(FunctionOpInterface function, const CompileOptions &options) {
  if (!function->getParentOp())
    return makeError("@{0} is not in a module", function.getName());
  DiagnosticCollector diagnostics(function.getContext(), options.sources);
  FailureOr<CompilableFunction> compilable = makeCompilable(function);
  if (failed(compilable))
    return diagnostics.takeError();
  return std::move(*compilable);
}

llvm::Expected<Executable> Executable::compile(func::FuncOp function,
                                               const CompileOptions &options) {
  // LLVM has locks of its own, in compiling and in unloading.
  ForkGuard guard;
  auto compilable = getCompilable(function, options);
  if (!compilable)
    return compilable.takeError();
  llvm::Expected<Signature> signature = Signature::get(*compilable);
  if (!signature)
    return signature.takeError();
  if (llvm::Error error = checkRunsOnHost(options.backEnd))
    return error;
  llvm::Expected<ObjectFile> object =
      generateObject(compilable->function, options);
  if (!object)
    return object.takeError();
  return load(std::move(*signature), std::move(*object), options);
}

llvm::Expected<Executable> Executable::load(Signature signature,
                                            ObjectFile object,
                                            const CompileOptions &options) {
  ForkGuard guard;
  auto unload = [](const Impl *impl) {
    ForkGuard guard;
    delete impl;
  };
  auto code = loadObject(std::move(object), options);
  if (!code)
    return code.takeError();
  return Executable({new Impl{std::move(signature), std::move(*code)}, unload});
}

const Signature &Executable::getSignature() const { return impl->signature; }

EntryPoint Executable::getEntryPoint() const { return impl->code.entry; }

const TensorADFunction &Executable::getRuntimeFunction() const {
  return impl->function;
}

/// Takes over the memory of a result of `call`, which was given `arguments`.
static std::shared_ptr<void> takeMemory(Invocation &call, size_t index,
                                        bool isTensor,
                                        ArrayRef<Array> arguments) {
  const Invocation::Result &result = call.getResult(index);
  // One allocation holds a scalar's fields and the reference count.
  if (!isTensor) {
    using Fields = std::array<int64_t, maxScalarFields>;
    auto fields = std::allocate_shared<Fields>(PoolAllocator<Fields>());
    std::copy_n(static_cast<const int64_t *>(result.data),
                getNumScalarFields(result.numBytes), fields->data());
    return fields;
  }
  if (result.donor != Invocation::noDonor)
    return arguments[result.donor].getMemory();
  return sharePoolBlock(call.takeBlock(index), result.data);
}

static void appendResult(Invocation &call, size_t index,
                         const Signature::Slot &slot, ArrayRef<Array> arguments,
                         SmallVectorImpl<Array> &results) {
  std::shared_ptr<void> memory =
      takeMemory(call, index, slot.isTensor, arguments);
  ArrayType type{slot.type.dtype, {}};
  for (size_t dim = 0; dim < slot.type.shape.size(); ++dim)
    type.shape.push_back(call.getResult(index).sizes[dim]);
  results.emplace_back(std::move(type), std::move(memory));
}

llvm::Error Executable::call(ArrayRef<Array> arguments,
                             SmallVectorImpl<Array> &results) const {
  const Signature &signature = impl->signature;
  if (arguments.size() != signature.arguments.size())
    return signature.checkArgumentCount(arguments.size());
  // A loop may pass the results of one call as the arguments of the next, and
  // `results` is about to be cleared.
  if (!arguments.empty() && arguments.data() >= results.begin() &&
      arguments.data() < results.end())
    return call(SmallVector<Array, 0>(arguments), results);
  SmallVector<TensorADArgument, 64> values;
  values.resize_for_overwrite(arguments.size());
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (llvm::Error error = signature.checkArgument(i, arguments[i]))
      return error;
    values[i] = {arguments[i].getData(), arguments[i].getShape().data()};
  }

  // Clearing first lets the call reuse the memory of the last results.
  results.clear();
  Invocation invocation(impl->function);
  if (const char *message = invocation.run(values))
    return llvm::make_error<DiagnosticError>(message);
  for (size_t i = 0; i < signature.results.size(); ++i)
    appendResult(invocation, i, signature.results[i], arguments, results);
  return llvm::Error::success();
}

} // namespace mlir::tad
