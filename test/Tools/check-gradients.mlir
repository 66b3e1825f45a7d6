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

// A total loss is no rounding: in f16, the square of 1 + exp(9.5) overflows.
// RUN: not tensor-run %s --function=sigmoid --input=[-9.5,-9.5] --check-gradients | grep "2 differ"
// RUN: not tensor-run %s --function=sigmoid --input=[-9.5,-5] --check-gradients | grep "1 differ"
func.func @sigmoid(%x: tensor<2xf16>) -> tensor<2xf16> {
  %one = arith.constant dense<1.0> : tensor<2xf16>
  %negated = arith.negf %x : tensor<2xf16>
  %exp = math.exp %negated : tensor<2xf16>
  %sum = arith.addf %exp, %one : tensor<2xf16>
  %y = arith.divf %one, %sum : tensor<2xf16>
  return %y : tensor<2xf16>
}

// The truncation error of a long step must not excuse a rule that is a little too steep.
// DEFINE: %{steep} = tensor-run %s --function=steep --derive=wrt=0 --check-gradients
// RUN: %{steep} --input=1 --input=0 | grep "1 agree"
// RUN: not %{steep} --input=1 --input=1e-4 | grep "1 differ"
// RUN: not %{steep} --input=1 --input=6.5e-3 | grep "1 differ"
// RUN: not %{steep} --input=10 --input=1.02e-2 | grep "1 differ"
func.func @steep(%x: f64, %excess: f64) -> f64 {
  %exp = math.exp %x : f64
  %constant = tad.detach %exp : f64
  %zero = arith.subf %exp, %constant : f64
  %y = math.fma %excess, %zero, %exp : f64
  return %y : f64
}

// Rounding inside the function raises no alarm.
// RUN: tensor-run %s --function=cancelled --derive=wrt=0 --check-gradients --input=1e8 \
// RUN:   --input=0 | grep "1 agree"
// RUN: tensor-run %s --function=cancelled --derive=wrt=0 --check-gradients --input=0.3 \
// RUN:   --input=1e8 | grep "1 agree"
// RUN: tensor-run %s --function=cancelled --derive=wrt=0 --check-gradients --input=1e-6 \
// RUN:   --input=1e7 | grep "1 agree"
func.func @cancelled(%x: f64, %offset: f64) -> f64 {
  %sum = arith.addf %x, %offset : f64
  %back = arith.subf %sum, %offset : f64
  %y = arith.addf %back, %x : f64
  return %y : f64
}

// Long steps over a sawtooth settle on its mean slope, which refutes nothing.
// RUN: tensor-run %s --function=sawtooth --check-gradients --input=[1.875,0.5,1.75,0.3] \
// RUN:   --input=[0.125,0.25,0.875,0.5] | grep "2 agree, 6 unclear"
func.func @sawtooth(%x: tensor<4xf64>, %y: tensor<4xf64>) -> tensor<4xf64> {
  %rest = arith.remf %x, %y : tensor<4xf64>
  return %rest : tensor<4xf64>
}

// Two ties nearly cancel, so the gradient at them lies outside both slopes. A rule that is also
// wrong beside them is found.
// DEFINE: %{ties} = tensor-run %s --function=ties --check-gradients --input=[0,0,0]
// RUN: %{ties} --input=1 --derive=wrt=0 | grep "2 agree, 1 unclear"
// RUN: not %{ties} --input=2 --derive=wrt=0 | grep "2 agree, 1 differ"
func.func @ties(%x: tensor<3xf64>, %share: f64) -> f64 {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f64
  %first = tensor.extract %x[%c0] : tensor<3xf64>
  %isPositive = arith.cmpf ogt, %first, %zero : f64
  %isNotNegative = arith.cmpf oge, %first, %zero : f64
  %open = arith.select %isPositive, %first, %zero : f64
  %closed = arith.select %isNotNegative, %first, %zero : f64
  %weight = arith.constant -0.9 : f64
  %y = math.fma %weight, %closed, %open : f64
  %constant = tad.detach %y : f64
  %zeroed = arith.subf %y, %constant : f64
  %z = math.fma %share, %zeroed, %constant : f64
  return %z : f64
}
