// A `dense_resource` of one element crashes the lowering, and one of booleans is refused.
//
// Workaround: inlineUnsupportedResources
// Tested by: Lowering/ToLinalg/resources.mlir

// RUN: split-file %s %t
// RUN: mlir-opt %t/single.mlir -o %t/parsed
// RUN: not --crash mlir-opt %t/single.mlir --finalize-memref-to-llvm
// RUN: mlir-opt %t/booleans.mlir --finalize-memref-to-llvm | not mlir-translate --mlir-to-llvmir 2>&1 | FileCheck %s

//--- single.mlir
memref.global constant @weight : memref<f64> = dense_resource<one>
{-# dialect_resources: {builtin: {one: "0x080000000000000000000440"}} #-}

//--- booleans.mlir
// CHECK: error: no known conversion for innermost element type
memref.global constant @flags : memref<2xi1> = dense_resource<flags>
{-# dialect_resources: {builtin: {flags: "0x010000000001"}} #-}
