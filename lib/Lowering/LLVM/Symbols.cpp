// Declares the external symbols that lowered code uses, and renames the user's
// definitions that would capture them.

#include "LoopsToLLVM.h"
#include "tensorad/Lowering/BackEndPasses.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tad {
#define GEN_PASS_DEF_KEEPCALLOCATORPASS
#define GEN_PASS_DEF_RENAMERESERVEDPASS
#include "tensorad/Lowering/BackEndPasses.h.inc"

FailureOr<Value> Symbols::call(OpBuilder &b, Location loc, StringRef name,
                               ValueRange arguments, Type result, bool pure) {
  auto type = LLVM::LLVMFunctionType::get(
      result ? result : b.getType<LLVM::LLVMVoidType>(),
      llvm::to_vector(arguments.getTypes()));
  Operation *callee = table.lookup(name);
  if (!callee) {
    OpBuilder detached(b.getContext());
    auto function = LLVM::LLVMFuncOp::create(detached, loc, name, type);
    if (pure) {
      constexpr auto none = LLVM::ModRefInfo::NoModRef;
      function.setMemoryEffectsAttr(b.getAttr<LLVM::MemoryEffectsAttr>(
          none, none, none, none, none, none));
      function.setNoUnwind(true);
      function.setWillReturn(true);
    }
    table.insert(callee = function);
  }

  Operation *call = nullptr;
  if (auto function = dyn_cast<LLVM::LLVMFuncOp>(callee);
      function && function.getFunctionType() == type)
    call = LLVM::CallOp::create(b, loc, function, arguments);
  if (auto function = dyn_cast<func::FuncOp>(callee);
      function && result &&
      function.getFunctionType() ==
          b.getFunctionType(arguments.getTypes(), result))
    call = func::CallOp::create(b, loc, function, arguments);
  if (!call)
    return callee->emitError()
           << "this declaration of '" << name
           << "' conflicts with the library function of type " << type;
  return result ? call->getResult(0) : Value();
}

LLVM::GlobalOp Symbols::addGlobal(Location loc, StringRef name, Type type,
                                  Attribute value, bool constant) {
  OpBuilder detached(loc.getContext());
  auto global = LLVM::GlobalOp::create(detached, loc, type, constant,
                                       LLVM::Linkage::Private, name, value);
  table.insert(global);
  return global;
}

/// Marks a function of the C allocator until lowering has added its own calls.
static constexpr StringLiteral kKeptPrefix = "tensorad_kept_";

static void keepCAllocator(ModuleOp module) {
  SymbolTable table(module);
  for (StringRef name : {"malloc", "aligned_alloc", "free"})
    if (auto function = table.lookup<FunctionOpInterface>(name))
      // This fails only under ops of unknown dialects, which do not lower
      // anyway.
      (void)table.rename(function, (kKeptPrefix + name).str());
}

void redirectAllocator(ModuleOp module) {
  auto redirect = [](StringRef name) -> StringRef {
    if (name.consume_front(kKeptPrefix))
      return name;
    return llvm::StringSwitch<StringRef>(name)
        .Case("malloc", "tensorad_malloc")
        .Case("aligned_alloc", "tensorad_aligned_alloc")
        .Case("free", "tensorad_free")
        .Default(name);
  };
  for (auto function : module.getOps<LLVM::LLVMFuncOp>()) {
    function.setSymName(redirect(function.getSymName()));
    function.walk([&](LLVM::CallOp call) {
      if (std::optional<StringRef> callee = call.getCallee())
        call.setCallee(redirect(*callee));
    });
  }
}

static bool isReserved(StringRef name) {
  static constexpr StringRef names[] = {
      "abort",  "aligned_alloc", "calloc", "fflush", "free",      "malloc",
      "memcpy", "memmove",       "memset", "puts",   "memrefCopy"};
  static constexpr StringRef prefixes[] = {"Sleef_", "__kmpc_", "omp_",
                                           "tensorad_", "llvm."};
  // The compiler's helpers for narrow floats, such as `__truncsfhf2`.
  bool isHelper = name.starts_with("__") && name.ends_with("f2");
  return isHelper || isLibmName(name) || llvm::is_contained(names, name) ||
         llvm::any_of(prefixes, [&](StringRef prefix) {
           return name.starts_with(prefix);
         });
}

void renameReservedSymbols(ModuleOp module) {
  SymbolTable table(module);
  for (auto symbol : module.getOps<SymbolOpInterface>()) {
    // An `llvm.func` does not say that it is a declaration.
    auto function = dyn_cast<FunctionOpInterface>(*symbol);
    if ((function ? function.isExternal() : symbol.isDeclaration()) ||
        !isReserved(symbol.getName()))
      continue;
    std::string name = ("defined_" + symbol.getName()).str();
    while (table.lookup(name))
      name += '_';
    // This fails only under ops of unknown dialects, which do not lower anyway.
    (void)table.rename(symbol, name);
  }
}

namespace {
struct KeepCAllocator : impl::KeepCAllocatorPassBase<KeepCAllocator> {
  void runOnOperation() override { keepCAllocator(getOperation()); }
};

struct RenameReserved : impl::RenameReservedPassBase<RenameReserved> {
  void runOnOperation() override { renameReservedSymbols(getOperation()); }
};
} // namespace

} // namespace mlir::tad
