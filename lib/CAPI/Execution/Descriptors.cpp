#include "Descriptors.h"
#include "Runtime/Strided.h"
#include "tensorad/Execution/Errors.h"
#include "tensorad/Runtime/Descriptor.h"
#include "tensorad/Runtime/Invocation.h"
#include "tensorad/Runtime/Runtime.h"

#include <cstring>

namespace mlir::tad {
using namespace tensorad::runtime;

namespace {
/// The arguments of one call, row-major as compiled code needs them.
class DenseArguments {
public:
  explicit DenseArguments(const Signature &signature) : signature(signature) {}
  DenseArguments(const DenseArguments &) = delete;
  DenseArguments &operator=(const DenseArguments &) = delete;
  ~DenseArguments() { llvm::for_each(copies, tensorad_pool_free); }

  /// Checks and adds the next argument, a scalar or a descriptor.
  llvm::Error add(const void *pointer);
  std::span<const TensorADArgument> getValues() const { return values; }
  /// The block that an argument was copied to, or null. The caller frees it.
  void *takeCopy(size_t index) { return std::exchange(copies[index], nullptr); }

private:
  llvm::Error addTensor(const ArrayType &type, const int64_t *fields);
  llvm::Error fail(const Twine &problem) const {
    return makeError("argument {0} of @{1} {2}", values.size(), signature.name,
                     problem);
  }

  const Signature &signature;
  SmallVector<TensorADArgument, 32> values;
  SmallVector<void *, 32> copies;
};
} // namespace

llvm::Error DenseArguments::add(const void *pointer) {
  const Signature::Slot &slot = signature.arguments[values.size()];
  if (!pointer)
    return fail("is a null pointer");
  copies.push_back(nullptr);
  if (slot.isTensor)
    return addTensor(slot.type, static_cast<const int64_t *>(pointer));
  values.push_back({pointer, nullptr});
  return llvm::Error::success();
}

llvm::Error DenseArguments::addTensor(const ArrayType &type,
                                      const int64_t *fields) {
  size_t rank = type.shape.size();
  std::span sizes(fields + sizesField, rank);
  const int64_t *strides = sizes.data() + rank;
  ArrayType given{type.dtype, {sizes.begin(), sizes.end()}};
  std::optional<size_t> numBytes = given.getNumBytes();
  if (!numBytes)
    return fail("has impossible sizes: " + given.str());
  if (!type.acceptsShape(given.shape))
    return fail("needs " + type.str() + ", but got " + given.str());
  if (*numBytes > 0 && fields[dataField] == 0)
    return fail("has no memory");

  size_t width = getByteWidth(type.dtype);
  uintptr_t address = fields[dataField] + (fields[offsetField] * width);
  const auto *data = std::bit_cast<const void *>(address);
  if (address % width != 0 || !isRowMajor(sizes, strides)) {
    void *copy = copies.back() = tensorad_pool_alloc(*numBytes);
    if (!copy)
      return fail("cannot be copied: out of memory for " + given.str());
    SmallVector<int64_t, 16> dense(getNumDescriptorFields(rank));
    fillDescriptor(dense.data(), copy, sizes);
    copyStrided(width, sizes, data, strides, copy,
                dense.data() + sizesField + rank);
    data = copy;
  }
  values.push_back({data, sizes.data()});
  return llvm::Error::success();
}

/// Writes a result where the host wants it, and hands its memory over.
static void deliver(Invocation &call, size_t index, const Signature::Slot &slot,
                    DenseArguments &arguments, void *place) {
  const Invocation::Result &result = call.getResult(index);
  if (!slot.isTensor) {
    std::memcpy(place, result.data, result.numBytes);
    return;
  }
  auto *fields = static_cast<int64_t *>(place);
  fillDescriptor(fields, result.data, {result.sizes, slot.type.shape.size()});
  fields[blockField] = std::bit_cast<int64_t>(
      result.donor == Invocation::noDonor ? call.takeBlock(index)
                                          : arguments.takeCopy(result.donor));
}

llvm::Error callOnDescriptors(const Executable &executable,
                              void *const *arguments, void *const *results) {
  const Signature &signature = executable.getSignature();
  DenseArguments dense(signature);
  for (const void *argument : ArrayRef(arguments, signature.arguments.size()))
    if (llvm::Error error = dense.add(argument))
      return error;

  Invocation call(executable.getRuntimeFunction());
  if (const char *message = call.run(dense.getValues()))
    return llvm::make_error<DiagnosticError>(message);
  for (auto [i, slot] : llvm::enumerate(signature.results))
    if (results[i])
      deliver(call, i, slot, dense, results[i]);
  return llvm::Error::success();
}

} // namespace mlir::tad
