// Exchanges tensors with other programs: as files, raw pointers and DLPack.

#include "Op.h"
#include "Tracer/Graph/Support/Arrays.h"
#include "tensorad/Arrays/ArrayFiles.h"
#include "tensorad/Arrays/DLPackABI.h"
#include "tensorad/Arrays/Files.h"

#include <algorithm>

namespace tad = mlir::tad;

namespace tensorad {
using namespace detail;

/// The tracer's type for the elements of a file. It lacks some integer types,
/// which are widened.
static DType getTypeToLoad(tad::DType stored) {
  return fromArrayDType(stored).value_or(
      tad::getByteWidth(stored) < sizeof(int32_t) ? i32 : i64);
}

Tensor load(const std::string &path, Location at) {
  InOperation inside("load", at);
  noteSideEffect();
  std::vector<tad::NamedArray> arrays = orThrow(tad::readArrays(path));
  if (arrays.size() != 1)
    misuse(path, " holds ", arrays.size(), " arrays, and not one");
  const tad::Array &stored = arrays.front().array;
  DType dtype = getTypeToLoad(stored.getDType());
  tad::Array array = orThrow(stored.convert(getElementInfo(dtype).dtype));
  return makeTensor({dtype, array.getShape().vec()}, {array.getMemory()});
}

void save(const std::string &path, const Tensor &x, Location at) {
  InOperation inside("save", at);
  const Type &type = typeOf(x);
  Buffer data = readBuffer(x);
  tad::OutputFiles files;
  orThrow(files.add(path, [&](llvm::raw_ostream &os) {
    return tad::writeNpy(os, viewAsArray(type, data));
  }));
  orThrow(files.commit());
}

static void checkMemory(const Type &type, SharedMemory &memory) {
  checkSizes(type.shape);
  if (memory.strides.empty())
    memory.strides = rowMajorStrides(type.shape);
  if (memory.strides.size() != type.shape.size())
    misuse("the strides ", memory.strides, " do not suit the shape ",
           type.shape);
  if (!memory.data && type.numel() > 0)
    misuse("the pointer is null");
  if (reinterpret_cast<uintptr_t>(memory.data.get()) %
          byteWidth(partType(type.dtype)) !=
      0)
    misuse("the pointer is not aligned for ", type.dtype);
}

Tensor detail::borrow(void *data, bool isWritable, DType dtype,
                      const Shape &shape, const Shape &strides, Location at) {
  InOperation inside("from_blob", at);
  SharedMemory memory{{data, [](void *) {}}, strides, isWritable};
  checkMemory({dtype, shape}, memory);
  return makeBorrower({dtype, shape}, std::move(memory));
}

/// The memory of `x`, for sharing with others. Nothing if its elements are not
/// stored as they read, as in a negative view, or if autograd depends on their
/// staying unchanged.
static std::optional<SharedMemory> expose(const Tensor &x) {
  std::optional<Layout> layout = x.wrapper() ? None : layoutOf(x);
  const SharedMemory *memory = layout ? shareMemory(x) : nullptr;
  if (!memory)
    return None;
  char *first = static_cast<char *>(memory->data.get()) +
                (layout->offset * static_cast<int64_t>(byteWidth(x.dtype())));
  return SharedMemory{
      {memory->data, first}, layout->strides, memory->isWritable};
}

static SharedMemory exposeCopy(const Tensor &x) {
  const Type &type = typeOf(x);
  Buffer copy =
      gatherElements(type.with(type.numel()), readBuffer(x).data(), {0, 1});
  return {copy.memory, rowMajorStrides(type.shape)};
}

void *Tensor::pin(std::optional<DType> wanted, Location at) const {
  InOperation inside("data_ptr", at);
  if (wanted && *wanted != dtype())
    misuse("the tensor holds ", dtype(), ", and not ", *wanted);
  if (wrapper() || !layoutOf(*this))
    misuse("the elements of this tensor ", typeOf(*this).str(),
           " are not stored as they read; clone it first");
  if (std::optional<SharedMemory> memory = expose(*this))
    return memory->data.get();
  return static_cast<char *>(baseOf(*this)->value->data.data()) +
         (layoutOf(*this)->offset * static_cast<int64_t>(byteWidth(dtype())));
}

static DLDataType toDLPack(DType dtype) {
  const tad::ElementInfo &info = getElementInfo(dtype);
  return {static_cast<uint8_t>(info.kind),
          static_cast<uint8_t>(8 * info.storage.byteWidth), 1};
}

/// Either of DLPack's managed tensors, which keeps `memory` alive.
template <typename Managed>
static Managed *makeManaged(const Tensor &x, SharedMemory memory) {
  struct Owner {
    Shape shape;
    SharedMemory memory;
    // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): set below.
    Managed managed{};
  };
  auto *owner = new Owner{x.shape(), std::move(memory)};
  Managed &managed = owner->managed;
  managed.dl_tensor = {owner->memory.data.get(),
                       {kDLCPU, 0},
                       static_cast<int32_t>(x.ndim()),
                       toDLPack(x.dtype()),
                       owner->shape.data(),
                       owner->memory.strides.data(),
                       0};
  managed.manager_ctx = owner;
  managed.deleter = [](Managed *self) {
    delete static_cast<Owner *>(self->manager_ctx);
  };
  return &managed;
}

DLManagedTensor *to_dlpack(const Tensor &x, Location at) {
  InOperation inside("to_dlpack", at);
  std::optional<SharedMemory> memory = expose(x);
  return makeManaged<DLManagedTensor>(
      x, memory && memory->isWritable ? *memory : exposeCopy(x));
}

DLManagedTensorVersioned *to_dlpack_versioned(const Tensor &x, Location at) {
  InOperation inside("to_dlpack_versioned", at);
  std::optional<SharedMemory> memory = expose(x);
  auto *managed = makeManaged<DLManagedTensorVersioned>(
      x, memory ? *memory : exposeCopy(x));
  managed->version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
  if (!memory)
    managed->flags = DLPACK_FLAG_BITMASK_IS_COPIED;
  else if (!memory->isWritable)
    managed->flags = DLPACK_FLAG_BITMASK_READ_ONLY;
  return managed;
}

static DType fromDLPack(DLDataType given) {
  for (const tad::ElementInfo &info : tad::getElementTypes()) {
    std::optional<DType> dtype = fromArrayDType(info.dtype);
    if (!dtype)
      continue;
    DLDataType own = toDLPack(*dtype);
    if (own.code == given.code && own.bits == given.bits && given.lanes == 1)
      return *dtype;
  }
  misuse("there is no element type of code ", given.code, " with ", given.bits,
         " bits and ", given.lanes, " lanes");
}

template <typename Managed>
static Tensor adopt(Managed *managed, bool isWritable) {
  const DLTensor &given = managed->dl_tensor;
  if (given.device.device_type != kDLCPU)
    misuse("the tensor is not in the CPU's memory");
  if (given.ndim < 0 || (given.ndim > 0 && !given.shape))
    misuse("the tensor has no shape");
  Type type{fromDLPack(given.dtype)};
  type.shape.assign(given.shape, given.shape + given.ndim);
  void *first = static_cast<char *>(given.data) + given.byte_offset;
  SharedMemory memory{{first, [](void *) {}}, {}, isWritable};
  if (given.strides)
    memory.strides.assign(given.strides, given.strides + given.ndim);
  checkMemory(type, memory);
  memory.data = {first, [managed](void *) {
                   if (managed->deleter)
                     managed->deleter(managed);
                 }};
  return makeBorrower(type, std::move(memory));
}

Tensor from_dlpack(DLManagedTensor *managed, Location at) {
  InOperation inside("from_dlpack", at);
  if (!managed)
    misuse("the pointer is null");
  return adopt(managed, /*isWritable=*/true);
}

Tensor from_dlpack_versioned(DLManagedTensorVersioned *managed, Location at) {
  InOperation inside("from_dlpack_versioned", at);
  if (!managed)
    misuse("the pointer is null");
  // The layout of the rest depends on the major version.
  if (managed->version.major != DLPACK_MAJOR_VERSION)
    misuse("the tensor is of DLPack ", managed->version.major, ", and not ",
           DLPACK_MAJOR_VERSION);
  return adopt(managed, (managed->flags & DLPACK_FLAG_BITMASK_READ_ONLY) == 0);
}

} // namespace tensorad
