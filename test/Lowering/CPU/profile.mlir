// RUN: tensor-opt %s --tad-cpu-profile | FileCheck %s --implicit-check-not='call @tensorad_profile'

// CHECK-LABEL: func.func @main
//       CHECK:   %[[START:.*]] = llvm.call @tensorad_profile_begin()
//  CHECK-NEXT:   call @tad.kernel.contract_8x8x8xf32.1
//  CHECK-NEXT:   %[[TEXT:.*]] = llvm.mlir.addressof @[[LABEL:.*]] :
//  CHECK-NEXT:   llvm.call @tensorad_profile_end(%[[TEXT]], %[[START]])
//  CHECK-NEXT:   call @other
func.func @main(%p: !llvm.ptr) {
  call @tad.kernel.contract_8x8x8xf32.1(%p) : (!llvm.ptr) -> () loc(fused["dir/model.mlir":9:1, "dir/model.mlir":3:1])
  call @other() : () -> ()
  return
}

// A kernel's time includes that of the kernels that it calls.
func.func private @tad.kernel.contract_8x8x8xf32.1(%p: !llvm.ptr) {
  call @tad.kernel.tile8x8.2(%p) : (!llvm.ptr) -> ()
  return
}

func.func private @tad.kernel.tile8x8.2(!llvm.ptr)
func.func private @other()

// CHECK: llvm.mlir.global private constant @[[LABEL]]("contract_8x8x8xf32\09model.mlir:3,9\00")
