// RUN: tensor-opt %s --tad-loops-to-llvm --allow-unregistered-dialect --verify-diagnostics

func.func @main() {
  // expected-error @below {{the CPU back end cannot compile 'other.op'}}
  "other.op"() : () -> ()
  return
}
