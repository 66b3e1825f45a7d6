#include "LongFunctions.h"

#include "Lowering/CPU/Kernels/Emitter.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

#include <cassert>

namespace mlir::tad::cpu {
namespace {

/// Consecutive ops of one block, without its constants, that become a function.
using Piece = SmallVector<Operation *>;

/// Outlines pieces of one function. Each value that enters or leaves a piece is
/// passed in a slot of a frame on the stack. As arguments and results, they
/// would all be live in the caller, whose register allocation would stay slow.
class Outliner {
public:
  Outliner(func::FuncOp function, SymbolTable &symbols)
      : function(function), symbols(symbols) {}

  void run(ArrayRef<Piece> pieces);

private:
  Value getSlot(Emitter &b, Value frame, Value value);
  Value load(Emitter &b, Value frame, Value value);
  void store(Emitter &b, Value frame, Value value, Value computed);
  void outline(const Piece &piece, Value frame);

  func::FuncOp function;
  SymbolTable &symbols;
  DenseMap<Value, int64_t> slots;
  /// The piece of each op that is outlined.
  DenseMap<Operation *, const Piece *> owners;
};

} // namespace

constexpr size_t minOpsToSplit = 768;
constexpr size_t maxPieceOps = 160;
constexpr size_t minPieceOps = 8;
constexpr int64_t slotBytes = 8;

static bool fitsSlot(Type type) {
  return isa<IndexType, LLVM::LLVMPointerType, Float16Type, BFloat16Type,
             Float32Type, Float64Type>(type) ||
         (type.isSignlessInteger() && type.getIntOrFloatBitWidth() <= 64);
}

static bool canOutline(Operation *op) {
  return op->getNumRegions() == 0 && !op->hasTrait<OpTrait::IsTerminator>() &&
         !isa<LLVM::AllocaOp>(op) &&
         llvm::all_of(op->getOperandTypes(), fitsSlot) &&
         llvm::all_of(op->getResultTypes(), fitsSlot);
}

static bool isConstant(Operation *op) {
  return op && op->hasTrait<OpTrait::ConstantLike>();
}

/// Whether `function` has an affine loop or access. An index that is loaded
/// from the frame would not be a valid dimension or symbol for it.
static bool hasAffineCode(func::FuncOp function) {
  auto check = [](Operation *op) {
    return WalkResult(
        failure(isa_and_present<affine::AffineDialect>(op->getDialect()) &&
                (op->getNumRegions() > 0 || !isMemoryEffectFree(op))));
  };
  return function.walk(check).wasInterrupted();
}

static SmallVector<Piece> findPieces(func::FuncOp function) {
  if (hasAffineCode(function))
    return {};
  SmallVector<Piece> pieces;
  function.walk<WalkOrder::PreOrder>([&](Block *block) {
    // Any other op may forbid calls in its body, or run it on several threads,
    // which would race on the frame.
    if (!isa<func::FuncOp, scf::ForOp, scf::WhileOp, scf::IfOp,
             scf::IndexSwitchOp, scf::ExecuteRegionOp>(block->getParentOp()))
      return WalkResult::skip();
    if (!llvm::hasNItemsOrMore(*block, minOpsToSplit))
      return WalkResult::advance();
    pieces.emplace_back();
    for (Operation &op : *block) {
      if (isConstant(&op))
        continue;
      if (!canOutline(&op) || pieces.back().size() == maxPieceOps)
        pieces.emplace_back();
      if (canOutline(&op))
        pieces.back().push_back(&op);
    }
    return WalkResult::advance();
  });
  llvm::erase_if(pieces,
                 [](const Piece &piece) { return piece.size() < minPieceOps; });
  return pieces;
}

Value Outliner::getSlot(Emitter &b, Value frame, Value value) {
  assert(fitsSlot(value.getType()) && "the value is too large for a slot");
  int64_t slot = slots.try_emplace(value, slots.size()).first->second;
  return b.advance({b.getI8Type(), frame, slot * slotBytes});
}

Value Outliner::load(Emitter &b, Value frame, Value value) {
  Value slot = getSlot(b, frame, value);
  if (isa<LLVM::LLVMPointerType>(value.getType()))
    return LLVM::LoadOp::create(b, value.getType(), slot);
  return b.load({value.getType(), slot});
}

void Outliner::store(Emitter &b, Value frame, Value value, Value computed) {
  Value slot = getSlot(b, frame, value);
  if (isa<LLVM::LLVMPointerType>(value.getType()))
    LLVM::StoreOp::create(b, computed, slot);
  else
    b.store(computed, {value.getType(), slot});
}

void Outliner::outline(const Piece &piece, Value frame) {
  Emitter caller(piece.front()->getLoc(), piece.front());
  auto callee = func::FuncOp::create(
      caller.getLoc(), ("tad.piece." + Twine(slots.size())).str(),
      caller.getFunctionType(frame.getType(), {}));
  callee.setPrivate();
  symbols.insert(callee);
  Emitter b(caller.getLoc(), caller.getContext());
  b.setInsertionPointToEnd(callee.addEntryBlock());
  Value calleeFrame = callee.getArgument(0);

  IRMapping copies;
  for (Operation *op : piece) {
    for (Value operand : op->getOperands()) {
      Operation *source = operand.getDefiningOp();
      if (copies.contains(operand))
        continue;
      if (isConstant(source)) {
        b.clone(*source, copies);
        continue;
      }
      // The result of another piece is in the frame already.
      if (!owners.contains(source))
        store(caller, frame, operand, operand);
      copies.map(operand, load(b, calleeFrame, operand));
    }
    b.clone(*op, copies);
    for (Value result : op->getResults())
      if (llvm::any_of(result.getUsers(), [&](Operation *user) {
            return owners.lookup(user) != &piece;
          }))
        store(b, calleeFrame, result, copies.lookup(result));
  }
  func::ReturnOp::create(b);
  func::CallOp::create(caller, callee, frame);
}

void Outliner::run(ArrayRef<Piece> pieces) {
  for (const Piece &piece : pieces)
    for (Operation *op : piece)
      owners[op] = &piece;
  Emitter b(function.getLoc(), &function.front().front());
  // The size of the frame is known only at the end.
  Value placeholder = b.allocateOnStack(0);
  for (const Piece &piece : pieces)
    outline(piece, placeholder);

  // The ops that are not outlined load the pieces' results from the frame.
  for (const Piece &piece : pieces) {
    for (Operation *op : piece) {
      for (OpOperand &use : llvm::make_early_inc_range(op->getUses())) {
        if (owners.contains(use.getOwner()))
          continue;
        Emitter user(use.getOwner()->getLoc(), use.getOwner());
        use.set(load(user, placeholder, use.get()));
      }
    }
  }
  for (const Piece &piece : pieces) {
    for (Operation *op : piece) {
      op->dropAllUses();
      op->erase();
    }
  }
  b.setInsertionPointToStart(&function.front());
  placeholder.replaceAllUsesWith(
      b.allocateOnStack(static_cast<int64_t>(slots.size()) * slotBytes));
  placeholder.getDefiningOp()->erase();
}

void splitLongFunctions(ModuleOp module, SymbolTable &symbols,
                        Explainer explain) {
  for (func::FuncOp function : llvm::to_vector(module.getOps<func::FuncOp>())) {
    SmallVector<Piece> pieces = findPieces(function);
    if (pieces.empty())
      continue;
    explain(function.getLoc(),
            "split into {0} pieces: it has a block of {1} ops or more",
            pieces.size(), minOpsToSplit);
    Outliner(function, symbols).run(pieces);
  }
}

} // namespace mlir::tad::cpu
