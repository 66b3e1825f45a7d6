#include "tensorad/Dialect/Effects.h"
#include "tensorad/Dialect/Ops.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"

using namespace mlir;
using namespace mlir::tad;

bool tad::isHandle(Type type) {
  if (isa<TensorType, VectorType>(type))
    return isHandle(getElementTypeOrSelf(type));
  return !type.isIntOrIndexOrFloat() && !isa<ComplexType, FunctionType>(type);
}

static bool isOneOf(Operation *op, ArrayRef<StringRef> names) {
  return llvm::is_contained(names, op->getName().getStringRef());
}

/// These declare a write only so that they stay, and in order.
static bool leavesNothingToRead(Operation *op) {
  return getLevel(op) || isa<ShapeNoteOp>(op) ||
         isOneOf(op, {"cf.assert", "vector.print", "gpu.printf"});
}

/// The reads and writes that `op` declares.
static SmallVector<MemoryEffects::EffectInstance> getEffects(Operation *op) {
  SmallVector<MemoryEffects::EffectInstance> effects;
  if (auto declared = dyn_cast<MemoryEffectOpInterface>(op))
    declared.getEffects(effects);
  llvm::erase_if(effects, [&](const MemoryEffects::EffectInstance &effect) {
    return !isa<MemoryEffects::Read, MemoryEffects::Write>(
               effect.getEffect()) ||
           leavesNothingToRead(op);
  });
  return effects;
}

static bool declaresEffects(Operation *op) {
  return isa<MemoryEffectOpInterface>(op) || leavesNothingToRead(op) ||
         op->hasTrait<OpTrait::HasRecursiveMemoryEffects>() ||
         op->hasTrait<OpTrait::IsTerminator>() ||
         isa<func::FuncOp, ModuleOp, RegionBranchOpInterface>(op);
}

static bool isOnNothing(const MemoryEffects::EffectInstance &effect) {
  return !effect.getValue() && !effect.getSymbolRef();
}

static bool isAnywhere(const MemoryEffects::EffectInstance &effect) {
  return isOnNothing(effect) &&
         effect.getResource() == SideEffects::DefaultResource::get();
}

void MemoryModel::addGlobal(Operation *user, SymbolRefAttr name,
                            MemoryAccess &access) {
  Operation *global = symbols.lookupNearestSymbolFrom(user, name);
  if (isa_and_present<CallableOpInterface>(global))
    return;
  access.places.push_back(name.getAsOpaquePointer());
  access.isNamed = true;
  access.exposes |= !global || (SymbolTable::getSymbolVisibility(global) ==
                                    SymbolTable::Visibility::Public &&
                                !global->hasAttr("constant"));
}

/// Adds what `op` does other than through handles and callees.
void MemoryModel::addOwnAccess(Operation *op, MemoryAccess &access) {
  if (isa<func::CallOp, func::FuncOp>(op)) {
    // The declaration stands for a body that we cannot see.
    auto function = dyn_cast<func::FuncOp>(op);
    if (function && function.isExternal())
      access.reads = access.writes = access.isUnknown = true;
    return;
  }
  bool isOpaque = !declaresEffects(op);
  SmallVector<MemoryEffects::EffectInstance> effects = getEffects(op);
  access.reads |= isOpaque;
  access.writes |= isOpaque;
  access.isUnknown |= isOpaque;
  for (const MemoryEffects::EffectInstance &effect : effects) {
    access.reads |= isa<MemoryEffects::Read>(effect.getEffect());
    access.writes |= isa<MemoryEffects::Write>(effect.getEffect());
    if (isAnywhere(effect)) {
      access.isUnknown = true;
    } else if (isOnNothing(effect)) {
      access.places.push_back(effect.getResource());
      access.isNamed = true;
    } else if (effect.getValue() && !isHandle(effect.getValue().getType())) {
      // An address that is held in an integer.
      access.places.push_back(effect.getValue().getAsOpaquePointer());
    }
  }
  if (isOpaque || !effects.empty() ||
      llvm::any_of(op->getResultTypes(), isHandle))
    op->getAttrDictionary().walk<WalkOrder::PreOrder>([&](SymbolRefAttr name) {
      addGlobal(op, name, access);
      return WalkResult::skip();
    });
  // Any pointer that is made from an integer may be any that was made one.
  static constexpr char kAddresses = 0;
  if (isOneOf(op, {"llvm.inttoptr", "llvm.ptrtoint",
                   "memref.extract_aligned_pointer_as_index"})) {
    access.places.push_back(&kAddresses);
    access.exposes = true;
  }
}

