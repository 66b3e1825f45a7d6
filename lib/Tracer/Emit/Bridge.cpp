#include "Bridge.h"
#include "tensorad/Execution/Errors.h"
#include "tensorad/Execution/Executable.h"
#include "tensorad/Arrays/Files.h"
#include "tensorad/Arrays/Npy.h"
#include "tensorad/Pipelines/Pipelines.h"
#include "tensorad/Runtime/Descriptor.h"
#include "tensorad/Runtime/Fork.h"
#include "tensorad/Runtime/Runtime.h"

#include "mlir/Parser/Parser.h"
#include "llvm/Support/thread.h"

#include <cstring>

namespace tad = mlir::tad;

namespace tensorad::detail {
using namespace runtime;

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

namespace {
/// An argument or a result, among the fields that compiled code passes.
struct Place {
  size_t field;
  size_t rank;
  size_t byteWidth;
  bool hasDynamicRows;
  bool isDonated;
};

struct Fields {
  explicit Fields(llvm::ArrayRef<tad::Signature::Slot> slots) {
    for (const tad::Signature::Slot &slot : slots) {
      auto shape = slot.type.shape;
      places.push_back(
          {values.size(), shape.size(), tad::getByteWidth(slot.type.dtype),
           mlir::ShapedType::isDynamicShape(shape), slot.isDonated});
      values.resize(values.size() +
                    (slot.isTensor ? getNumDescriptorFields(shape.size()) : 1));
      llvm::replace(shape, mlir::ShapedType::kDynamic, int64_t{0});
      if (slot.isTensor)
        fillDescriptor(&values[places.back().field], nullptr, shape);
    }
  }

  std::vector<Place> places;
  /// All that is the same in each call.
  std::vector<int64_t> values;
};

/// One call, which runs inside `tensorad_call`.
struct Invocation {
  static void run(void *data) {
    const auto &self = *static_cast<Invocation *>(data);
    self.entry(self.argumentFields, self.resultFields);
    for (size_t i = 0; i < self.results.size(); ++i) {
      Buffer result = self.takeResult(self.results[i]);
      self.take(i, result);
    }
  }

  Buffer takeResult(const Place &place) const {
    const int64_t *fields = resultFields + place.field;
    if (place.rank > 0)
      return {takeMemory(place, fields), {}, fields[sizesField]};
    Buffer result;
    std::memcpy(result.scalar, fields, sizeof(result.scalar));
    return result;
  }

  std::shared_ptr<void> takeMemory(const Place &place,
                                   const int64_t *fields) const {
    void *block = std::bit_cast<void *>(fields[blockField]);
    void *data = std::bit_cast<void *>(fields[dataField]);
    if (!tensorad_claim(block)) {
      for (auto [argument, buffer] : llvm::zip(arguments, buffers))
        if (argument.isDonated && buffer->data() == data)
          return buffer->memory;
      // A value that is returned twice, an argument or a constant.
      size_t bytes =
          place.byteWidth *
          llvm::product_of(llvm::ArrayRef(fields + sizesField, place.rank));
      block = tensorad_malloc(bytes);
      tensorad_claim(block);
      data = bytes > 0 ? std::memcpy(block, data, bytes) : block;
    }
    return {data, [block](void *) { tensorad_pool_free(block); }};
  }

  tad::EntryPoint entry;
  llvm::ArrayRef<Place> arguments, results;
  std::span<const Buffer *const> buffers;
  int64_t *argumentFields, *resultFields;
  FunctionRef<void(size_t, Buffer &)> take;
};
} // namespace

struct MachineCode::Impl {
  tad::Executable executable;
  tad::EntryPoint entry = executable.getEntryPoint();
  Fields arguments{executable.getSignature().arguments};
  Fields results{executable.getSignature().results};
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

const char *MachineCode::call(std::span<const Buffer *const> arguments,
                              FunctionRef<void(size_t, Buffer &)> take) const {
  constexpr unsigned usualCount = 256;
  const std::vector<int64_t> &fixed = impl->arguments.values;
  llvm::SmallVector<int64_t, usualCount> fields;
  fields.resize_for_overwrite(fixed.size() + impl->results.values.size());
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Place &place = impl->arguments.places[i];
    const Buffer &buffer = *arguments[i];
    int64_t *own = &fields[place.field];
    if (place.rank == 0) {
      buffer.memory ? std::memcpy(own, buffer.data(), place.byteWidth)
                    : std::memcpy(own, buffer.scalar, sizeof(buffer.scalar));
      continue;
    }
    std::copy_n(&fixed[place.field], getNumDescriptorFields(place.rank), own);
    own[blockField] = own[dataField] = std::bit_cast<int64_t>(buffer.data());
    if (place.hasDynamicRows)
      own[sizesField] = buffer.rows;
  }
  Invocation invocation{
      impl->entry, impl->arguments.places, impl->results.places,
      arguments,   fields.data(),          fields.data() + fixed.size(),
      take};
  return tensorad_call(Invocation::run, &invocation);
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
    return tad::writeNpy(os, tad::Array::borrow(arrayType, data.data()));
  }));
  orThrow(files.commit());
}

} // namespace tensorad::detail
