#include "CodeGen.h"
#include "Dialect/IR/LibraryCalls.h"
#include "Target.h"
#include "tensorad/Execution/Errors.h"
#include "tensorad/Lowering/BackEndPasses.h"
#include "tensorad/Runtime/Descriptor.h"

#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/OpenMP/OpenMPToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/ExecutionEngine/Orc/CompileUtils.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <dlfcn.h>

namespace mlir::tad {

/// Kernels arrive fused and vectorized, so more passes only cost time.
static constexpr StringRef llvmPipeline =
    "always-inline,function(sroa,early-cse,instcombine<no-verify-fixpoint>,"
    "simplifycfg)";

/// For a function with scalar loops. These keep invariant and just stored
/// values in registers, and drop the checks that a loop's bounds imply.
static constexpr StringRef scalarLoopPipeline =
    "loop-mssa(loop-rotate,licm),simplifycfg,gvn,correlated-propagation,"
    "loop(indvars,loop-deletion),dse,loop-mssa(licm),simplifycfg,"
    "loop-load-elim,instcombine<no-verify-fixpoint>,simplifycfg";

/// The runtime could not free memory that an external function allocated.
static LogicalResult checkExternalFunctions(ModuleOp module) {
  for (auto function : module.getOps<func::FuncOp>()) {
    if (!function.isExternal())
      continue;
    llvm::BitVector tied = getTiedResults(function);
    for (auto [number, type] : llvm::enumerate(function.getResultTypes()))
      if (isa<BaseMemRefType, TensorType>(type) && !tied[number])
        return emitError(function.getLoc())
               << "an external function can return only scalars, and tensors "
                  "that it writes into an argument; add a tensor argument "
                  "with the attribute {"
               << kDestinationAttrName << " = " << number << "}";
  }
  return success();
}

/// Lowers `entry` and what it uses to the LLVM dialect, and drops the rest.
static LogicalResult lowerCallGraph(ModuleOp module, func::FuncOp entry,
                                    BackEndOptions options) {
  // Nothing can refer into a module with no name, but symbol DCE would keep it.
  for (ModuleOp nested : llvm::make_early_inc_range(module.getOps<ModuleOp>()))
    if (!nested.getSymName())
      nested.erase();
  for (auto symbol : module.getOps<SymbolOpInterface>())
    symbol.setPrivate();
  entry.setPublic();
  PassManager prune(module.getContext());
  prune.addPass(createSymbolDCEPass());
  if (failed(prune.run(module)) || failed(checkExternalFunctions(module)))
    return failure();
  PassManager lower(module.getContext());
  options.hosted = true;
  buildToLLVMPipeline(lower, options);
  return lower.run(module);
}

/// The address of the next scalar in `slots`, past which `slot` is advanced.
static llvm::Value *takeSlots(llvm::IRBuilder<> &b, llvm::Type *scalar,
                              llvm::Value *slots, unsigned &slot) {
  llvm::Value *address = b.CreateConstGEP1_32(b.getInt64Ty(), slots, slot);
  slot += tensorad::runtime::getNumScalarFields(
      b.GetInsertBlock()->getDataLayout().getTypeStoreSize(scalar));
  return address;
}

/// Stores the scalars inside one result in consecutive slots, from `slot` on.
static void storeFields(llvm::IRBuilder<> &b, llvm::Value *value,
                        llvm::Value *slots, unsigned &slot) {
  llvm::Type *type = value->getType();
  // A structure of floats is a complex number, and any other a descriptor.
  if (!type->isAggregateType() ||
      type->getContainedType(0)->isFloatingPointTy()) {
    if (type->isIntegerTy(1))
      value = b.CreateZExt(value, b.getInt8Ty());
    b.CreateStore(value, takeSlots(b, type, slots, slot));
    return;
  }
  uint64_t count = type->isStructTy() ? type->getStructNumElements()
                                      : type->getArrayNumElements();
  for (unsigned i = 0; i < count; ++i)
    storeFields(b, b.CreateExtractValue(value, i), slots, slot);
}

/// Defines the `EntryPoint` around `function`, and hides everything else.
static void addEntryPoint(llvm::Module &module, llvm::Function *function,
                          unsigned numResults) {
  // LLVM knows many more library functions by name than lowering calls.
  for (llvm::GlobalObject &object : module.global_objects()) {
    if (object.isDeclaration() || object.hasAppendingLinkage())
      continue;
    object.setName("tad." + object.getName().str());
    if (!object.hasLocalLinkage())
      object.setLinkage(llvm::GlobalValue::InternalLinkage);
  }
  // Inlined, the function need not return one huge structure.
  if (function->use_empty() &&
      !function->hasFnAttribute(llvm::Attribute::NoInline))
    function->addFnAttr(llvm::Attribute::AlwaysInline);

  llvm::IRBuilder<> b(module.getContext());
  auto *entry = llvm::Function::Create(
      llvm::FunctionType::get(b.getVoidTy(), {b.getPtrTy(), b.getPtrTy()},
                              /*isVarArg=*/false),
      llvm::GlobalValue::ExternalLinkage, entryPointName, module);
  b.SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "", entry));
  SmallVector<llvm::Value *> arguments;
  for (unsigned slot = 0;
       llvm::Type *type : function->getFunctionType()->params())
    arguments.push_back(
        b.CreateLoad(type, takeSlots(b, type, entry->getArg(0), slot)));
  llvm::Value *results = b.CreateCall(function, arguments);
  for (unsigned slot = 0, i = 0; i < numResults; ++i)
    storeFields(b, numResults == 1 ? results : b.CreateExtractValue(results, i),
                entry->getArg(1), slot);
  b.CreateRetVoid();
}

