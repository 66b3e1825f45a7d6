// A dialect with its own symbol table, function, return and call ops.

include "mlir/IR/OpBase.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/CallInterfaces.td"
include "mlir/Interfaces/FunctionInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Unit_Dialect : Dialect {
  let name = "unit";
  let cppNamespace = "::unit";
}

class Unit_Op<string mnemonic, list<Trait> traits> : Op<Unit_Dialect, mnemonic, traits>;

def Unit_LibraryOp : Unit_Op<"library", [IsolatedFromAbove, Symbol, SymbolTable, SingleBlock]> {
  let arguments = (ins SymbolNameAttr:$sym_name);
  let regions = (region SizedRegion<1>:$contents);
  let assemblyFormat = "$sym_name $contents attr-dict";
}

def Unit_EndOp : Unit_Op<"end", [Terminator]> {
  let assemblyFormat = "attr-dict";
}

// `tied` has an entry for each result, and `target` is required.
def Unit_FuncOp : Unit_Op<"func", [FunctionOpInterface, IsolatedFromAbove]> {
  let arguments = (ins SymbolNameAttr:$sym_name, TypeAttrOf<FunctionType>:$function_type,
                       OptionalAttr<DictArrayAttr>:$arg_attrs, OptionalAttr<DictArrayAttr>:$res_attrs,
                       OptionalAttr<ArrayAttr>:$tied, StrAttr:$target);
  let regions = (region AnyRegion:$body);
  let hasCustomAssemblyFormat = 1;
  let extraClassDeclaration = [{
    llvm::ArrayRef<mlir::Type> getArgumentTypes() { return getFunctionType().getInputs(); }
    llvm::ArrayRef<mlir::Type> getResultTypes() { return getFunctionType().getResults(); }
    mlir::Region *getCallableRegion() { return isExternal() ? nullptr : &getBody(); }
  }];
}

// It is not `ReturnLike`.
def Unit_ReturnOp : Unit_Op<"return", [Terminator, HasParent<"FuncOp">]> {
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

class Unit_CallOp<string mnemonic>
    : Unit_Op<mnemonic, [CallOpInterface, DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let arguments = (ins SymbolRefAttr:$callee, Variadic<AnyType>:$values,
                       OptionalAttr<DictArrayAttr>:$arg_attrs, OptionalAttr<DictArrayAttr>:$res_attrs);
  let results = (outs Variadic<AnyType>:$results);
  let assemblyFormat = "$callee `(` $values `)` attr-dict `:` functional-type($values, $results)";
  let extraClassDeclaration = [{
    mlir::CallInterfaceCallable getCallableForCallee() { return getCallee(); }
    void setCalleeFromCallable(mlir::CallInterfaceCallable callee) {
      setCalleeAttr(llvm::cast<mlir::SymbolRefAttr>(callee));
    }
    operand_range getArgOperands() { return getValues(); }
    mlir::MutableOperandRange getArgOperandsMutable() { return getValuesMutable(); }
  }];
  let extraClassDefinition = [{
    llvm::LogicalResult $cppClass::verifySymbolUses(mlir::SymbolTableCollection &symbols) {
      if (symbols.lookupNearestSymbolFrom<FuncOp>(*this, getCallee()))
        return mlir::success();
      return emitOpError("must name a unit.func");
    }
  }];
}

def Unit_PlainCallOp : Unit_CallOp<"call">;
// The host gives this call a rule: its derivative is zero.
def Unit_FrozenCallOp : Unit_CallOp<"frozen_call">;

def Unit_RankOp : Unit_Op<"rank", [Pure, HasParent<"FuncOp">]> {
  let results = (outs F64:$result);
  let assemblyFormat = "attr-dict";
}
