// What IREE needs: results that are indexed by loops, no sum into a slice, no dynamic sizes in an
// scf.for, and no scf.execute_region that gives tensors.

// RUN: tensor-opt %s --tad-derive='function=windows mode=vjp' --tad-derive='function=strided mode=vjp wrt=0' \
// RUN:     --tad-derive='function=checkpoint mode=vjp' --tad-to-linalg --mlir-print-local-scope -o %t.mlir
// RUN: FileCheck %s --input-file=%t.mlir --implicit-check-not=execute_region
// RUN: mlir-opt %t.mlir --canonicalize --cse --sccp | FileCheck %s --check-prefix=KEPT
// RUN: rm -rf %t && mkdir %t && cd %t && %python -m harness.lowering.writes

// CHECK-LABEL: func @into_slice(
// CHECK: %[[SLICE:.*]] = tensor.extract_slice
// CHECK: %[[ZEROS:.*]] = linalg.fill
// CHECK: %[[SUM:.*]] = linalg.matmul {{.*}} outs(%[[ZEROS]] :
// CHECK: linalg.generic {{.*}} ins(%[[SLICE]], %[[SUM]] :
func.func @into_slice(%a: tensor<2x2xf64>, %c: tensor<4x4xf64>) -> tensor<2x2xf64> {
  %slice = tensor.extract_slice %c[1, 1] [2, 2] [1, 1] : tensor<4x4xf64> to tensor<2x2xf64>
  %y = linalg.matmul ins(%a, %a : tensor<2x2xf64>, tensor<2x2xf64>) outs(%slice : tensor<2x2xf64>) -> tensor<2x2xf64>
  return %y : tensor<2x2xf64>
}

// CHECK-LABEL: func @dynamic_loop(
// CHECK-NOT: scf.for
// CHECK: scf.while
func.func @dynamic_loop(%x: tensor<?xf64>, %n: index) -> tensor<?xf64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %y = scf.for %i = %c0 to %n step %c1 iter_args(%v = %x) -> tensor<?xf64> {
    %next = math.sin %v : tensor<?xf64>
    scf.yield %next : tensor<?xf64>
  }
  return %y : tensor<?xf64>
}

// CHECK-LABEL: func @dynamic_loop_in_branch(
// CHECK-NOT: scf.while
// CHECK: scf.for
func.func @dynamic_loop_in_branch(%x: tensor<?xf64>, %n: index, %runs: i1) -> tensor<?xf64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.if %runs -> tensor<?xf64> {
    %y = scf.for %i = %c0 to %n step %c1 iter_args(%v = %x) -> tensor<?xf64> {
      %next = math.sin %v : tensor<?xf64>
      scf.yield %next : tensor<?xf64>
    }
    scf.yield %y : tensor<?xf64>
  } else {
    scf.yield %x : tensor<?xf64>
  }
  return %r : tensor<?xf64>
}

// CHECK-LABEL: func @padding_value(
// CHECK: %[[THREE:.*]] = arith.constant 3 : i64
// CHECK: %[[VALUE:.*]] = arith.sitofp %[[THREE]]
// CHECK: linalg.fill ins(%[[VALUE]] : f64) outs(%{{.*}} : tensor<?xf64>)
func.func @padding_value(%n: index) -> tensor<?xf64> {
  %three = arith.constant dense<3> : tensor<i64>
  %empty = tensor.empty() : tensor<f64>
  %boxed = linalg.map { arith.sitofp } ins(%three : tensor<i64>) outs(%empty : tensor<f64>)
  %value = tensor.extract %boxed[] : tensor<f64>
  %y = tensor.splat %value[%n] : tensor<?xf64>
  return %y : tensor<?xf64>
}

