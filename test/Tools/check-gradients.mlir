// The demo's model, with and without a derivative to run.
// DEFINE: %{demo} = tensor-run %examples/regression.mlir --check-gradients --input=[0.5,-0.3] \
// DEFINE:   --input=0.1 --input=[[1,2],[3,-1],[0,1],[-2,0.5]] --input=[1,0,1,-1]
// RUN: %{demo} --derive="mode=value_and_grad wrt=0,1" | FileCheck %s --check-prefix=DEMO
// RUN: %{demo} | grep "@main: 15 of 15 entries checked, 15 agree"
// DEMO: entry  reverse mode  central difference  error  verdict
// DEMO: gradient of @main: 3 of 3 entries checked, 3 agree

// The function that runs is the last derivative, and the one checked is its source.
// RUN: tensor-run %s --function=cube --derive= --derive= --input=2 --check-gradients \
// RUN:   | FileCheck %s --check-prefix=SECOND
// SECOND: 12.0
// SECOND: gradient of @cube_grad: 1 of 1 entries checked, 1 agree
// RUN: tensor-run %s --function=cube --input=0 --check-gradients | grep "1 agree"
func.func @cube(%x: f64) -> f64 {
  %square = arith.mulf %x, %x : f64
  %cube = arith.mulf %square, %x : f64
  return %cube : f64
}

// A large argument is sampled, and a donated one is not used up.
// RUN: tensor-run %s --function=single --input=5000xf32=0.7 --check-gradients --output= --output= \
// RUN:   | grep "128 of 5000 entries checked, 128 agree"
func.func @single(%x: tensor<?xf32> {tad.donated}) -> (tensor<?xf32>, tensor<?xi1>) {
  %y = math.sin %x : tensor<?xf32>
  %isLess = arith.cmpf olt, %x, %y : tensor<?xf32>
  return %y, %isLess : tensor<?xf32>, tensor<?xi1>
}

// `detach` hides 2% of the slope from reverse mode.
// RUN: rm -f %t.npy
// RUN: not tensor-run %s --function=wrong --input=1.5 --check-gradients --output=@%t.npy 2>&1 \
// RUN:   | FileCheck %s --check-prefix=WRONG
// RUN: not ls %t.npy
// WRONG: arg0 1 1.0{{.*}} MISMATCH
// WRONG: error: the gradient of @wrong does not match central differences
func.func @wrong(%x: f32) -> f32 {
  %share = arith.constant 0.02 : f32
  %constant = tad.detach %x : f32
  %y = math.fma %share, %constant, %x : f32
  return %y : f32
}

// RUN: tensor-run %s --function=relu --input=[-1,0,1e-6] --check-gradients | grep "2 agree, 1 at a kink"
func.func @relu(%x: tensor<3xf64>) -> tensor<3xf64> {
  %zero = arith.constant dense<0.0> : tensor<3xf64>
  %isPositive = arith.cmpf ogt, %x, %zero : tensor<3xf64>
  %y = arith.select %isPositive, %x, %zero : tensor<3xi1>, tensor<3xf64>
  return %y : tensor<3xf64>
}

// RUN: tensor-run %s --function=log --input=1e-12 --check-gradients | grep "1 agree"
// RUN: not tensor-run %s --function=log --input=-1 --check-gradients 2>&1 | grep "is not finite"
func.func @log(%x: f64) -> f64 {
  %y = math.log %x : f64
  return %y : f64
}

// A result that is too large for its slope needs longer steps, or confirms nothing.
// DEFINE: %{offset} = tensor-run %s --function=offset --derive=wrt=0 --check-gradients --input=1
// RUN: %{offset} --input=1e10 --input=0 | grep "1 agree"
// RUN: not %{offset} --input=1e10 --input=0.5 | grep "1 differ"
// RUN: not %{offset} --input=1e20 --input=0.5 2>&1 | FileCheck %s --check-prefix=UNCLEAR
// RUN: not %{offset} --input=1e20 --input=-1 2>&1 | FileCheck %s --check-prefix=UNCLEAR
// UNCLEAR: 0 agree, 1 unclear
// UNCLEAR: its gradient cannot be checked
func.func @offset(%x: f64, %offset: f64, %hidden: f64) -> f64 {
  %constant = tad.detach %x : f64
  %y = math.fma %hidden, %constant, %x : f64
  %z = arith.addf %y, %offset : f64
  return %z : f64
}

// RUN: not tensor-run %s --function=jump --input=2 --check-gradients 2>&1 \
// RUN:   | FileCheck %s --check-prefix=UNCLEAR
func.func @jump(%x: f32) -> f32 {
  %y = math.floor %x : f32
  return %y : f32
}

// A step that is lost in 1 + x does not confirm a gradient of zero.
// RUN: not tensor-run %s --function=absorbed --input=1e-12 --check-gradients | grep "1 differ"
func.func @absorbed(%x: f64) -> f64 {
  %one = arith.constant 1.0 : f64
  %constant = tad.detach %x : f64
  %sum = arith.addf %one, %constant : f64
  %y = math.log %sum : f64
  return %y : f64
}

// The rules are right, but f32 loses most of a gradient near zero, and all of one that overflows.
// DEFINE: %{ratio} = tensor-run %s --function=ratio --check-gradients
// RUN: %{ratio} --input=7 | grep "1 off by rounding"
// RUN: not %{ratio} --input=100 --strong-zeros=off | grep "1 differ"
func.func @ratio(%x: f32) -> f32 {
  %one = arith.constant 1.0 : f32
  %exp = math.exp %x : f32
  %square = arith.mulf %exp, %exp : f32
  %sum = arith.addf %square, %one : f32
  %y = arith.divf %square, %sum : f32
  return %y : f32
}
