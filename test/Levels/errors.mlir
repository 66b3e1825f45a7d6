// RUN: tensor-opt %s --split-input-file --verify-diagnostics --tad-autodiff --allow-unregistered-dialect

func.func @lower_inside_higher(%p: f64, %t: f64, %u: f64) -> f64 {
  // expected-note @below {{forward level 1 is entered here}}
  %inner = tad.make_dual %p, %t level 1 : f64
  // expected-error @below {{level ordering is wrong: a value enters forward level 0 while it carries forward level 1}}
  %outer = tad.make_dual %inner, %u level 0 : f64
  return %outer : f64
}

// -----

func.func @same_number_twice(%x: f64) -> f64 {
  // expected-note @below {{reverse level 1 is entered here}}
  %w = tad.watch %x level 1 : f64
  %y = math.sin %w : f64
  // expected-error @below {{level ordering is wrong}}
  %v = tad.watch %y level 1 : f64
  return %v : f64
}

// -----

func.func @exits_out_of_order(%p: f64, %t: f64) -> f64 {
  %inner = tad.make_dual %p, %t level 1 : f64
  // expected-note @below {{reverse level 2 is entered here}}
  %w = tad.watch %inner level 2 : f64
  // expected-error @below {{level ordering is wrong: a value leaves forward level 1 on its way through reverse level 2}}
  %y, %dy = tad.unpack_dual %w level 1 : f64
  %g = tad.backward %dy wrt %w level 2 : f64 -> f64
  return %g : f64
}

// -----

func.func @two_kinds(%x: f64, %t: f64) -> f64 {
  %w = tad.watch %x level 1 : f64
  // expected-note @below {{forward level 1 is entered here}}
  %d = tad.make_dual %x, %t level 1 : f64
  %y = arith.mulf %w, %d : f64
  // expected-error @below {{bad mixup of autograd level: reverse level 1 meets a value that carries forward level 1}}
  %g = tad.backward %y wrt %w level 1 : f64 -> f64
  return %g : f64
}

// -----

func.func @exit_of_another_kind(%x: f64) -> f64 {
  // expected-note @below {{reverse level 1 is entered here}}
  %w = tad.watch %x level 1 : f64
  // expected-error @below {{bad mixup of autograd level}}
  %y, %dy = tad.unpack_dual %w level 1 : f64
  return %dy : f64
}

// -----

func.func @watched_elsewhere(%x: f64) -> f64 {
  // expected-note @below {{reverse level 1 is entered here}}
  %w = tad.watch %x level 1 : f64
  // expected-error @below {{bad mixup of autograd level: a value in 'wrt' is not watched at level 2}}
  %g = tad.backward %w wrt %w level 2 : f64 -> f64
  return %g : f64
}

// -----

// expected-note @below {{the value is defined here}}
func.func @not_watched(%x: f64) -> f64 {
  // expected-error @below {{bad mixup of autograd level}}
  %g = tad.backward %x wrt %x level 1 : f64 -> f64
  return %g : f64
}

// -----

func.func @no_entry(%x: f64) -> f64 {
  // expected-error @below {{leaves forward level 3, which its function never enters}}
  %y, %dy = tad.unpack_dual %x level 3 : f64
  return %dy : f64
}

// -----

func.func @ended(%x: f64) -> f64 {
  %d = scf.execute_region -> f64 {
    // expected-note @below {{forward level 1 is entered here}}
    %inside = tad.make_dual %x, %x level 1 : f64
    scf.yield %inside : f64
  }
  // expected-error @below {{which ended with the block that opened it}}
  %y, %dy = tad.unpack_dual %d level 1 : f64
  return %dy : f64
}

// -----

func.func @backward_in_another_block(%x: f64) -> f64 {
  // expected-note @below {{reverse level 1 is entered here}}
  %w = tad.watch %x level 1 : f64
  %g = scf.execute_region -> f64 {
    // expected-error @below {{must stand in the block of the values that it names}}
    %inside = tad.backward %w wrt %w level 1 : f64 -> f64
    scf.yield %inside : f64
  }
  return %g : f64
}

// -----

func.func @escapes(%xs: tensor<4xf64>) -> f64 {
  // expected-note @below {{batch level 1 is entered here}}
  %x = tad.batch %xs axis 0 level 1 : tensor<4xf64> -> f64
  %y = math.sin %x : f64
  // expected-error @below {{lets a value escape batch level 1}}
  return %y : f64
}

// -----

