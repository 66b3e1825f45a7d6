// The verifiers and parsers of the ops. Those of lookups are in invalid-rows.mlir.

// RUN: tensor-opt %s --split-input-file --verify-diagnostics

// expected-note @below {{prior use here}}
func.func @f(%x: f64, %t: f32) {
  // expected-error @below {{use of value '%t' expects different type}}
  %d = tad.make_dual %x, %t level 1 : f64
  return
}

// -----

func.func @f(%x: f64) {
  // expected-error @below {{expected ','}}
  %d = tad.make_dual %x level 1 : f64
  return
}

// -----

func.func @f(%x: tensor<?xf64>, %t: tensor<2xf64>) {
  // expected-error @below {{needs a primal and a tangent of type 'tensor<?xf64>'}}
  %d = "tad.make_dual"(%x, %t) {level = 1} : (tensor<?xf64>, tensor<2xf64>) -> tensor<?xf64>
  return
}

// -----

func.func @f(%x: i32) {
  // expected-error @below {{must be a float or a ranked tensor of floats}}
  %w = tad.watch %x level 1 : i32
  return
}

// -----

func.func @f(%x: tensor<*xf32>) {
  // expected-error @below {{must be a float or a ranked tensor of floats}}
  %w = tad.watch %x level 1 : tensor<*xf32>
  return
}

// -----

func.func @f(%x: f64) {
  // expected-error @below {{whose value is non-negative}}
  %w = tad.watch %x level -1 : f64
  return
}

// -----

func.func @f(%x: tensor<2xf64>) {
  // expected-error @below {{needs seeds, unless it has one output, a scalar or of rank 0}}
  %g = tad.backward %x wrt %x level 1 : tensor<2xf64> -> tensor<2xf64>
  return
}

// -----

func.func @f(%x: f64) {
  // expected-error @below {{needs seeds, unless it has one output}}
  %g = tad.backward %x, %x wrt %x level 1 : f64, f64 -> f64
  return
}

// -----

func.func @f(%x: f64) {
  // expected-error @below {{expected one seed for each output}}
  %g = tad.backward %x, %x seeds %x wrt %x level 1 : f64, f64 -> f64
  return
}

// -----

func.func @f(%x: f64, %s: f32) {
  // expected-error @below {{needs a seed of the type of each output}}
  %g = "tad.backward"(%x, %s, %x) {level = 1, operandSegmentSizes = array<i32: 1, 1, 1>} : (f64, f32, f64) -> f64
  return
}

// -----

func.func @f(%x: f64) {
  // expected-error @below {{needs a result of the type of each 'wrt' value}}
  %g = "tad.backward"(%x, %x) {level = 1, operandSegmentSizes = array<i32: 1, 0, 1>} : (f64, f64) -> f32
  return
}

// -----

func.func @f(%x: f64) {
  // expected-error @below {{needs an output and a value to differentiate it by}}
  "tad.backward"(%x) {level = 1, operandSegmentSizes = array<i32: 1, 0, 0>} : (f64) -> ()
  return
}

// -----

func.func @f(%x: tensor<2xf64>) {
  // expected-error @below {{has axis 1, which 'tensor<2xf64>' lacks}}
  %e = tad.batch %x axis 1 level 1 : tensor<2xf64> -> f64
  return
}

// -----

func.func @f(%x: tensor<2x3xf64>) {
  // expected-error @below {{holds 'tensor<2xf64>' along axis 1}}
  %e = tad.batch %x axis 1 level 1 : tensor<2x3xf64> -> tensor<3xf64>
  return
}

// -----

func.func @f(%x: f32) {
  // expected-error @below {{has an example of type 'f32'}}
  %b = tad.unbatch %x axis 0 level 1 : f32 -> tensor<2xf64>
  return
}

// -----

func.func @f(%x: f64, %n: index) {
  // expected-error @below {{takes a size only where the batch's size is dynamic}}
  %b = tad.unbatch %x axis 0 size %n level 1 : f64 -> tensor<2xf64>
  return
}

// -----

func.func @f(%x: f64) {
  // expected-error @below {{needs a rule: 'jvp', or 'forward' and 'backward'}}
  %y = tad.custom_call @f(%x) : (f64) -> f64
  return
}

// -----

func.func @f(%x: f64) {
  // expected-error @below {{needs 'forward' and 'backward' together}}
  %y = tad.custom_call @f(%x) backward @f : (f64) -> f64
  return
}

// -----

func.func @f(%x: f64) {
  // expected-error @below {{names @absent, which is not a function}}
  %y = tad.custom_call @absent(%x) jvp @f : (f64) -> f64
  return
}

// -----

// expected-note @below {{@g has type '(f64) -> f64'}}
func.func private @g(f64) -> f64
func.func @f(%x: f32) {
  // expected-error @below {{needs its callee to have type '(f32) -> f32'}}
  %y = tad.custom_call @g(%x) jvp @g : (f32) -> f32
  return
}

// -----

// expected-note @below {{@g has type '(f64) -> f64'}}
func.func private @g(f64) -> f64
func.func @f(%x: f64) {
  // expected-error @below {{needs its JVP to have type '(f64, f64, f64) -> f64'}}
  %y = tad.custom_call @g(%x) jvp @g : (f64) -> f64
  return
}

