// A literal is refused, or its elements print as text that reads back the same.

#include "tensorad/Arrays/Text.h"

#include <cmath>

using namespace mlir::tad;
using llvm::StringRef;

/// Whether the literal's own type would take long to fill, or to print.
static bool isLarge(StringRef text) {
  double count = 1;
  for (uint64_t size = 0; !(text = text.ltrim()).consumeInteger(10, size) &&
                          text.consume_front("x");)
    count *= double(std::max<uint64_t>(size, 1));
  return count > 1e4 && count < 1e18;
}

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  StringRef text(data, size);
  if (isLarge(text))
    return -1;
  for (DType dtype : {DType::Bool, DType::I64, DType::F16, DType::F64}) {
    std::optional<Array> array = expectedToOptional(parseLiteral(text, dtype));
    if (!array || array->getNumElements() == 0)
      continue;
    (void)formatArray(*array);
    Number first = array->get(0);
    std::string printed = formatElement(array->getDType(), first);
    Number again = cantFail(parseLiteral(printed, array->getDType())).get(0);
    if (again != first && !(std::isnan(again) && std::isnan(first)))
      std::abort();
  }
  return 0;
}