func.func @batches_disagree(%xs: tensor<4xf64>) -> tensor<5xf64> {
  // expected-note @below {{this batch is of 4}}
  %x = tad.batch %xs axis 0 level 1 : tensor<4xf64> -> f64
  // expected-error @below {{has a batch of 5, unlike the rest of its level}}
  %ys = tad.unbatch %x axis 0 level 1 : f64 -> tensor<5xf64>
  return %ys : tensor<5xf64>
}

// -----

func.func @no_rule(%x: f64) -> f64 {
  %w = tad.watch %x level 1 : f64
  %unused = "other.beside"(%w) : (f64) -> f64
  // expected-error @below {{'other.on_path' op has no derivative rule}}
  // expected-note @below {{tad.custom_call}}
  %y = "other.on_path"(%w) : (f64) -> f64
  %g = tad.backward %y wrt %w level 1 : f64 -> f64
  return %g : f64
}

// -----

func.func @through_memory(%x: f64, %buffer: memref<1xf64>) -> f64 {
  %view = memref.collapse_shape %buffer [] : memref<1xf64> into memref<f64>
  %c0 = arith.constant 0 : index
  %w = tad.watch %x level 1 : f64
  // expected-error @below {{'memref.store' op has no derivative rule}}
  // expected-note @below {{not memory}}
  memref.store %w, %view[] : memref<f64>
  %y = memref.load %buffer[%c0] : memref<1xf64>
  %g = tad.backward %y wrt %w level 1 : f64 -> f64
  return %g : f64
}

// -----

func.func private @scale(memref<f64>)

func.func @through_a_buffer_that_escapes(%x: f64) -> f64 {
  %cell = memref.alloca() : memref<f64>
  %w = tad.watch %x level 1 : f64
  // expected-note @below {{a value that has a derivative is stored in the buffer here}}
  memref.store %w, %cell[] : memref<f64>
  // expected-error @below {{passes a buffer to @scale, which is external}}
  call @scale(%cell) : (memref<f64>) -> ()
  %y = memref.load %cell[] : memref<f64>
  %g = tad.backward %y wrt %w level 1 : f64 -> f64
  return %g : f64
}

// -----

memref.global @cell : memref<f64> = dense<0.0>
func.func private @tick()

func.func private @put(%x: f64) {
  %cell = memref.get_global @cell : memref<f64>
  // expected-note @below {{stored in the buffer here}}
  memref.store %x, %cell[] : memref<f64>
  return
}

func.func @through_a_global(%x: f64) -> f64 {
  %cell = memref.get_global @cell : memref<f64>
  %w = tad.watch %x level 1 : f64
  call @put(%w) : (f64) -> ()
  // expected-error @below {{runs external code, which may use @cell}}
  call @tick() : () -> ()
  %y = memref.load %cell[] : memref<f64>
  %g = tad.backward %y wrt %w level 1 : f64 -> f64
  return %g : f64
}

// -----

func.func @through_an_index(%x: f64, %t: f64) -> f64 {
  %d = tad.make_dual %x, %t level 1 : f64
  // expected-error @below {{'arith.bitcast' op has no derivative rule}}
  // expected-note @below {{rebuilt from bits}}
  %bits = arith.bitcast %d : f64 to i64
  %index = arith.index_cast %bits : i64 to index
  %same = arith.index_cast %index : index to i64
  %y = arith.bitcast %same : i64 to f64
  %y0, %dy = tad.unpack_dual %y level 1 : f64
  return %dy : f64
}

// -----

func.func @through_bits(%x: f64, %t: f64) -> f64 {
  %c1 = arith.constant 1 : i64
  %d = tad.make_dual %x, %t level 1 : f64
  // expected-error @below {{'arith.bitcast' op has no derivative rule}}
  // expected-note @below {{rebuilt from bits}}
  %bits = arith.bitcast %d : f64 to i64
  %next = arith.addi %bits, %c1 : i64
  %y = arith.bitcast %next : i64 to f64
  %y0, %dy = tad.unpack_dual %y level 1 : f64
  return %dy : f64
}

// -----

func.func @through_complex_bits(%z: complex<f32>, %t: complex<f32>) -> f64 {
  %d = tad.make_dual %z, %t level 1 : complex<f32>
  // expected-error @below {{'complex.bitcast' op has no derivative rule}}
  // expected-note @below {{rebuilt from bits}}
  %y = complex.bitcast %d : complex<f32> to f64
  %y0, %dy = tad.unpack_dual %y level 1 : f64
  return %dy : f64
}

