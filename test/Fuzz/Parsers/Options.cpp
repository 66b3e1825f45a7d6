// The options of `--tad-derive` are read, or refused with a message.

#include "tensorad/Pipelines/Derive.h"

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  auto options = mlir::tad::parseDeriveOptions({data, size});
  if (!options && toString(options.takeError()).empty())
    std::abort();
  return 0;
}