/// Tells LLVM what it would know of the C library's functions.
static void describeRuntime(llvm::Module &module) {
  if (llvm::Function *fail = module.getFunction("tensorad_fail")) {
    fail->setDoesNotReturn();
    fail->addFnAttr(llvm::Attribute::Cold);
  }
  for (StringRef name : {"tensorad_malloc", "tensorad_aligned_alloc"})
    if (llvm::Function *allocate = module.getFunction(name))
      allocate->setReturnDoesNotAlias();
}

/// Whether an innermost loop computes on single floats in memory, in a function
/// short enough for passes that take more than linear time.
static bool hasScalarLoop(llvm::Function &function,
                          const llvm::LoopInfo &loops) {
  constexpr unsigned maxInstructions = 10000;
  auto loadsFloat = [](llvm::Instruction &instruction) {
    return isa<llvm::LoadInst>(instruction) &&
           instruction.getType()->isFloatingPointTy();
  };
  return function.getInstructionCount() <= maxInstructions &&
         llvm::any_of(function, [&](llvm::BasicBlock &block) {
           llvm::Loop *loop = loops.getLoopFor(&block);
           return loop && loop->isInnermost() &&
                  llvm::any_of(block, loadsFloat);
         });
}

static void optimize(llvm::Module &module, llvm::TargetMachine &machine,
                     bool isReference) {
  describeRuntime(module);
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(&machine);
  builder.registerLoopAnalyses(loops);
  builder.registerFunctionAnalyses(functions);
  builder.registerCGSCCAnalyses(components);
  builder.registerModuleAnalyses(modules);
  builder.crossRegisterProxies(loops, functions, components, modules);
  llvm::ModulePassManager passes;
  llvm::cantFail(builder.parsePassPipeline(passes, llvmPipeline));
  passes.run(module, modules);
  if (isReference)
    return;

  llvm::FunctionPassManager loopPasses;
  llvm::cantFail(builder.parsePassPipeline(loopPasses, scalarLoopPipeline));
  for (llvm::Function &function : module)
    if (!function.isDeclaration() && !function.getName().contains(".kernel.") &&
        hasScalarLoop(function,
                      functions.getResult<llvm::LoopAnalysis>(function)))
      loopPasses.run(function, functions);
}