// -----

// expected-note @below {{it is declared here}}
func.func private @outside(f64) -> f64

func.func @external(%x: f64) -> f64 {
  %w = tad.watch %x level 1 : f64
  // expected-error @below {{passes a derivative through the external function @outside}}
  %y = call @outside(%w) : (f64) -> f64
  %g = tad.backward %y wrt %w level 1 : f64 -> f64
  return %g : f64
}

// -----

func.func private @release(memref<i64>)

func.func private @forever(%x: f64) -> f64 {
  // expected-note @below {{a value of type 'memref<i64>' is needed here}}
  %cell = memref.alloc() : memref<i64>
  %y = call @forever(%x) : (f64) -> f64
  func.call @release(%cell) : (memref<i64>) -> ()
  return %y : f64
}

func.func @recursion(%x: f64) -> f64 {
  %w = tad.watch %x level 1 : f64
  // expected-error @below {{calls the recursive function @forever, in which reverse mode can keep only scalars and tensors for each call}}
  %y = call @forever(%w) : (f64) -> f64
  %g = tad.backward %y wrt %w level 1 : f64 -> f64
  return %g : f64
}

// -----

func.func private @jumps(%x: f64) -> f64 {
  // expected-error @below {{is unstructured control flow that cannot be lifted to scf}}
  spirv.Branch ^next(%x : f64)
^next(%y: f64):
  return %y : f64
}

func.func @unstructured_callee(%x: f64) -> f64 {
  %w = tad.watch %x level 1 : f64
  // expected-note @below {{the function is called here}}
  %y = call @jumps(%w) : (f64) -> f64
  %g = tad.backward %y wrt %w level 1 : f64 -> f64
  return %g : f64
}

// -----

func.func @unstructured(%x: f64) -> f64 {
  %d = tad.make_dual %x, %x level 1 : f64
  spirv.Branch ^next(%d : f64)
^next(%y: f64):
  // expected-error @below {{the branches between them cannot be lifted to scf}}
  %y0, %dy = tad.unpack_dual %y level 1 : f64
  return %dy : f64
}

// -----

func.func private @f(f64) -> f64
func.func private @forward(f64) -> f64
func.func private @backward(f64) -> f64

func.func @external_backward(%x: f64) -> f64 {
  %d = tad.make_dual %x, %x level 1 : f64
  // expected-error @below {{needs the transpose of the rule @backward, which is external}}
  %y = tad.custom_call @f(%d) forward @forward backward @backward : (f64) -> f64
  %y0, %dy = tad.unpack_dual %y level 1 : f64
  return %dy : f64
}

// -----

func.func private @f(f64) -> f64
func.func private @clip(%cotangent: f64) -> f64 {
  %one = arith.constant 1.0 : f64
  // expected-note @below {{'arith.minimumf' is not linear here}}
  %clipped = arith.minimumf %cotangent, %one : f64
  return %clipped : f64
}

func.func @nonlinear_backward(%x: f64) -> f64 {
  %d = tad.make_dual %x, %x level 1 : f64
  // expected-error @below {{custom rule that is not linear}}
  %y = tad.custom_call @f(%d) forward @f backward @clip : (f64) -> f64
  %y0, %dy = tad.unpack_dual %y level 1 : f64
  return %dy : f64
}

// -----

func.func private @f(f64) -> f64
func.func private @offset(%x: f64, %y: f64, %dx: f64) -> f64 {
  // expected-note @below {{'arith.addf' is not linear here}}
  %dy = arith.addf %dx, %x : f64
  return %dy : f64
}

func.func @affine_jvp(%x: f64) -> f64 {
  %w = tad.watch %x level 1 : f64
  // expected-error @below {{custom rule that is not linear}}
  %y = tad.custom_call @f(%w) jvp @offset : (f64) -> f64
  %g = tad.backward %y wrt %w level 1 : f64 -> f64
  return %g : f64
}

// -----

ml_program.global private mutable @state : tensor<f64>

func.func @through_a_global(%x: tensor<f64>) -> tensor<f64> {
  %w = tad.watch %x level 1 : tensor<f64>
  // expected-error @below {{'ml_program.global_store' op has no derivative rule}}
  // expected-note @below {{give it a rule}}
  ml_program.global_store @state = %w : tensor<f64>
  %y = ml_program.global_load @state : tensor<f64>
  %g = tad.backward %y wrt %w level 1 : tensor<f64> -> tensor<f64>
  return %g : tensor<f64>
}

