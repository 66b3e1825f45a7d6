#include "Attributes.h"

using namespace mlir;
using namespace mlir::tad;

/// Whether `attribute` may say something of its value's type, as a layout, a
/// sharding or a calling convention does, and a name does not.
static bool mayDescribeType(NamedAttribute attribute) {
  StringRef name = attribute.getName();
  return !isa<UnitAttr, StringAttr, IntegerAttr>(attribute.getValue()) ||
         name.starts_with("llvm.") || name.contains("layout") ||
         name.contains("sharding");
}

/// `own`, and those of `inherited` that hold for a value whose type was `from`
/// and is `to`.
static DictionaryAttr merge(DictionaryAttr own, DictionaryAttr inherited,
                            Type from, Type to) {
  NamedAttrList merged(own);
  for (NamedAttribute attribute : NamedAttrList(inherited)) {
    // These tie an argument to what the primal does with it: a derivative may
    // need a donated argument again, and has other results.
    StringRef name = attribute.getName();
    if (name.starts_with("tad.") || name == "llvm.returned")
      continue;
    if (!merged.get(name) && (from == to || !mayDescribeType(attribute)))
      merged.push_back(attribute);
  }
  return merged.getDictionary(to.getContext());
}

static void inheritArgument(func::FuncOp function, unsigned position,
                            FunctionOpInterface primal, unsigned source) {
  function.setArgAttrs(position, merge(function.getArgAttrDict(position),
                                       primal.getArgAttrDict(source),
                                       primal.getArgumentTypes()[source],
                                       function.getArgumentTypes()[position]));
}

static void inheritCInterface(func::FuncOp function,
                              FunctionOpInterface primal) {
  constexpr StringLiteral kName = "llvm.emit_c_interface";
  if (Attribute value = primal->getAttr(kName))
    function->setAttr(kName, value);
}

void tad::inheritAttributes(func::FuncOp derivative,
                            ArrayRef<unsigned> positions,
                            FunctionOpInterface primal, DeriveMode mode) {
  inheritCInterface(derivative, primal);
  for (auto [source, position] : llvm::enumerate(positions))
    inheritArgument(derivative, position, primal, source);
  if (llvm::is_contained(
          {DeriveMode::Grad, DeriveMode::Jacobian, DeriveMode::Hessian}, mode))
    return;
  for (auto [position, type] : llvm::enumerate(primal.getResultTypes()))
    derivative.setResultAttrs(
        position, merge({}, primal.getResultAttrDict(position), type,
                        derivative.getResultTypes()[position]));
}

void tad::inheritAttributes(SplitPair pair, FunctionOpInterface primal) {
  inheritAttributes(pair.forward,
                    llvm::to_vector(llvm::seq(primal.getNumArguments())),
                    primal, DeriveMode::Split);
  inheritCInterface(pair.backward, primal);
  ValueRange results = pair.forward.front().back().getOperands();
  for (auto [position, residual] :
       llvm::enumerate(results.take_back(pair.numResiduals)))
    if (auto argument = dyn_cast<BlockArgument>(residual))
      inheritArgument(pair.backward, position, primal, argument.getArgNumber());
}
