// An error shows its notes, and leaves the output as it was.
// RUN: rm -rf %t && mkdir %t && cd %t && echo kept > out.mlir
// RUN: not tensor-opt %s -o out.mlir 2>&1 | FileCheck %s
// RUN: grep -x kept out.mlir
// RUN: ls -A | count 1
// CHECK: error: redefinition of SSA value
// CHECK: note: previously defined here

// A link is followed, and a full disk is an error.
// RUN: ln -s out.mlir link.mlir && echo "module {}" > empty.mlir
// RUN: tensor-opt empty.mlir -o link.mlir && grep module out.mlir
// RUN: not tensor-opt empty.mlir -o /dev/full 2>&1 | FileCheck %s --check-prefix=FULL
// FULL: tensor-opt: error: cannot write '/dev/full': No space left on device

// What LLVM takes for fatal is an error like any other.
// RUN: not tensor-opt empty.mlir --pass-pipeline='builtin.module(func.func(tad-to-llvm))' 2>&1 \
// RUN:   | grep "^tensor-opt: error: .*did you intend to nest"

// RUN: tensor-opt --show-dialects | grep tad
// RUN: tensor-opt --version | grep 'TensorAD [0-9]' && tensor-run --version | grep 'TensorAD [0-9]'

func.func @main(%x: f64) {
  %x = arith.constant 1.0 : f64
  return
}
