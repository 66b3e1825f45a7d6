// Arrays that are not row-major. Strides count elements, and may be zero or
// negative.

#ifndef TENSORAD_LIB_RUNTIME_STRIDED_H
#define TENSORAD_LIB_RUNTIME_STRIDED_H

#include <cstddef>
#include <cstdint>
#include <span>

namespace tensorad::runtime {

/// Whether these strides put each element where a row-major array has it.
bool isRowMajor(std::span<const int64_t> sizes, const int64_t *strides);

/// Copies each element from one layout to another. They must not overlap.
void copyStrided(size_t elementBytes, std::span<const int64_t> sizes,
                 const void *from, const int64_t *fromStrides, void *to,
                 const int64_t *toStrides);

} // namespace tensorad::runtime

#endif // TENSORAD_LIB_RUNTIME_STRIDED_H
