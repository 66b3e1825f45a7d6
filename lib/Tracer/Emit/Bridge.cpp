#include "Bridge.h"
#include "Tracer/Graph/Support/Arrays.h"
#include "Tracer/Graph/Support/Errors.h"
#include "tensorad/Execution/Errors.h"
#include "tensorad/Execution/Executable.h"
#include "tensorad/Pipelines/Pipelines.h"
#include "tensorad/Runtime/Fork.h"
#include "tensorad/Runtime/Invocation.h"
#include "tensorad/Runtime/Runtime.h"

#include "mlir/Parser/Parser.h"
#include "llvm/Support/thread.h"

#include <cstring>

namespace tad = mlir::tad;

namespace tensorad::detail {
using namespace runtime;

static llvm::Expected<tad::Executable>
compile(const std::string &text, const tad::CompileOptions &options) {
  // Loading dialects takes locks of LLVM's.
  std::optional<ForkGuard> guard(std::in_place);
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  tad::registerTensorAD(context);
  context.printOpOnDiagnostic(false);
  mlir::OwningOpRef<mlir::ModuleOp> module;
  {
    tad::DiagnosticCollector diagnostics(&context);
    module = mlir::parseSourceString<mlir::ModuleOp>(text, &context);
    if (!module)
      return diagnostics.takeError();
  }
  guard.reset();
  return tad::Executable::compile(
      module->lookupSymbol<mlir::func::FuncOp>("main"), options);
}

struct MachineCode::Impl {
  tad::Executable executable;
  const tad::Signature &signature = executable.getSignature();
  const TensorADFunction &function = executable.getRuntimeFunction();
  /// The sum of the arguments' ranks.
  size_t numSizes = llvm::sum_of(llvm::map_range(
      signature.arguments,
      [](const tad::Signature::Slot &slot) { return slot.type.shape.size(); }));
};

MachineCode::MachineCode(const std::string &text, int threads,
                         StrongZeros strongZeros) {
  tad::CompileOptions options;
  options.backEnd.threads = threads;
  options.backEnd.strongZeros = static_cast<tad::StrongZeros>(strongZeros);
  // MLIR and LLVM recurse along long chains, and the caller's stack may be
  // small. Pages that are not touched cost nothing.
  constexpr unsigned stackBytes = 1U << 28;
  std::optional<llvm::Expected<tad::Executable>> result;
  llvm::thread(std::optional(stackBytes), [&] {
    result.emplace(compile(text, options));
  }).join();
  impl = std::make_unique<Impl>(Impl{orThrow(std::move(*result))});
}

MachineCode::~MachineCode() = default;

/// Takes over a result of `call`, which was given `arguments`.
static Buffer takeResult(Invocation &call, size_t index,
                         const TensorADSlot &slot,
                         std::span<const Buffer *const> arguments) {
  assert(slot.isTensor == (slot.rank > 0) && "rank 0 is passed as a scalar");
  const Invocation::Result &result = call.getResult(index);
  Buffer buffer;
  if (!slot.isTensor) {
    // A scalar has a whole field to itself, so its width does not matter.
    std::memcpy(buffer.scalar, result.data, sizeof(buffer.scalar));
    return buffer;
  }
  buffer.rows = result.sizes[0];
  if (result.donor != Invocation::noDonor)
    buffer.memory = arguments[result.donor]->memory;
  else
    buffer.memory.reset(result.data, [block = call.takeBlock(index)](void *) {
      tensorad_pool_free(block);
    });
  return buffer;
}

const char *MachineCode::call(std::span<const Buffer *const> arguments,
                              FunctionRef<void(size_t, Buffer &)> take) const {
  llvm::SmallVector<TensorADArgument, 64> values;
  values.resize_for_overwrite(arguments.size());
  // The shapes whose first size is dynamic. No other size can be.
  llvm::SmallVector<int64_t, 64> sizes;
  for (size_t i = 0; i < arguments.size(); ++i) {
    llvm::ArrayRef<int64_t> shape = impl->signature.arguments[i].type.shape;
    values[i] = {arguments[i]->data(), shape.data()};
    if (shape.empty() || shape.front() != tad::ArrayType::dynamicSize)
      continue;
    // Growing later would move the shapes that `values` points to.
    sizes.reserve(impl->numSizes);
    values[i].sizes = &sizes.emplace_back(arguments[i]->rows);
    llvm::append_range(sizes, shape.drop_front());
  }
  Invocation call(impl->function);
  if (const char *message = call.run(values, {.argumentsMayAlias = false}))
    return message;
  for (size_t i = 0; i < impl->function.numResults; ++i) {
    Buffer result = takeResult(call, i, impl->function.results[i], arguments);
    take(i, result);
  }
  return nullptr;
}

} // namespace tensorad::detail
