// DLPack's structures: from its own header if there is one, or else the part of
// its ABI that the tracer uses.

#ifndef TENSORAD_TRACER_DLPACK_H
#define TENSORAD_TRACER_DLPACK_H

#if __has_include(<dlpack/dlpack.h>)
#include <dlpack/dlpack.h>
#elif !defined(DLPACK_DLPACK_H_)
#include <cstdint>

// NOLINTBEGIN(readability-identifier-naming)
enum DLDeviceType : int32_t { kDLCPU = 1 };
enum DLDataTypeCode { kDLInt = 0, kDLFloat = 2, kDLBfloat = 4, kDLBool = 6 };
// NOLINTEND(readability-identifier-naming)

struct DLDevice {
  DLDeviceType device_type;
  int32_t device_id;
};

struct DLDataType {
  uint8_t code;
  uint8_t bits;
  uint16_t lanes;
};

struct DLTensor {
  void *data;
  DLDevice device;
  int32_t ndim;
  DLDataType dtype;
  int64_t *shape;
  int64_t *strides;
  uint64_t byte_offset;
};

struct DLManagedTensor {
  DLTensor dl_tensor;
  void *manager_ctx;
  void (*deleter)(DLManagedTensor *self);
};
#endif

#endif // TENSORAD_TRACER_DLPACK_H
