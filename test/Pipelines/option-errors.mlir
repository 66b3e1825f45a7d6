// Each mistake in the options of --tad-derive has its own message.

// RUN: rm -f %t

// RUN: not tensor-opt %s --tad-derive="mode=gradient" 2>> %t
// CHECK: 'mode' is one of grad, value_and_grad, jvp, vjp, jacobian, hessian, vmap, split, and got 'gradient'

// RUN: not tensor-opt %s --tad-derive="grad" 2>> %t
// CHECK: expected options such as 'mode=grad wrt=0', and got 'grad'

// RUN: not tensor-opt %s --tad-derive="argnums=0" 2>> %t
// CHECK: unknown option 'argnums'; there are function, mode, wrt, sparse, name and strong-zeros

// RUN: not tensor-opt %s --tad-derive="wrt=0 wrt=1" 2>> %t
// CHECK: 'wrt' is given twice

// RUN: not tensor-opt %s --tad-derive="wrt=-1" 2>> %t
// CHECK: 'wrt' takes positions of arguments, such as 0,2, and got '-1'

// RUN: not tensor-opt %s --tad-derive="function=" 2>> %t
// CHECK: 'function' needs a function's name

// RUN: not tensor-opt %s --tad-derive="strong-zeros=yes" 2>> %t
// CHECK: 'strong-zeros' is one of on, off, check, and got 'yes'

// RUN: not tensor-opt %s --tad-derive="mode=grad" 2>> %t
// CHECK: name a function, since there is no @main and no single public one; the module has @f, @vector, @count

// RUN: not tensor-opt %s --tad-derive="function=g" 2>> %t
// CHECK: .mlir:{{[1-9][0-9]*}}:1: error: there is no function @g; the module has @f, @vector, @count

// RUN: not tensor-opt %s --tad-derive="function=outside" 2>> %t
// CHECK: @outside is external: it has no body

// RUN: not tensor-opt %s --tad-derive="function=f wrt=3" 2>> %t
// CHECK: wrt=3 is out of range: @f has 3 arguments, counted from 0

// RUN: not tensor-opt %s --tad-derive="function=vector wrt=1" 2>> %t
// CHECK: @vector has 1 argument, counted from 0

// RUN: not tensor-opt %s --tad-derive="function=f wrt=1" 2>> %t
// CHECK: wrt=1 names an argument of type 'i32', and needs a float

// RUN: not tensor-opt %s --tad-derive="function=f wrt=0,0" 2>> %t
// CHECK: wrt names argument 0 twice

// RUN: not tensor-opt %s --tad-derive="function=f name=vector" 2>> %t
// CHECK: @vector exists already; choose another with name=

// RUN: not tensor-opt %s --tad-derive="function=f sparse=0" 2>> %t
// CHECK: sparse=0 names an argument of type 'f64', which has no rows

// RUN: not tensor-opt %s --tad-derive="function=f wrt=0 sparse=2" 2>> %t
// CHECK: sparse=2 names an argument that is not in wrt

// RUN: not tensor-opt %s --tad-derive="function=f mode=jvp sparse=2" 2>> %t
// CHECK: sparse=2 needs mode=grad, value_and_grad or vjp, or mode=split

// RUN: not tensor-opt %s --tad-derive="function=vector" 2>> %t
// CHECK: returns 'tensor<2xf64>'; use mode=vjp or mode=jacobian

// RUN: not tensor-opt %s --tad-derive="function=count mode=jvp" 2>> %t
// CHECK: mode=jvp needs a float result, and @count has none

// RUN: not tensor-opt /dev/null --tad-derive 2>> %t
// CHECK: :1:1: error: the module has no functions

// RUN: not tensor-opt %s --pass-pipeline='builtin.module(func.func(tad-derive))' 2>> %t
// CHECK: it adds a function, so it must run on a module
// RUN: echo "func.func @main() { return }" | not tensor-opt --no-implicit-module --tad-derive 2>> %t
// CHECK: it adds a function, so it must run on a module

// RUN: FileCheck %s --input-file=%t

func.func private @outside(f64) -> f64

func.func @f(%x: f64, %n: i32, %t: tensor<2xf64>) -> f64 {
  return %x : f64
}

func.func @vector(%x: tensor<2xf64>) -> tensor<2xf64> {
  return %x : tensor<2xf64>
}

func.func @count(%x: f64, %n: i32) -> i32 {
  return %n : i32
}
