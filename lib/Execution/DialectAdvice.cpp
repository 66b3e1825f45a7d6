#include "DialectAdvice.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "llvm/ADT/STLExtras.h"

namespace mlir::tad {

/// Whether `source` has ops that a lowering to linalg makes. Bytecode lists the
/// names of its dialects.
static bool isLowered(llvm::MemoryBufferRef source) {
  StringRef bytes = source.getBuffer();
  return llvm::any_of(
      ArrayRef<StringRef>{"linalg", "arith", "math", "tensor", "scf"},
      [&](StringRef dialect) {
        if (isBytecode(source))
          return bytes.contains('\0' + dialect.str() + '\0');
        return bytes.contains("= " + dialect.str() + ".") ||
               bytes.contains("= \"" + dialect.str() + ".");
      });
}

std::string getDialectAdvice(llvm::MemoryBufferRef source) {
  auto mentionsAny = [&](ArrayRef<StringRef> words) {
    return llvm::any_of(words, [&](StringRef word) {
      return source.getBuffer().contains(word);
    });
  };
  std::string opening = "that dialect is not linked into TensorAD. ";
  std::string exporter = "tensor-export (tools/models/export.py)";
  if (!mentionsAny(
          {"stablehlo", "chlo", "mhlo", "vhlo", "sdy", "torch", "tm_tensor"}))
    return opening +
           "Lower its ops to upstream's, with the compiler that they come "
           "from. For a JAX or PyTorch model, use " +
           exporter;
  if (isLowered(source) ||
      mentionsAny({"tm_tensor", "torch_c.", "stablehlo.custom_call"}))
    return opening +
           "StableHLO's and torch-mlir's lowerings to linalg leave some ops "
           "and attributes behind. Export the model, or its file of "
           "StableHLO, with " +
           exporter +
           ", which replaces them, or names the op that it cannot export";
  return opening + "Export the model with " + exporter +
         ", which also keeps its rules for derivatives. Or lower the program "
         "to linalg on tensors first: StableHLO with `tensor-export FILE NAME` "
         "or `stablehlo-opt --stablehlo-legalize-to-linalg`, PyTorch with "
         "torch-mlir's `output_type=\"linalg-on-tensors\"`";
}

bool isUnknownDialectError(StringRef error) {
  return error.contains("unregistered dialect") ||
         (error.starts_with_insensitive("dialect ") &&
          (error.contains("not found") || error.contains("unknown")));
}

} // namespace mlir::tad
