// Prints the arrays of an .npy, .npz or safetensors file, without MLIR.

#include "tensorad/Arrays/ArrayFiles.h"
#include "tensorad/Arrays/Text.h"

namespace tad = mlir::tad;

int main(int argc, char **argv) {
  llvm::ExitOnError orExit("show: ");
  for (auto &[name, array] : orExit(tad::readArrays(argc > 1 ? argv[1] : "-")))
    llvm::outs() << array.getType().str() << ": " << tad::formatArray(array)
                 << "\n";
}
