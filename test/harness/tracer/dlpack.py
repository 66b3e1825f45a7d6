"""DLPack.h compiles before and after each kind of dlpack.h, installed or not."""

import itertools
import subprocess
import sys
from pathlib import Path

# As much of a release's header as matters here: its guard, and its C style of declaration.
HEADER = """#ifndef DLPACK_DLPACK_H_
#define DLPACK_DLPACK_H_
#include <stdint.h>
VERSION
typedef enum { kDLCPU = 1, kDLCUDA = 2 } DLDeviceType;
typedef enum { kDLInt, kDLUInt, kDLFloat, kDLBfloat = 4, kDLComplex, BOOL } DLDataTypeCode;
typedef struct { DLDeviceType device_type; int device_id; } DLDevice;
typedef struct { uint8_t code, bits; uint16_t lanes; } DLDataType;
typedef struct { void *data; DLDevice device; int ndim; DLDataType dtype; } DLTensor;
typedef struct DLManagedTensor { DLTensor dl_tensor; } DLManagedTensor;
#ifdef DLPACK_MAJOR_VERSION
#define DLPACK_FLAG_BITMASK_READ_ONLY (1UL << 0UL)
typedef struct { uint32_t major, minor; } DLPackVersion;
typedef struct DLManagedTensorVersioned { uint64_t flags; } DLManagedTensorVersioned;
typedef struct DLPackExchangeAPI { DLPackVersion version; } DLPackExchangeAPI;
#endif
#endif
"""
USES = """
struct DLManagedTensor;
struct DLManagedTensorVersioned;
bool use(DLManagedTensor *a, DLManagedTensorVersioned *b, DLPackVersion, DLDataTypeCode code) {
  return a->dl_tensor.device.device_type == kDLCUDA || code == kDLBool || code == kDLUInt ||
         (b->flags & DLPACK_FLAG_BITMASK_READ_ONLY);
}
"""
OURS = "tensorad/Tracer/DLPack.h"

for path, version, boolean in [
    ("0.6/dlpack/dlpack.h", "DLPACK_VERSION 60", ""),
    ("0.8/dlpack/dlpack.h", "DLPACK_VERSION 80", "kDLBool"),
    ("torch/ATen/dlpack.h", "DLPACK_MAJOR_VERSION 1", "kDLBool"),
]:
    Path(path).parent.mkdir(parents=True)
    Path(path).write_text(
        HEADER.replace("VERSION\n", f"#define {version}\n", 1).replace("BOOL", boolean)
    )

others = [str(path) for path in Path().glob("*/*/dlpack.h")]
for folders, other in itertools.product([[], ["0.6"], ["0.6", "torch"]], others):
    for headers in [(OURS, other), (other, OURS)]:
        source = "".join(f'#include "{header}"\n' for header in headers) + USES
        if "torch" in folders and other.startswith("torch"):
            source += "DLPackExchangeAPI newerThanOurs;"
        includes = [f"-I{folder}" for folder in [sys.argv[1], *folders]]
        command = ["g++", "-Wall", "-Werror", "-fsyntax-only", *includes, "-xc++", "-"]
        subprocess.run(command, input=source, text=True, check=True)
