// Fast-math flags change no derivative.
// RUN: %expect %s
// RUN: tensor-opt %s --tad-derive="function=largest mode=grad" | FileCheck %s
// RUN: tensor-opt %s --tad-to-llvm | FileCheck %s --check-prefix=BACKEND

// The user's function keeps its flags.
// CHECK-LABEL: @largest(
// CHECK:       fastmath<fast>
// CHECK-LABEL: @largest_grad(
// CHECK-NOT:   fastmath
// CHECK:       return
// BACKEND-NOT: fastmath<fast>

// The derivative finds the winner by computing each term again.
// EXPECT: grad:wrt=0 (linspace(0.1, 1.3, 37), linspace(0.7, 1.9, 37)) == eye(37)[36] * 2.6
// EXPECT: grad:wrt=0 (linspace(2.3, 0.1, 37), linspace(1.1, 1.9, 37)) == eye(37)[0] * 4.6
// EXPECT: grad:wrt=0 (linspace(1.7, 0.1, 37), linspace(0.3, 1.9, 37)) == eye(37)[0] * 3.4
func.func @largest(%x: tensor<37xf64>, %w: tensor<37xf64>) -> tensor<f64> {
  %lowest = arith.constant dense<-1.0e30> : tensor<f64>
  %y = linalg.reduce ins(%x : tensor<37xf64>) outs(%lowest : tensor<f64>) dimensions = [0]
  (%a: f64, %best: f64) {
    %i = linalg.index 0 : index
    %c = tensor.extract %w[%i] : tensor<37xf64>
    %tenth = arith.constant 0.1 : f64
    %p = arith.mulf %a, %c fastmath<fast> : f64
    %q = arith.mulf %p, %a fastmath<fast> : f64
    %s = arith.addf %q, %tenth fastmath<fast> : f64
    %term = arith.divf %s, %c fastmath<fast> : f64
    %next = arith.maximumf %term, %best fastmath<fast> : f64
    linalg.yield %next : f64
  }
  return %y : tensor<f64>
}

// Every value is finite, as the flags say, and the slope is not.
// EXPECT: jvp (0.0, 1.0) == 0, inf
func.func @steep(%x: f64) -> f64 {
  %root = math.sqrt %x fastmath<fast> : f64
  %y = arith.addf %root, %root fastmath<fast> : f64
  return %y : f64
}