// CHECK-LABEL: func @store_in_loop(
// CHECK: scf.for %[[I:[^ ]*]] = {{.*}} iter_args(%[[T:.*]] = %arg0)
// CHECK-NEXT: %[[OLD:.*]] = tensor.extract_slice %[[T]][%[[I]]] [1] [1]
// CHECK-NEXT: %[[NEW:.*]] = linalg.fill ins(%arg1 : f64) outs(%[[OLD]] :
// CHECK-NEXT: tensor.insert_slice %[[NEW]] into %[[T]][%[[I]]] [1] [1]
func.func @store_in_loop(%t: tensor<8xf64>, %x: f64, %n: index, %step: index) -> tensor<8xf64> {
  %y = scf.for %i = %step to %n step %step iter_args(%old = %t) -> tensor<8xf64> {
    %new = tensor.insert %x into %old[%i] : tensor<8xf64>
    scf.yield %new : tensor<8xf64>
  }
  return %y : tensor<8xf64>
}

// CHECK-LABEL: func @one_in_each_row(
// CHECK-NOT: scf.
// CHECK: arith.cmpi eq
// CHECK-NOT: scf.
// CHECK: return
func.func @one_in_each_row(%v: tensor<?xf64>, %x: tensor<?x10xf64>, %ids: tensor<?xindex>) -> tensor<?x10xf64> {
  %y = tad.scatter_add %v into %x[%ids] coordinates [0, -1] index_dims [0]
      : (tensor<?xf64>, tensor<?x10xf64>, tensor<?xindex>) -> tensor<?x10xf64>
  return %y : tensor<?x10xf64>
}

// Two of a window's three offsets can reach an element.
// CHECK-LABEL: func @windows_vjp(
// CHECK: linalg.generic {{.*}} affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel", "reduction"]}
// CHECK-SAME: ins(%{{.*}} : tensor<2xf64>) outs(%{{.*}} : tensor<1x9x2xf64>)
func.func @windows(%x: tensor<1x9x2xf64>) -> tensor<1x4x2xf64> {
  %zeros = arith.constant dense<0.0> : tensor<1x4x2xf64>
  %window = tensor.empty() : tensor<3xf64>
  %y = linalg.pooling_nwc_sum {strides = dense<2> : tensor<1xi64>} ins(%x, %window : tensor<1x9x2xf64>, tensor<3xf64>)
      outs(%zeros : tensor<1x4x2xf64>) -> tensor<1x4x2xf64>
  return %y : tensor<1x4x2xf64>
}

// The even and the odd positions each start from zero, and nothing is added to them.
// CHECK-LABEL: func @strided_vjp(
// CHECK: linalg.conv_1d_nwc_wcf {strides
// CHECK: %[[EVEN:.*]] = linalg.conv_1d_nwc_wcf
// CHECK-NEXT: tensor.insert_slice %[[EVEN]]
// CHECK: linalg.transpose
// CHECK: %[[ZEROS:.*]] = linalg.fill
// CHECK-NEXT: %[[ODD:.*]] = linalg.conv_1d_nwc_wcf {{.*}} outs(%[[ZEROS]] :
// CHECK-NEXT: tensor.insert_slice %[[ODD]]
func.func @strided(%x: tensor<2x10x3xf64>, %w: tensor<3x3x4xf64>) -> tensor<2x4x4xf64> {
  %zeros = arith.constant dense<0.0> : tensor<2x4x4xf64>
  %y = linalg.conv_1d_nwc_wcf {strides = dense<2> : tensor<1xi64>} ins(%x, %w : tensor<2x10x3xf64>, tensor<3x3x4xf64>)
      outs(%zeros : tensor<2x4x4xf64>) -> tensor<2x4x4xf64>
  return %y : tensor<2x4x4xf64>
}

// CHECK-LABEL: func @checkpoint_vjp(
// CHECK-COUNT-2: scf.if

// Stock passes do not merge the second exponential with the first.
// KEPT-LABEL: func @checkpoint_vjp(
// KEPT-COUNT-2: math.exp
func.func @checkpoint(%x: tensor<?xf64>) -> tensor<?xf64> {
  %y = tad.checkpoint -> tensor<?xf64> {
    %power = math.exp %x : tensor<?xf64>
    %sine = math.sin %power : tensor<?xf64>
    tad.yield %sine : tensor<?xf64>
  }
  %z = math.tanh %y : tensor<?xf64>
  return %z : tensor<?xf64>
}
