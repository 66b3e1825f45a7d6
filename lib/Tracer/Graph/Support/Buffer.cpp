#include "Buffer.h"
#include "Errors.h"
#include "tensorad/Runtime/Runtime.h"

#include <cassert>
#include <cstring>

namespace tensorad::detail {

Buffer Buffer::allocate(const Type &type) {
  if (type.rank() == 0)
    return {};
  checkSizes(type.shape);
  void *block = tensorad_pool_alloc(type.bytes());
  if (!block)
    misuse("out of memory: cannot allocate ", type.str());
  return {std::shared_ptr<void>(block, tensorad_pool_free)};
}

void copyStrided(const Type &type, const void *from, const Shape &fromStrides,
                 void *to, const Shape &toStrides) {
  assert(std::ssize(fromStrides) == type.rank() &&
         std::ssize(toStrides) == type.rank() &&
         "expected a stride for each axis");
  if (type.numel() == 0)
    return;
  // The trailing axes that are dense on both sides are copied at once.
  int64_t rank = type.rank(), run = 1;
  while (rank > 0 && fromStrides[rank - 1] == run && toStrides[rank - 1] == run)
    run *= type.shape[--rank];
  auto width = static_cast<int64_t>(byteWidth(type.dtype));
  auto copy = [&](auto &self, int64_t axis, const char *source,
                  char *target) -> void {
    if (axis == rank) {
      std::memcpy(target, source, run * width);
      return;
    }
    for (int64_t i = 0; i < type.shape[axis]; ++i)
      self(self, axis + 1, source + (i * fromStrides[axis] * width),
           target + (i * toStrides[axis] * width));
  };
  copy(copy, 0, static_cast<const char *>(from), static_cast<char *>(to));
}

} // namespace tensorad::detail