// -----

func.func @unranked(%x: tensor<2xf64>) -> tensor<2xf64> {
  %d = tad.make_dual %x, %x level 1 : tensor<2xf64>
  // expected-error @below {{'tensor.cast' op has no derivative rule}}
  // expected-note @below {{derivatives need tensors of a known rank}}
  %any = tensor.cast %d : tensor<2xf64> to tensor<*xf64>
  %y = tensor.cast %any : tensor<*xf64> to tensor<2xf64>
  %y0, %dy = tad.unpack_dual %y level 1 : tensor<2xf64>
  return %dy : tensor<2xf64>
}

// -----

func.func @jumps_in_a_region(%x: f64) -> f64 {
  %w = tad.watch %x level 1 : f64
  // expected-error @below {{holds unstructured control flow}}
  %y = scf.execute_region -> f64 {
    spirv.Branch ^next(%w : f64)
  ^next(%v: f64):
    scf.yield %v : f64
  }
  %g = tad.backward %y wrt %w level 1 : f64 -> f64
  return %g : f64
}

// -----

func.func @escapes_to_another_block(%xs: tensor<2xf64>) -> f64 {
  // expected-note @below {{batch level 1 is entered here}}
  %x = tad.batch %xs axis 0 level 1 : tensor<2xf64> -> f64
  spirv.Branch ^next
^next:
  // expected-error @below {{lets a value escape batch level 1}}
  %y = math.sin %x : f64
  return %y : f64
}

// -----

func.func @size_escapes_to_another_block(%ns: tensor<2xindex>) -> index {
  %c0 = arith.constant 0 : index
  %n = tad.batch %ns axis 0 level 1 : tensor<2xindex> -> index
  // expected-remark @below {{runs as a loop}}
  // expected-error @below {{lets a size that depends on the example escape}}
  %room = tensor.empty(%n) : tensor<?xf64>
  spirv.Branch ^next
^next:
  %size = tensor.dim %room, %c0 : tensor<?xf64>
  return %size : index
}

// -----

func.func private @f(tensor<f64>) -> tensor<f64>
func.func private @offset(%x: tensor<f64>, %y: tensor<f64>, %dx: tensor<f64>) -> tensor<f64> {
  %terms = arith.constant dense<[1.0, 2.0]> : tensor<2xf64>
  %dy = linalg.reduce ins(%terms : tensor<2xf64>) outs(%dx : tensor<f64>) dimensions = [0]
      (%term: f64, %sum: f64) {
    // expected-note @below {{'arith.addf' is not linear here}}
    %next = arith.addf %sum, %term : f64
    linalg.yield %next : f64
  }
  return %dy : tensor<f64>
}

func.func @affine_sum(%x: tensor<f64>) -> tensor<f64> {
  %w = tad.watch %x level 1 : tensor<f64>
  // expected-error @below {{custom rule that is not linear}}
  %y = tad.custom_call @f(%w) jvp @offset : (tensor<f64>) -> tensor<f64>
  %g = tad.backward %y wrt %w level 1 : tensor<f64> -> tensor<f64>
  return %g : tensor<f64>
}

// -----

func.func private @put(%x: f64, %cell: memref<f64>) {
  memref.store %x, %cell[] : memref<f64>
  call @put(%x, %cell) : (f64, memref<f64>) -> ()
  return
}

func.func private @get(%cell: memref<f64>) -> f64 {
  %unused = call @get(%cell) : (memref<f64>) -> f64
  %y = memref.load %cell[] : memref<f64>
  return %y : f64
}

func.func @recursion_through_memory(%x: f64, %cell: memref<f64>) -> f64 {
  %d = tad.make_dual %x, %x level 1 : f64
  // expected-error @below {{@put, which may write a derivative to memory}}
  call @put(%d, %cell) : (f64, memref<f64>) -> ()
  %y = call @get(%cell) : (memref<f64>) -> f64
  %y0, %dy = tad.unpack_dual %y level 1 : f64
  return %dy : f64
}

// -----

ml_program.global private mutable @state : tensor<f64>

func.func private @read() -> tensor<f64> {
  %y = ml_program.global_load @state : tensor<f64>
  return %y : tensor<f64>
}