// -----

func.func private @g(f64) -> f64
// expected-note @below {{@h has type '() -> ()'}}
func.func private @h()
func.func @f(%x: f64) {
  // expected-error @below {{needs its forward function to have type '(f64) -> f64'}}
  %y = tad.custom_call @g(%x) forward @h backward @g : (f64) -> f64
  return
}

// -----

func.func private @g(f64) -> f64
// expected-note @below {{@h has type '() -> ()'}}
func.func private @h()
func.func @f(%x: f64) {
  // expected-error @below {{needs its backward function to have type '(f64) -> f64'}}
  %y = tad.custom_call @g(%x) forward @g backward @h : (f64) -> f64
  return
}

// -----

func.func @f(%x: f64) {
  // expected-error @below {{must end with 'tad.yield'}}
  tad.checkpoint { llvm.unreachable }
  return
}

// -----

func.func @f() {
  // expected-error @below {{needs a dimension for the iterations}}
  %t = tad.tape() : tensor<f64>
  return
}

// -----

func.func @f() {
  // expected-error @below {{needs a size for each dynamic dimension}}
  %t = tad.tape() : tensor<?xf64>
  return
}

// -----

func.func @f(%x: tensor<2xf64>, %t: tensor<?x3xf64>, %i: index) {
  // expected-error @below {{cannot write 'tensor<2xf64>' to an entry of}}
  %r = tad.record %x into %t[%i] : tensor<2xf64> into tensor<?x3xf64>
  return
}

// -----

func.func @f(%x: f64, %t: tensor<?xf64>, %i: index) {
  // expected-error @below {{cannot write 'f64' to an entry of}}
  %r = tad.record %x into %t[%i] axis 1 : f64 into tensor<?xf64>
  return
}

// -----

func.func @f(%t: tensor<4x3xf64>, %i: tensor<2xindex>) {
  // expected-error @below {{needs a coordinate for each dimension}}
  %r = tad.gather %t[%i] coordinates [-1] index_dims [0] : (tensor<4x3xf64>, tensor<2xindex>) -> tensor<2xf64>
  return
}

// -----

func.func @f(%t: tensor<4x3xf64>, %i: tensor<2xindex>) {
  // expected-error @below {{needs a tensor of indices for each coordinate -1}}
  %r = tad.gather %t[%i] coordinates [-1, -1] index_dims [0] : (tensor<4x3xf64>, tensor<2xindex>) -> tensor<2xf64>
  return
}

// -----

func.func @f(%t: tensor<4x3xf64>, %i: tensor<2xindex>) {
  // expected-error @below {{has coordinate 1, which is not a dimension}}
  %r = tad.gather %t[%i] coordinates [-1, 1] index_dims [0] : (tensor<4x3xf64>, tensor<2xindex>) -> tensor<2xf64>
  return
}

// -----

func.func @f(%t: tensor<4x3xf64>, %i: tensor<2xindex>) {
  // expected-error @below {{reaches past the end}}
  %r = tad.gather %t[%i] coordinates [-1, 1] index_dims [0] : (tensor<4x3xf64>, tensor<2xindex>) -> tensor<2x4xf64>
  return
}

// -----

func.func @f(%t: tensor<4x3xf64>, %i: tensor<2xindex>) {
  // expected-error @below {{needs index_dims to be ascending}}
  %r = tad.gather %t[%i] coordinates [-1, 1] index_dims [0, 0] : (tensor<4x3xf64>, tensor<2xindex>) -> tensor<2x3xf64>
  return
}

// -----

func.func @f(%t: tensor<4x3xf64>, %i: tensor<2xindex>) {
  // expected-error @below {{needs a size for each dynamic dimension}}
  %r = tad.gather %t[%i] coordinates [-1, 1] index_dims [0] : (tensor<4x3xf64>, tensor<2xindex>) -> tensor<?x3xf64>
  return
}

// -----

func.func @f(%t: tensor<4x3xf64>, %i: tensor<2xindex>) {
  // expected-error @below {{which do not span the index_dims}}
  %r = tad.scatter_add %t into %t[%i] coordinates [-1, 1] index_dims [0]
      : (tensor<4x3xf64>, tensor<4x3xf64>, tensor<2xindex>) -> tensor<4x3xf64>
  return
}

// -----

func.func @f(%x: f64) {
  // expected-error @below {{has 'tad.checkpoint', which is a unit attribute of scf.for}}
  %y = math.sin %x {tad.checkpoint} : f64
  return
}

// -----

func.func @f(%x: f64) {
  // expected-error @below {{has the unknown attribute 'tad.chekpoint'}}
  %y = math.sin %x {tad.chekpoint} : f64
  return
}

// -----

// expected-error @below {{has the unknown attribute 'tad.donate' on argument 0}}
func.func private @f(tensor<2xf64> {tad.donate})

// -----

func.func @f(%z: complex<f64>) {
  %w = tad.watch %z level 1 : complex<f64>
  // expected-error @below {{needs a seed for an output of type 'complex<f64>'}}
  %g = tad.backward %w wrt %w level 1 : complex<f64> -> complex<f64>
  return
}
