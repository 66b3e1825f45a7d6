// Files, and memory that is shared with others.

#include "Bridge.h"
#include "Op.h"
#include "tensorad/Tracer/DLPack.h"

#include <algorithm>

namespace tensorad {
using namespace detail;

Tensor load(const std::string &path, Location at) {
  InOperation inside("load", at);
  leaveJit();
  auto [type, data] = readNpy(path);
  return makeTensor(type, std::move(data));
}

void save(const std::string &path, const Tensor &x, Location at) {
  InOperation inside("save", at);
  writeNpy(path, typeOf(x), readBuffer(x));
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
  if (reinterpret_cast<uintptr_t>(memory.data.get()) % byteWidth(type.dtype) !=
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

/// Where the elements of `x` lie. It is a copy if they lie nowhere, as those of
/// a negative view, or must not change, as those with a history.
static SharedMemory expose(const Tensor &x) {
  std::optional<Layout> layout = x.wrapper() ? None : layoutOf(x);
  const SharedMemory *memory = layout ? shareMemory(x) : nullptr;
  if (!memory)
    return expose(makeTensor(typeOf(x), readBuffer(x)));
  char *first = static_cast<char *>(memory->data.get()) +
                (layout->offset * static_cast<int64_t>(byteWidth(x.dtype())));
  return {{memory->data, first}, layout->strides};
}

void *Tensor::pin(std::optional<DType> wanted, Location at) const {
  InOperation inside("data_ptr", at);
  if (wanted && *wanted != dtype())
    misuse("the tensor holds ", dtype(), ", and not ", *wanted);
  if (wrapper() || !layoutOf(*this))
    misuse("the elements of this tensor ", typeOf(*this).str(),
           " are not stored as they read; clone it first");
  if (shareMemory(*this))
    return expose(*this).data.get();
  return static_cast<char *>(baseOf(*this)->value->data.data()) +
         (layoutOf(*this)->offset * static_cast<int64_t>(byteWidth(dtype())));
}

static DLDataType toDLPack(DType dtype) {
  uint8_t code = is_floating_point(dtype) ? kDLFloat : kDLInt;
  if (dtype == bool_ || dtype == bf16)
    code = dtype == bool_ ? kDLBool : kDLBfloat;
  return {code, static_cast<uint8_t>(8 * byteWidth(dtype)), 1};
}

namespace {
struct Exported {
  Shape shape;
  SharedMemory memory;
  std::optional<DLManagedTensor> managed = None;
};
} // namespace

DLManagedTensor *to_dlpack(const Tensor &x, Location at) {
  InOperation inside("to_dlpack", at);
  auto *owner = new Exported{x.shape(), expose(x)};
  owner->managed =
      DLManagedTensor{{owner->memory.data.get(),
                       {kDLCPU, 0},
                       static_cast<int32_t>(x.ndim()),
                       toDLPack(x.dtype()),
                       owner->shape.data(),
                       owner->memory.strides.data(),
                       0},
                      owner,
                      [](DLManagedTensor *self) {
                        delete static_cast<Exported *>(self->manager_ctx);
                      }};
  return &*owner->managed;
}

static DType fromDLPack(DLDataType given) {
  for (DType dtype : {bool_, i32, i64, f16, bf16, f32, f64}) {
    DLDataType own = toDLPack(dtype);
    if (own.code == given.code && own.bits == given.bits && given.lanes == 1)
      return dtype;
  }
  misuse("there is no element type of code ", given.code, " with ", given.bits,
         " bits and ", given.lanes, " lanes");
}

Tensor from_dlpack(DLManagedTensor *managed, Location at) {
  InOperation inside("from_dlpack", at);
  if (!managed)
    misuse("the pointer is null");
  const DLTensor &given = managed->dl_tensor;
  if (given.device.device_type != kDLCPU)
    misuse("the tensor is not in the CPU's memory");
  if (given.ndim < 0 || (given.ndim > 0 && !given.shape))
    misuse("the tensor has no shape");
  Type type{fromDLPack(given.dtype)};
  type.shape.assign(given.shape, given.shape + given.ndim);
  void *first = static_cast<char *>(given.data) + given.byte_offset;
  SharedMemory memory{{first, [](void *) {}}, {}};
  if (given.strides)
    memory.strides.assign(given.strides, given.strides + given.ndim);
  checkMemory(type, memory);
  memory.data = {first, [managed](void *) {
                   if (managed->deleter)
                     managed->deleter(managed);
                 }};
  return makeBorrower(type, std::move(memory));
}

} // namespace tensorad
