#include "Buffer.h"
#include "Errors.h"
#include "Runtime/Strided.h"
#include "tensorad/Runtime/Runtime.h"

#include <cassert>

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
  runtime::copyStrided(byteWidth(type.dtype), type.shape, from,
                       fromStrides.data(), to, toStrides.data());
}

} // namespace tensorad::detail