static llvm::Expected<std::unique_ptr<llvm::Module>>
translate(func::FuncOp function, const CompileOptions &options,
          const llvm::TargetMachine &machine, llvm::LLVMContext &llvmContext) {
  auto original = dyn_cast_if_present<ModuleOp>(function->getParentOp());
  if (!original)
    return makeError("@{0} is not in a module", function.getSymName());
  MLIRContext *context = function.getContext();
  registerBuiltinDialectTranslation(*context);
  registerLLVMDialectTranslation(*context);
  registerOpenMPDialectTranslation(*context);

  std::optional<DiagnosticCollector> diagnostics;
  if (options.collectDiagnostics)
    diagnostics.emplace(context, options.sources);
  auto takeError = [&] {
    return diagnostics ? diagnostics->takeError()
                       : llvm::make_error<DiagnosticError>("");
  };
  OwningOpRef<ModuleOp> module = original.clone();
  auto entry = module->lookupSymbol<func::FuncOp>(function.getSymName());
  renameReservedSymbols(*module);
  StringRef name = entry.getSymName();
  if (failed(lowerCallGraph(*module, entry, options.backEnd)))
    return takeError();

  (*module)->setAttr(
      "llvm.data_layout",
      StringAttr::get(context,
                      machine.createDataLayout().getStringRepresentation()));
  (*module)->setAttr("llvm.target_triple",
                     StringAttr::get(context, machine.getTargetTriple().str()));
  std::unique_ptr<llvm::Module> translated =
      translateModuleToLLVMIR(*module, llvmContext);
  if (!translated)
    return takeError();
  addEntryPoint(*translated, translated->getFunction(name),
                function.getNumResults());
  return translated;
}

/// The wheel's own copy of a library, which is in a folder beside this code.
static std::optional<std::string> findBundled(StringRef library) {
  namespace path = llvm::sys::path;
  Dl_info self = {};
  if (!dladdr(reinterpret_cast<void *>(findBundled), &self))
    return std::nullopt;
  SmallString<128> copy = path::parent_path(self.dli_fname);
  path::append(copy, "_libraries", path::filename(library));
  if (!path::is_absolute(copy) || !llvm::sys::fs::exists(copy))
    return std::nullopt;
  return copy.str().str();
}

std::vector<std::string> ObjectFile::getSupportLibraries() const {
  std::vector<std::string> paths;
  auto anyImport = [&](StringRef prefix) {
    return llvm::any_of(
        imports, [&](StringRef name) { return name.starts_with(prefix); });
  };
  if (anyImport("Sleef_"))
    paths.push_back(findBundled(TENSORAD_SLEEF).value_or(TENSORAD_SLEEF));
  if (anyImport("__kmpc_") || anyImport("omp_"))
    paths.push_back(findBundled(TENSORAD_OPENMP).value_or(TENSORAD_OPENMP));
  // The runtime loads this by its name, which finds only the system's copy
  // unless another one is already loaded.
  if (anyImport("tensorad_lapack_"))
    if (std::optional<std::string> path = findBundled("libopenblas.so.0"))
      paths.push_back(*path);
  return paths;
}

llvm::Expected<ObjectFile> generateObject(func::FuncOp function,
                                          const CompileOptions &options,
                                          StringRef entryName) {
  auto machine = createTargetMachine(options.backEnd);
  if (!machine)
    return machine.takeError();
  llvm::LLVMContext llvmContext;
  auto module = translate(function, options, **machine, llvmContext);
  if (!module)
    return module.takeError();
  (*module)->getFunction(entryPointName)->setName(entryName);
  optimize(**module, **machine, options.backEnd.reference);

  ObjectFile object;
  for (llvm::Function &callee : **module)
    if (callee.isDeclaration() && !callee.isIntrinsic() && !callee.use_empty())
      object.imports.push_back(callee.getName().str());
  if (llvm::Error error =
          llvm::orc::SimpleCompiler(**machine)(**module).moveInto(object.bytes))
    return error;
  return object;
}

} // namespace mlir::tad
