// A dialect of two ops, which knows nothing of derivatives.

include "mlir/IR/OpBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Signal_Dialect : Dialect {
  let name = "signal";
  let cppNamespace = "::sig";
}

class Signal_Op<string mnemonic, list<Trait> traits = []>
    : Op<Signal_Dialect, mnemonic, traits # [Pure, SameOperandsAndResultType]>;

def Signal_SoftplusOp : Signal_Op<"softplus", ElementwiseMappable.traits> {
  let summary = "log(1 + exp(x)), for each element";
  let arguments = (ins FloatLike:$input);
  let results = (outs FloatLike:$result);
  let assemblyFormat = "$input attr-dict `:` type($result)";
}

def Signal_DelayOp : Signal_Op<"delay"> {
  let summary = "Moves each sample later by `steps`, with zeros in the gap";
  let arguments = (ins 1DTensorOf<[AnyFloat]>:$input, SI32Attr:$steps);
  let results = (outs 1DTensorOf<[AnyFloat]>:$result);
  let assemblyFormat = "$input `by` $steps attr-dict `:` type($result)";
}
