#include "Strided.h"

#include <algorithm>
#include <cstring>

namespace tensorad::runtime {

static bool isEmpty(std::span<const int64_t> sizes) {
  return std::ranges::find(sizes, 0) != sizes.end();
}

bool isRowMajor(std::span<const int64_t> sizes, const int64_t *strides) {
  int64_t stride = 1;
  for (size_t dim = sizes.size(); dim-- > 0; stride *= sizes[dim])
    if (sizes[dim] != 1 && strides[dim] != stride)
      return isEmpty(sizes);
  return true;
}

void copyStrided(size_t elementBytes, std::span<const int64_t> sizes,
                 const void *from, const int64_t *fromStrides, void *to,
                 const int64_t *toStrides) {
  if (isEmpty(sizes))
    return;
  // The trailing dimensions that are dense on both sides are copied at once.
  size_t rank = sizes.size();
  int64_t run = 1;
  while (rank > 0 && fromStrides[rank - 1] == run && toStrides[rank - 1] == run)
    run *= sizes[--rank];
  auto width = static_cast<int64_t>(elementBytes);
  auto copy = [&](auto &self, size_t dim, const char *source,
                  char *target) -> void {
    if (dim == rank) {
      std::memcpy(target, source, run * width);
      return;
    }
    for (int64_t i = 0; i < sizes[dim]; ++i)
      self(self, dim + 1, source + (i * fromStrides[dim] * width),
           target + (i * toStrides[dim] * width));
  };
  copy(copy, 0, static_cast<const char *>(from), static_cast<char *>(to));
}

} // namespace tensorad::runtime
