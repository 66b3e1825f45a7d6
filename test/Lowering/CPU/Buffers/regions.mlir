// How tensors enter and leave loops and branches.

// RUN: tensor-opt %s --tad-cpu-bufferize="triple=x86_64-linux-gnu cpu=haswell" \
// RUN:   | FileCheck %s --implicit-check-not='call @tad.kernel' --implicit-check-not='call @free' \
// RUN:       --implicit-check-not='call @aligned_alloc' --implicit-check-not=llvm.alloca

#id = affine_map<(i) -> (i)>
!vector = tensor<64xf32>

// A tape is written in place, so the loop carries nothing.
// CHECK-LABEL: func.func @tape
//       CHECK:   llvm.call @aligned_alloc
//       CHECK:   scf.for {{[^(]*}} {
//       CHECK:     llvm.store
func.func @tape(%value: f32, %from: index, %to: index, %step: index) -> !vector {
  %empty = tensor.empty() : !vector
  %y = scf.for %i = %from to %to step %step iter_args(%tape = %empty) -> !vector {
    %next = tensor.insert %value into %tape[%i] : !vector
    scf.yield %next : !vector
  }
  return %y : !vector
}

// Of two operands that die, the result takes the carried one, which so comes back in place.
// CHECK-LABEL: func.func @state
//       CHECK:   %[[ARENA:.*]] = llvm.alloca
//       CHECK:   scf.for {{[^(]*}} {
//       CHECK:     call @tad.kernel.copy{{.*}}, %[[ARENA]])
//       CHECK:     call @tad.kernel.map
func.func @state(%start: !vector {tad.donated}, %x: !vector, %value: f32, %from: index, %to: index,
                 %step: index) -> !vector {
  %empty = tensor.empty() : !vector
  %y = scf.for %i = %from to %to step %step iter_args(%state = %start) -> !vector {
    %temporary = tensor.insert %value into %x[%i] : !vector
    %next = linalg.generic {indexing_maps = [#id, #id, #id], iterator_types = ["parallel"]}
        ins(%temporary, %state : !vector, !vector) outs(%empty : !vector) {
    ^bb0(%a: f32, %b: f32, %out: f32):
      %c = arith.mulf %a, %b : f32
      linalg.yield %c : f32
    } -> !vector
    scf.yield %next : !vector
  }
  return %y : !vector
}

// Tensors that change places are carried as pointers, and are not copied.
// CHECK-LABEL: func.func @swap
//       CHECK:   llvm.call @aligned_alloc
//       CHECK:   call @tad.kernel.copy
//       CHECK:   llvm.call @aligned_alloc
//       CHECK:   call @tad.kernel.copy
//       CHECK:   scf.for {{.*}} iter_args(%[[A:.*]] = %{{.*}}, %[[B:.*]] = %{{.*}}) -> (!llvm.ptr, !llvm.ptr)
//  CHECK-NEXT:     scf.yield %[[B]], %[[A]]
//       CHECK:   llvm.call @free
func.func @swap(%x: !vector, %y: !vector, %from: index, %to: index, %step: index) -> !vector {
  %last:2 = scf.for %i = %from to %to step %step iter_args(%a = %x, %b = %y) -> (!vector, !vector) {
    scf.yield %b, %a : !vector, !vector
  }
  return %last#0 : !vector
}

// A tensor of one element is carried as a scalar.
// CHECK-LABEL: func.func @single
//       CHECK:   scf.for {{.*}} -> (f32)
func.func @single(%x: tensor<f32>, %from: index, %to: index, %step: index) -> f32 {
  %y = scf.for %i = %from to %to step %step iter_args(%state = %x) -> tensor<f32> {
    %a = tensor.extract %state[] : tensor<f32>
    %b = arith.mulf %a, %a : f32
    %next = tensor.from_elements %b : tensor<f32>
    scf.yield %next : tensor<f32>
  }
  %last = tensor.extract %y[] : tensor<f32>
  return %last : f32
}

// A branch writes to a tensor that dies in it. Both branches then yield the same buffer.
// CHECK-LABEL: func.func @branch
//       CHECK:   scf.if %arg0 {
//       CHECK:     llvm.store
func.func @branch(%c: i1, %x: !vector {tad.donated}, %value: f32, %i: index) -> !vector {
  %y = scf.if %c -> !vector {
    %changed = tensor.insert %value into %x[%i] : !vector
    scf.yield %changed : !vector
  } else {
    scf.yield %x : !vector
  }
  return %y : !vector
}

// The region of a checkpoint is inlined.
// CHECK-LABEL: func.func @checkpoint
//   CHECK-NOT:   scf.execute_region
//       CHECK:   llvm.store
func.func @checkpoint(%x: !vector {tad.donated}, %value: f32, %i: index) -> !vector {
  %y = scf.execute_region -> !vector {
    %changed = tensor.insert %value into %x[%i] : !vector
    scf.yield %changed : !vector
  }
  return %y : !vector
}

// Common subexpressions of the addresses are merged.
// CHECK-LABEL: func.func @addresses
//       CHECK:   llvm.getelementptr
//   CHECK-NOT:   llvm.getelementptr
//       CHECK:   llvm.store
func.func @addresses(%x: !vector {tad.donated}, %i: index) -> !vector {
  %a = tensor.extract %x[%i] : !vector
  %b = arith.mulf %a, %a : f32
  %y = tensor.insert %b into %x[%i] : !vector
  return %y : !vector
}

// A small slice that outlives a branch is copied out first, so that the branch can write.
// CHECK-LABEL: func.func @branch_and_slice
//       CHECK:   llvm.call @aligned_alloc
//       CHECK:   call @tad.kernel.copy_8xf32
//       CHECK:   scf.if %arg0 {
//       CHECK:     llvm.store
func.func @branch_and_slice(%c: i1, %x: !vector {tad.donated}, %value: f32, %i: index) -> (!vector, tensor<8xf32>) {
  %old = tensor.extract_slice %x[4][8][1] : !vector to tensor<8xf32>
  %y = scf.if %c -> !vector {
    %changed = tensor.insert %value into %x[%i] : !vector
    scf.yield %changed : !vector
  } else {
    scf.yield %x : !vector
  }
  return %y, %old : !vector, tensor<8xf32>
}
