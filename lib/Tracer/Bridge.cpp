#include "Bridge.h"
#include "tensorad/Execution/Errors.h"
#include "tensorad/Execution/Executable.h"
#include "tensorad/Execution/Files.h"
#include "tensorad/Execution/Npy.h"
#include "tensorad/Pipelines/Pipelines.h"

#include "mlir/Parser/Parser.h"
#include "llvm/Support/thread.h"

namespace tad = mlir::tad;

namespace tensorad::detail {

template <typename T>
static T orThrow(llvm::Expected<T> result) {
  if (!result)
    misuse(llvm::toString(result.takeError()));
  return std::move(*result);
}

static void orThrow(llvm::Error error) {
  if (error)
    misuse(llvm::toString(std::move(error)));
}

static tad::DType convert(DType dtype) {
  return *tad::parseDType(elementName(dtype));
}

static llvm::Expected<tad::Executable>
compile(const std::string &text, const tad::CompileOptions &options) {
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
  return tad::Executable::compile(
      module->lookupSymbol<mlir::func::FuncOp>("main"), options);
}

struct MachineCode::Impl {
  tad::Executable executable;
  const tad::Signature &signature = executable.getSignature();
};

MachineCode::MachineCode(const std::string &text, int threads,
                         StrongZeros strongZeros) {
  tad::CompileOptions options;
  options.backEnd.threads = threads;
  options.backEnd.strongZeros = static_cast<tad::StrongZeros>(strongZeros);
  // MLIR and LLVM recurse along long chains, and the caller's stack may be
  // small. Pages that are not touched cost nothing.
  constexpr unsigned stackBytes = 1U << 30;
  std::optional<llvm::Expected<tad::Executable>> result;
  llvm::thread(std::optional(stackBytes), [&] {
    result.emplace(compile(text, options));
  }).join();
  impl = std::make_unique<Impl>(Impl{orThrow(std::move(*result))});
}

MachineCode::~MachineCode() = default;

std::optional<std::string>
MachineCode::call(std::span<const Buffer *const> arguments,
                  FunctionRef<void(size_t, Buffer &)> take) const {
  constexpr unsigned usualCount = 4;
  llvm::SmallVector<tad::Array, usualCount> arrays, results;
  for (auto [slot, buffer] : llvm::zip(impl->signature.arguments, arguments)) {
    tad::ArrayType type = slot.type;
    if (!type.shape.empty() && mlir::ShapedType::isDynamic(type.shape[0]))
      type.shape[0] = buffer->rows;
    // A result may keep a donated argument.
    arrays.emplace_back(
        std::move(type),
        slot.isDonated
            ? buffer->memory
            : std::shared_ptr<void>(std::shared_ptr<void>(), buffer->data()));
  }
  if (llvm::Error error = impl->executable.call(arrays, results))
    return llvm::toString(std::move(error));
  for (auto [number, result] : llvm::enumerate(results)) {
    Buffer buffer{result.getMemory(),
                  result.getShape().empty() ? 0 : result.getShape()[0]};
    take(number, buffer);
  }
  return std::nullopt;
}

/// The narrowest of the tracer's types that holds the elements of `array`.
static DType findHolder(const tad::Array &array) {
  for (DType dtype : {bool_, i32, i64, f16, bf16, f32, f64})
    if (convert(dtype) == array.getDType())
      return dtype;
  return tad::getByteWidth(array.getDType()) < sizeof(int32_t) ? i32 : i64;
}

std::pair<Type, Buffer> readNpy(const std::string &path) {
  std::vector<tad::NamedArray> arrays = orThrow(tad::readArrays(path));
  if (arrays.size() != 1)
    misuse(path, " holds ", arrays.size(), " arrays, and not one");
  DType dtype = findHolder(arrays.front().array);
  tad::Array array = orThrow(arrays.front().array.convert(convert(dtype)));
  return {{dtype, array.getShape().vec()}, {array.getMemory()}};
}

void writeNpy(const std::string &path, const Type &type, const Buffer &data) {
  tad::ArrayType arrayType{convert(type.dtype), {}};
  llvm::append_range(arrayType.shape, type.shape);
  tad::OutputFiles files;
  orThrow(files.add(path, [&](llvm::raw_ostream &os) {
    return tad::writeNpy(os, tad::Array(arrayType, data.memory));
  }));
  orThrow(files.commit());
}

} // namespace tensorad::detail
