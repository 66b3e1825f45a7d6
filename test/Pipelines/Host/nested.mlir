// Functions in nested modules: how they are named, and where their derivatives go.

// RUN: tensor-opt %s --tad-derive="function=@outer::@f" --tad-derive='function=@outer::@"in ner"::@f mode=jvp' \
// RUN:   --tad-derive="function=@outer::@f_grad name=curvature" --tad-derive="function=f" --tad-to-linalg \
// RUN:   | FileCheck %s --implicit-check-not=tad. --implicit-check-not=tosa.

// DEFINE: %{run} = tensor-run %s --input=3
// RUN: %{run} --function=@outer::@f > %t
// RUN: %{run} --function=@outer::@f --derive=mode=grad --derive=mode=grad --check-gradients | head -n 1 >> %t
// RUN: %{run} --derive='function=@outer::@"in ner"::@f' >> %t
// RUN: %{run} --derive=function=@top::@outer::@f >> %t
// RUN: %{run} --derive=function=@top::@f >> %t
// RUN: %{run} --derive=function=outer::g >> %t
// RUN: %{run} --derive=function=@outer::@g >> %t
// RUN: %{run} --function=slope >> %t
// RUN: %{run} --derive=mode=grad >> %t
// RUN: FileCheck %s --check-prefix=VALUE --match-full-lines --input-file=%t
// VALUE:      27.0
// VALUE-NEXT: 18.0
// VALUE-NEXT: 2.0
// VALUE-NEXT: 27.0
// VALUE-NEXT: 1.0
// VALUE-NEXT: -1.0
// VALUE-NEXT: 6.0
// VALUE-NEXT: 6.0
// VALUE-NEXT: 1.0

// RUN: not tensor-opt %s --tad-derive="function=g" 2> %t
// RUN: not tensor-opt %s --tad-derive="function=@outer::@h" 2>> %t
// RUN: not tensor-opt %s --tad-derive="function=@outer::@f name=g" 2>> %t
// RUN: FileCheck %s --check-prefix=ERROR --input-file=%t
// ERROR: @g may mean several functions; the module has @outer::@g, @other::@g
// ERROR: there is no function @outer::@h; the module has @f, @outer::g, @outer::@g, @outer::@f, @outer::@in ner::@f,
// ERROR: @g exists already

// The only public function, in a module without a name.
// RUN: echo 'module { module { func.func @id(%%x: f32) -> f32 { return %%x : f32 } } }' \
// RUN:   | tensor-run - --derive=mode=grad --input=5 | FileCheck %s --check-prefix=ONE
// ONE: 1.0

module @top {
  func.func @f(%x: f64) -> f64 {
    return %x : f64
  }
  func.func private @"outer::g"(%x: f64) -> f64 {
    %y = arith.negf %x : f64
    return %y : f64
  }

  // CHECK: module @outer {
  module @outer {
    func.func private @g(%x: f64) -> f64 {
      %y = arith.mulf %x, %x : f64
      return %y : f64
    }
    func.func @f(%x: f64) -> f64 {
      %square = call @g(%x) : (f64) -> f64
      %y = arith.mulf %square, %x : f64
      return %y : f64
    }
    // CHECK: module @"in ner" {
    // CHECK:   func.func @f_jvp(
    module @"in ner" {
      func.func @f(%x: f64) -> f64 {
        %y = arith.addf %x, %x : f64
        return %y : f64
      }
    }
    // CHECK: func.func @slope(
    func.func @slope(%x: f64) -> f64 {
      %w = tad.watch %x level 1 : f64
      %y = call @g(%w) : (f64) -> f64
      %g = tad.backward %y wrt %w level 1 : f64 -> f64
      return %g : f64
    }
    // CHECK: func.func @f_grad(
    // CHECK: func.func @curvature(
  }

  // CHECK: module @other {
  module @other {
    func.func @g(%x: tensor<f32>) -> tensor<f32> {
      %y = tosa.tanh %x : (tensor<f32>) -> tensor<f32>
      return %y : tensor<f32>
    }
  }
  // CHECK: {{^}}  func.func @f_grad(
}
