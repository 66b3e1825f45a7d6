// A program may free what any function of the C library has allocated.

// RUN: %expect %s
// RUN: tensor-opt %s --tad-keep-c-allocator | FileCheck %s

// CHECK: llvm.func @tensorad_kept_malloc
// CHECK: llvm.func @realloc
llvm.func @malloc(i64) -> !llvm.ptr
llvm.func @calloc(i64, i64) -> !llvm.ptr
llvm.func @realloc(!llvm.ptr, i64) -> !llvm.ptr
llvm.func @free(!llvm.ptr)

// The result is the runtime's to allocate.
// EXPECT: (5, 2) == [5, 5]
func.func @main(%x: i64, %n: index) -> tensor<?xi64> {
  %eight = arith.constant 8 : i64
  %many = arith.constant 4096 : i64
  %zeros = llvm.call @calloc(%eight, %eight) : (i64, i64) -> !llvm.ptr
  %small = llvm.call @malloc(%eight) : (i64) -> !llvm.ptr
  llvm.store volatile %x, %small : i64, !llvm.ptr
  %large = llvm.call @realloc(%small, %many) : (!llvm.ptr, i64) -> !llvm.ptr
  %kept = llvm.load volatile %large : !llvm.ptr -> i64
  %zero = llvm.load volatile %zeros : !llvm.ptr -> i64
  llvm.call @free(%zeros) : (!llvm.ptr) -> ()
  llvm.call @free(%large) : (!llvm.ptr) -> ()
  %sum = arith.addi %kept, %zero : i64
  %all = tensor.splat %sum[%n] : tensor<?xi64>
  return %all : tensor<?xi64>
}
