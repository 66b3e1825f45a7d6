// Passes arrays to compiled code, and takes its results over.

#include "tensorad/Execution/Executable.h"
#include "Jit.h"
#include "Target.h"
#include "tensorad/Execution/Errors.h"
#include "tensorad/Runtime/Descriptor.h"
#include "tensorad/Runtime/Fork.h"
#include "tensorad/Runtime/Runtime.h"

#include <bit>
#include <cstring>

namespace mlir::tad {
using namespace tensorad::runtime;

static size_t getNumFields(const Signature::Slot &slot) {
  return slot.isTensor ? getNumDescriptorFields(slot.type.shape.size()) : 1;
}

static size_t getNumFields(ArrayRef<Signature::Slot> slots) {
  size_t count = 0;
  for (const Signature::Slot &slot : slots)
    count += getNumFields(slot);
  return count;
}

struct Executable::Impl {
  Signature signature;
  LoadedCode code;
  size_t numArgumentFields;
  size_t numResultFields;
};

llvm::Expected<Executable> Executable::compile(func::FuncOp function,
                                               const CompileOptions &options) {
  // LLVM has locks of its own, in compiling and in unloading.
  ForkGuard guard;
  auto unload = [](const Impl *impl) {
    ForkGuard guard;
    delete impl;
  };
  llvm::Expected<Signature> signature = Signature::get(function);
  if (!signature)
    return signature.takeError();
  if (llvm::Error error = checkRunsOnHost(options.backEnd))
    return error;
  llvm::Expected<ObjectFile> object = generateObject(function, options);
  if (!object)
    return object.takeError();
  auto code = loadObject(std::move(*object), options.sharedLibraries);
  if (!code)
    return code.takeError();
  return Executable({new Impl{*signature, std::move(*code),
                              getNumFields(signature->arguments),
                              getNumFields(signature->results)},
                     unload});
}

const Signature &Executable::getSignature() const { return impl->signature; }

EntryPoint Executable::getEntryPoint() const { return impl->code.entry; }

static void pack(const Signature::Slot &slot, const Array &array,
                 int64_t *fields) {
  if (slot.isTensor)
    fillDescriptor(fields, array.getData(), array.getShape());
  else
    std::memcpy(fields, array.getData(), getByteWidth(slot.type.dtype));
}

namespace {
/// One call. Its results are gathered while the runtime still holds the call's
/// blocks, since a result may lie inside a block that another does not own.
struct Invocation {
  const Signature &signature;
  EntryPoint entry;
  ArrayRef<Array> arguments;
  const int64_t *argumentFields;
  int64_t *resultFields;
  SmallVectorImpl<Array> &results;
  std::optional<llvm::Error> error = std::nullopt;

  static void run(void *data) {
    auto &self = *static_cast<Invocation *>(data);
    self.entry(self.argumentFields, self.resultFields);
    self.gatherResults();
  }

  void gatherResults() {
    int64_t *fields = resultFields;
    for (const Signature::Slot &slot : signature.results) {
      llvm::Expected<Array> result =
          slot.isTensor ? takeTensor(slot.type, fields)
                        : Array::borrow(slot.type, fields).clone();
      if (!result) {
        error = result.takeError();
        return;
      }
      results.push_back(std::move(*result));
      fields += getNumFields(slot);
    }
  }

  llvm::Expected<Array> takeTensor(ArrayType type, const int64_t *fields) {
    std::copy_n(fields + sizesField, type.shape.size(), type.shape.begin());
    void *block = std::bit_cast<void *>(fields[blockField]);
    void *data = std::bit_cast<void *>(fields[dataField]);
    if (tensorad_claim(block))
      return Array::adopt(std::move(type), block, data);
    auto isHere = [&](const Array &array) { return array.getData() == data; };
    for (auto [slot, argument] : llvm::zip(signature.arguments, arguments))
      if (slot.isDonated && isHere(argument) && llvm::none_of(results, isHere))
        return Array(std::move(type), argument.getMemory());
    // A value that is returned twice, or a constant.
    return Array::borrow(std::move(type), data).clone();
  }
};
} // namespace

/// Whether argument `index` shares memory with another.
static bool overlapsAnother(ArrayRef<Array> arguments, size_t index) {
  StringRef bytes = arguments[index].getBytes();
  std::less<const char *> isBefore;
  return llvm::any_of(llvm::enumerate(arguments), [&](auto other) {
    StringRef otherBytes = other.value().getBytes();
    return other.index() != index &&
           isBefore(otherBytes.begin(), bytes.end()) &&
           isBefore(bytes.begin(), otherBytes.end());
  });
}

llvm::Error Executable::call(ArrayRef<Array> arguments,
                             SmallVectorImpl<Array> &results) const {
  const Signature &signature = impl->signature;
  if (llvm::Error error = signature.checkArgumentCount(arguments.size()))
    return error;
  SmallVector<int64_t, 256> fields;
  fields.resize_for_overwrite(impl->numArgumentFields + impl->numResultFields);
  // Writing to a donated argument must not change what another one reads.
  SmallVector<Array, 0> copies;
  int64_t *next = fields.data();
  for (auto [i, slot] : llvm::enumerate(signature.arguments)) {
    if (llvm::Error error = signature.checkArgument(i, arguments[i]))
      return error;
    if (slot.isDonated && overlapsAnother(arguments, i)) {
      if (copies.empty())
        copies.assign(arguments.begin(), arguments.end());
      if (llvm::Error error = arguments[i].clone().moveInto(copies[i]))
        return error;
      arguments = copies;
    }
    pack(slot, arguments[i], next);
    next += getNumFields(slot);
  }

  // A loop may pass the results of one call as the arguments of the next.
  SmallVector<Array, 0> previous;
  if (!arguments.empty() && arguments.data() >= results.begin() &&
      arguments.data() < results.end()) {
    previous.assign(arguments.begin(), arguments.end());
    arguments = previous;
  }
  results.clear();
  Invocation invocation{signature, impl->code.entry, arguments, fields.data(),
                        next,      results};
  if (const char *message = tensorad_call(Invocation::run, &invocation))
    return llvm::make_error<DiagnosticError>(message);
  return invocation.error ? std::move(*invocation.error)
                          : llvm::Error::success();
}

} // namespace mlir::tad
