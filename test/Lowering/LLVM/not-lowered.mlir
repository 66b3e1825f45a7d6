// RUN: tensor-opt %s --tad-loops-to-llvm --allow-unregistered-dialect --split-input-file --verify-diagnostics

func.func @main() {
  // expected-error @below {{the CPU back end cannot compile 'other.op'}}
  "other.op"() : () -> ()
  return
}

// -----

func.func @on_tensors(%p: !llvm.ptr) {
  %x = builtin.unrealized_conversion_cast %p : !llvm.ptr to tensor<4xf32>
  // expected-error @below {{the CPU back end cannot compile 'math.erf'}}
  %y = math.erf %x : tensor<4xf32>
  return
}

// -----

// A call of libm for each of four lanes would miss the others.
func.func @scalable(%x: vector<[4]xf32>) -> vector<[4]xf32> {
  // expected-error @below {{the CPU back end cannot compile 'math.erfc'}}
  %y = math.erfc %x : vector<[4]xf32>
  return %y : vector<[4]xf32>
}
