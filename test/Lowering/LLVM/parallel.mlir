// RUN: %expect %s
// RUN: tensor-run %s --threads=3 --function=reductions --input=4 --input=-inf | FileCheck %s
// RUN: tensor-run %s --threads=3 --function=repeated --input=2000000 | grep -x 2000000
// RUN: tensor-run %s --threads=3 --function=sum --input=1000 | grep -x 499500
// RUN: tensor-opt %s --tad-to-llvm=threads=3 | FileCheck %s --check-prefix=THREADS

// CHECK:      -inf
// CHECK-NEXT: 3.0
// CHECK-NEXT: 24
// CHECK-NEXT: {{true|True}}
// CHECK-NEXT: -inf
// EXPECT: (4, -inf) == -inf, 3, 24, 1, -inf
// EXPECT: (0, 5.0) == 5, 5, 0, 0, 5
func.func @reductions(%n: index, %x: f64) -> (f64, f64, index, i1, f64) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %false = arith.constant false
  %selected = scf.parallel (%i) = (%c0) to (%n) step (%c1) init(%x) -> f64 {
    scf.reduce(%x : f64) {
    ^bb0(%a: f64, %b: f64):
      %isLarger = arith.cmpf ogt, %a, %b : f64
      %larger = arith.select %isLarger, %a, %b : f64
      scf.reduce.return %larger : f64
    }
  }
  %r:4 = scf.parallel (%i, %j) = (%c0, %c0) to (%n, %n) step (%c1, %c1) init(%x, %c0, %false, %x) -> (f64, index, i1, f64) {
    %integer = arith.index_cast %i : index to i64
    %float = arith.sitofp %integer : i64 to f64
    %isDiagonal = arith.cmpi eq, %i, %j : index
    scf.reduce(%float, %j, %isDiagonal, %x : f64, index, i1, f64) {
    ^bb0(%a: f64, %b: f64):
      %larger = arith.maximumf %a, %b : f64
      scf.reduce.return %larger : f64
    }, {
    ^bb0(%a: index, %b: index):
      %sum = arith.addi %b, %a : index
      scf.reduce.return %sum : index
    }, {
    ^bb0(%a: i1, %b: i1):
      %either = arith.ori %a, %b : i1
      scf.reduce.return %either : i1
    }, {
    ^bb0(%a: f64, %b: f64):
      scf.reduce.return %b : f64
    }
  }
  return %selected, %r#0, %r#1, %r#2, %r#3 : f64, f64, index, i1, f64
}

// A reduction in a loop must not use up the stack.
func.func @repeated(%n: index) -> i64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %count = scf.for %k = %c0 to %n step %c1 iter_args(%before = %zero) -> i64 {
    %after = scf.parallel (%i) = (%c0) to (%n) step (%n) init(%before) -> i64 {
      scf.reduce(%one : i64) {
      ^bb0(%a: i64, %b: i64):
        %sum = arith.addi %a, %b : i64
        scf.reduce.return %sum : i64
      }
    }
    scf.yield %after : i64
  }
  return %count : i64
}

// THREADS-NOT:   omp.parallel
// THREADS-LABEL: llvm.func @sum
// THREADS:       omp.wsloop reduction
func.func @sum(%n: index) -> i64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i64
  %total = scf.parallel (%i) = (%c0) to (%n) step (%c1) init(%zero) -> i64 {
    %term = arith.index_cast %i : index to i64
    scf.reduce(%term : i64) {
    ^bb0(%a: i64, %b: i64):
      %sum = arith.addi %a, %b : i64
      scf.reduce.return %sum : i64
    }
  }
  return %total : i64
}
