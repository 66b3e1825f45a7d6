// DLPack's structures. Every copy of `dlpack.h` has the same include guard, so
// the first decides what a file sees: this takes the program's own, if it has
// one, and then adds what that lacks.

#ifndef TENSORAD_TRACER_DLPACK_H
#define TENSORAD_TRACER_DLPACK_H

// PyTorch's headers need their own version, but its stable ABI forbids it.
#if __has_include(<ATen/dlpack.h>) && !defined(TORCH_STABLE_ONLY) && !defined(TORCH_TARGET_VERSION)
#include <ATen/dlpack.h>
#elif __has_include(<dlpack/dlpack.h>)
#include <dlpack/dlpack.h>
#endif

#include "tensorad/Arrays/DLPackABI.h"

#endif // TENSORAD_TRACER_DLPACK_H
