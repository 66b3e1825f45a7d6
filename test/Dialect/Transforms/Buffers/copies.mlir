// A copy does not resize its target.
// RUN: tensor-run %s --function=copy --input=2xf64=1 --input=2xf64=2 | FileCheck %s
// RUN: not tensor-run %s --function=copy --input=3xf64=1 --input=2xf64=2 2>&1 | FileCheck %s --check-prefix=UNEQUAL
// RUN: not tensor-run %s --function=materialize --input=2xf64=1 --input=3xf64=2 2>&1 | FileCheck %s --check-prefix=UNEQUAL

// CHECK: [1. 1.]
// UNEQUAL: the source and the target of a copy differ in size

func.func @copy(%a: memref<?xf64>, %b: memref<?xf64>) {
  memref.copy %a, %b : memref<?xf64> to memref<?xf64>
  return
}

func.func @materialize(%a: tensor<?xf64>, %b: memref<?xf64>) {
  bufferization.materialize_in_destination %a in writable %b : (tensor<?xf64>, memref<?xf64>) -> ()
  return
}
