// A file of arrays is refused, or its arrays survive being written again.

#include "tensorad/Arrays/Npy.h"
#include "tensorad/Arrays/Safetensors.h"

using namespace mlir::tad;
using llvm::StringRef;

static void checkRoundTrip(const Array &array) {
  std::string bytes;
  llvm::raw_string_ostream stream(bytes);
  if (errorToBool(writeNpy(stream, array)))
    return;
  Array again = cantFail(parseNpy(bytes));
  if (again.getShape() != array.getShape() ||
      (array.getDType() != DType::BF16 && again.getBytes() != array.getBytes()))
    std::abort();
}

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  if (auto array = expectedToOptional(parseNpy({data, size})))
    checkRoundTrip(*array);
  if (auto members = expectedToOptional(parseNpz({data, size})))
    for (const NamedArray &member : *members)
      checkRoundTrip(member.array);
  if (auto array = expectedToOptional(parseNpzMember({data, size}, "arr_0")))
    checkRoundTrip(*array);
  for (std::optional<StringRef> name : {std::optional<StringRef>(), {"w"}})
    if (auto array = expectedToOptional(parseSafetensors({data, size}, name)))
      checkRoundTrip(*array);
  return 0;
}
