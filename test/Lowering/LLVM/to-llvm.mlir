// The output needs nothing of this project's to run.
// RUN: tensor-opt %s --tad-to-llvm="opt-level=0" | mlir-runner -e=strided | FileCheck %s --check-prefix=STRIDED
// RUN: tensor-opt %s --tad-to-llvm="opt-level=0" | not --crash mlir-runner -e=asserts | FileCheck %s --check-prefix=ASSERTS

// RUN: tensor-opt %s --tad-to-llvm="threads=3" | FileCheck %s
// RUN: tensor-opt %s --tad-to-llvm | not grep omp.parallel

// STRIDED: 6.0{{0*}}e+00
func.func @strided() -> f32 {
  %c1 = arith.constant 1 : index
  %all = arith.constant dense<[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]> : tensor<2x3xf32>
  %corners = call @corners(%all) : (tensor<2x3xf32>) -> tensor<2x2xf32>
  %last = tensor.extract %corners[%c1, %c1] : tensor<2x2xf32>
  return %last : f32
}

func.func @corners(%all: tensor<2x3xf32>) -> tensor<2x2xf32> {
  %corners = tensor.extract_slice %all[0, 0][2, 2][1, 2] : tensor<2x3xf32> to tensor<2x2xf32>
  return %corners : tensor<2x2xf32>
}

// RUN: not tensor-run %s --function=asserts 2>&1 | FileCheck %s --check-prefix=ASSERTS
func.func @asserts() -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %c9 = arith.constant 9 : index
  scf.for %i = %c0 to %c9 step %c1 {
    %isFirst = arith.cmpi eq, %i, %c0 : index
    // ASSERTS: to-llvm.mlir:[[#@LINE+1]]:5: warning: shown once
    cf.assert %isFirst, "shown once" {tad.warning}
    %isEarly = arith.cmpi slt, %i, %c5 : index
    // ASSERTS-NEXT: to-llvm.mlir:[[#@LINE+1]]:5: error: the end
    cf.assert %isEarly, "the end"
  }
  %zero = arith.constant 0.0 : f32
  return %zero : f32
}

// RUN: tensor-run %s --function=parallel --input=1000 --threads=3 | grep -x 499500
// CHECK-LABEL: llvm.func @parallel
// CHECK: omp.parallel num_threads
func.func @parallel(%n: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %buffer = memref.alloc(%n) : memref<?xindex>
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
    %isSmall = arith.cmpi slt, %i, %n : index
    cf.assert %isSmall, "a warning cannot fail" {tad.warning}
    scf.for %j = %c0 to %n step %c1 {
      memref.store %i, %buffer[%i] : memref<?xindex>
    }
  }
  %sum = scf.for %i = %c0 to %n step %c1 iter_args(%partial = %c0) -> index {
    %term = memref.load %buffer[%i] : memref<?xindex>
    %next = arith.addi %partial, %term : index
    scf.yield %next : index
  }
  memref.dealloc %buffer : memref<?xindex>
  return %sum : index
}

// An error could not leave an OpenMP region.
// RUN: not tensor-run %s --function=fallible --input=1000 --threads=3 2>&1 | grep "error: too large"
// CHECK-LABEL: llvm.func @fallible
// CHECK-NOT: omp.parallel
func.func @fallible(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
    func.call @limit(%i) : (index) -> ()
  }
  return
}

func.func @limit(%i: index) {
  %c900 = arith.constant 900 : index
  %isSmall = arith.cmpi slt, %i, %c900 : index
  cf.assert %isSmall, "too large"
  return
}

// RUN: tensor-run %s --function=others --input=3 --input=4 | FileCheck %s --check-prefix=OTHERS
// OTHERS:      5.0
// OTHERS-NEXT: 16.0
func.func @others(%x: f32, %y: f32) -> (f32, f32) {
  %z = complex.create %x, %y : complex<f32>
  %length = complex.abs %z : complex<f32>
  %lanes = vector.broadcast %y : f32 to vector<2x2xf32>
  %powers = math.exp2 %lanes : vector<2x2xf32>
  %most = vector.multi_reduction <maximumf>, %powers, %x [0, 1] : vector<2x2xf32> to f32
  return %length, %most : f32, f32
}
