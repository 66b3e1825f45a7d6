// The ABI of DLPack 1.1, as far as no `dlpack.h` has declared it. It stands in
// for one that is included later, so it has more than we use. Programs
// should include `Tracer/DLPack.h`.

#ifndef TENSORAD_ARRAYS_DLPACKABI_H
#define TENSORAD_ARRAYS_DLPACKABI_H

#include <cstdint>

// NOLINTBEGIN(readability-identifier-naming)
#ifndef DLPACK_DLPACK_H_
#define DLPACK_DLPACK_H_
#define DLPACK_EXTERN_C extern "C"
#define DLPACK_DLL

enum DLDeviceType : int32_t {
  kDLCPU = 1,
  kDLCUDA = 2,
  kDLCUDAHost = 3,
  kDLOpenCL = 4,
  kDLVulkan = 7,
  kDLMetal = 8,
  kDLVPI = 9,
  kDLROCM = 10,
  kDLROCMHost = 11,
  kDLExtDev = 12,
  kDLCUDAManaged = 13,
  kDLOneAPI = 14,
  kDLWebGPU = 15,
  kDLHexagon = 16,
  kDLMAIA = 17,
  kDLTrn = 18
};

enum DLDataTypeCode {
  kDLInt,
  kDLUInt,
  kDLFloat,
  kDLOpaqueHandle,
  kDLBfloat,
  kDLComplex,
  kDLBool,
  kDLFloat8_e3m4,
  kDLFloat8_e4m3,
  kDLFloat8_e4m3b11fnuz,
  kDLFloat8_e4m3fn,
  kDLFloat8_e4m3fnuz,
  kDLFloat8_e5m2,
  kDLFloat8_e5m2fnuz,
  kDLFloat8_e8m0fnu,
  kDLFloat6_e2m3fn,
  kDLFloat6_e3m2fn,
  kDLFloat4_e2m1fn
};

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
#elif !defined(DLPACK_MAJOR_VERSION) && DLPACK_VERSION < 80
// DLPack 0.8 added this.
constexpr auto kDLBool = static_cast<DLDataTypeCode>(6);
#endif

#ifndef DLPACK_MAJOR_VERSION
#define DLPACK_MAJOR_VERSION 1
#define DLPACK_MINOR_VERSION 1
#define DLPACK_FLAG_BITMASK_READ_ONLY 1UL
#define DLPACK_FLAG_BITMASK_IS_COPIED 2UL
#define DLPACK_FLAG_BITMASK_IS_SUBBYTE_TYPE_PADDED 4UL

struct DLPackVersion {
  uint32_t major;
  uint32_t minor;
};

struct DLManagedTensorVersioned {
  DLPackVersion version;
  void *manager_ctx;
  void (*deleter)(DLManagedTensorVersioned *self);
  uint64_t flags;
  DLTensor dl_tensor;
};
#endif
// NOLINTEND(readability-identifier-naming)

#endif // TENSORAD_ARRAYS_DLPACKABI_H