func.func @global_read_indirectly(%x: tensor<f64>) -> tensor<f64> {
  %w = tad.watch %x level 1 : tensor<f64>
  // expected-error @below {{'ml_program.global_store' op has no derivative rule}}
  // expected-note @below {{give it a rule}}
  ml_program.global_store @state = %w : tensor<f64>
  %read = func.constant @read : () -> tensor<f64>
  %y = func.call_indirect %read() : () -> tensor<f64>
  %g = tad.backward %y wrt %w level 1 : tensor<f64> -> tensor<f64>
  return %g : tensor<f64>
}

// -----

// No error: the callee loses its level first, whatever else its caller holds.
func.func @beside_an_unknown_region(%x: f64) -> f64 {
  "other.region"() ({ "other.end"() : () -> () }) : () -> ()
  %w = tad.watch %x level 1 : f64
  %y = call @slope(%w) : (f64) -> f64
  %g = tad.backward %y wrt %w level 1 : f64 -> f64
  return %g : f64
}

func.func private @slope(%x: f64) -> f64 {
  %w = tad.watch %x level 1 : f64
  %y = math.sin %w : f64
  %g = tad.backward %y wrt %w level 1 : f64 -> f64
  return %g : f64
}

// -----

// No error: what stands in for an op keeps the encoding of its type.
!example = tensor<3xf64, "encoding">
!batch = tensor<2x3xf64, "encoding">
func.func @encodings(%xs: !batch, %y: !example) -> (!example, !batch) {
  %x = tad.batch %xs axis 0 level 1 : !batch -> !example
  %sines = linalg.map { math.sin } ins(%y : !example) outs(%x : !example)
  %z = tensor.generate {
  ^bb0(%i: index):
    %element = tensor.extract %x[%i] : !example
    tensor.yield %element : f64
  } : !example
  %sum = linalg.map { arith.addf } ins(%z, %y : !example, !example) outs(%z : !example)
  %sums = tad.unbatch %sum axis 0 level 1 : !example -> !batch
  return %sines, %sums : !example, !batch
}

// -----

func.func @shifted(%x: tensor<3xf64>, %fill: f64) -> tensor<3xf64> {
  // expected-error @below {{has negative padding; take a slice instead}}
  %y = tensor.pad %x low[-1] high[1] {
  ^bb0(%i: index):
    tensor.yield %fill : f64
  } : tensor<3xf64> to tensor<3xf64>
  return %y : tensor<3xf64>
}

// -----

func.func @tensor_of_vectors(%v: vector<2xf64>, %all: tensor<3xvector<2xf64>>, %i: index) -> vector<2xf64> {
  %d = tad.make_dual %v, %v level 1 : vector<2xf64>
  %written = tensor.insert %d into %all[%i] : tensor<3xvector<2xf64>>
  %c0 = arith.constant 0 : index
  // expected-error @below {{a value of type 'tensor<3xvector<2xf64>>', which has no tangents}}
  %y = tensor.extract %written[%c0] : tensor<3xvector<2xf64>>
  %y0, %dy = tad.unpack_dual %y level 1 : vector<2xf64>
  return %dy : vector<2xf64>
}

// -----

!complex = tensor<2xcomplex<f64>>
func.func @complex_softmax(%z: !complex) -> !complex {
  %d = tad.make_dual %z, %z level 1 : !complex
  // expected-error @below {{is supported only on real floats}}
  %y = linalg.softmax dimension(0) ins(%d : !complex) outs(%z : !complex) -> !complex
  %y0, %dy = tad.unpack_dual %y level 1 : !complex
  return %dy : !complex
}

// -----

func.func private @f(%x: f64) -> f64 {
  return %x : f64
}

func.func @no_rule(%xs: tensor<2xf64>) -> tensor<2xf64> {
  %d = tad.make_dual %xs, %xs level 1 : tensor<2xf64>
  %x = tad.batch %d axis 0 level 2 : tensor<2xf64> -> f64
  // expected-error @below {{a derivative passes through a call that has none: f is a lookup}}
  %y = tad.custom_call @f(%x) {no_rule = "f is a lookup"} : (f64) -> f64
  %ys = tad.unbatch %y axis 0 level 2 : f64 -> tensor<2xf64>
  %y0, %dy = tad.unpack_dual %ys level 1 : tensor<2xf64>
  return %dy : tensor<2xf64>
}

// -----

func.func private @f(f64) -> f64

func.func @rule_and_no_rule(%x: f64) -> f64 {
  // expected-error @below {{needs 'no_rule' to be a string, in place of a rule}}
  %y = tad.custom_call @f(%x) forward @f backward @f {no_rule = "none"} : (f64) -> f64
  return %y : f64
}