/// The function that `op` calls, the module if it may be any, or else null.
static Operation *findCallee(Operation *op, SymbolTableCollection &symbols) {
  if (isa<func::CallIndirectOp>(op))
    return SymbolTable::getNearestSymbolTable(op);
  SymbolRefAttr name;
  if (auto custom = dyn_cast<CustomCallOp>(op))
    name = custom.getCalleeAttr();
  else if (auto call = dyn_cast<CallOpInterface>(op))
    name = dyn_cast<SymbolRefAttr>(call.getCallableForCallee());
  return name ? symbols.lookupNearestSymbolFrom(op, name) : nullptr;
}

const MemoryAccess &MemoryModel::summarize(Operation *callee) {
  auto [entry, isNew] = summaries.try_emplace(callee);
  MemoryAccess &summary = entry->second;
  if (!isNew)
    return summary;
  SetVector<Operation *> reached;
  reached.insert(callee);
  for (size_t next = 0; next < reached.size(); ++next)
    reached[next]->walk([&](Operation *op) {
      addOwnAccess(op, summary);
      if (Operation *inner = findCallee(op, symbols);
          inner && !isa<CustomCallOp>(op))
        reached.insert(inner);
    });
  llvm::sort(summary.places);
  summary.places.erase(llvm::unique(summary.places), summary.places.end());
  return summary;
}

MemoryAccess MemoryModel::getAccess(Operation *op) {
  MemoryAccess access;
  if (Operation *callee = findCallee(op, symbols))
    access = summarize(callee);
  // Its callee must have no side effects, but may read.
  if (isa<CustomCallOp>(op))
    access.writes = access.isUnknown = false;
  addOwnAccess(op, access);
  auto addHandles = [&](ValueRange values) {
    for (Value value : values)
      if (isHandle(value.getType()))
        access.places.push_back(value.getAsOpaquePointer());
  };
  addHandles(op->getOperands());
  addHandles(op->getResults());
  for (Region &region : op->getRegions()) {
    for (Block &block : region) {
      addHandles(block.getArguments());
      if (!block.empty())
        addHandles(block.back().getOperands());
    }
  }
  for (Block *successor : op->getSuccessors())
    addHandles(successor->getArguments());
  access.exposes |= access.isUnknown;
  return access;
}

void MemoryModel::findAliases(Operation *root) {
  auto join = [&](Value a, Value b) {
    if (isHandle(a.getType()))
      aliases.unionSets(a.getAsOpaquePointer(), b.getAsOpaquePointer());
  };
  SmallVector<MemoryPlace> escaped;
  root->walk([&](Operation *op) {
    // Control flow passes each handle on by itself.
    if (auto branch = dyn_cast<RegionBranchOpInterface>(op)) {
      RegionBranchSuccessorMapping mapping;
      branch.getSuccessorOperandInputMapping(mapping);
      for (auto &[operand, inputs] : mapping)
        for (Value input : inputs)
          join(operand->get(), input);
      return;
    }
    if (auto jump = dyn_cast<BranchOpInterface>(op)) {
      for (OpOperand &operand : op->getOpOperands())
        if (std::optional<BlockArgument> argument =
                jump.getSuccessorBlockArgument(operand.getOperandNumber()))
          join(operand.get(), *argument);
      return;
    }
    if (op == root ||
        (op->hasTrait<OpTrait::IsTerminator>() && op->getNumSuccessors() == 0))
      return;
    MemoryAccess access = getAccess(op);
    for (MemoryPlace place : access.places)
      aliases.unionSets(access.places.front(), place);
    if (access.exposes && !access.places.empty())
      escaped.push_back(access.places.front());
  });
  for (MemoryPlace place : escaped)
    exposed.insert(getClass(place));
}
