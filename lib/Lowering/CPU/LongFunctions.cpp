#include "LongFunctions.h"

#include "Lowering/CPU/Kernels/Emitter.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tad::cpu {
namespace {

using Piece = SmallVector<Operation *>;

/// Outlines pieces of one function. A value that enters or leaves a piece has a
/// slot in a frame on the stack, so that no function has many values alive.
class Outliner {
public:
  Outliner(func::FuncOp function, SymbolTable &symbols)
      : function(function), symbols(symbols) {}

  void run(ArrayRef<Piece> pieces);

private:
  Value locate(Emitter &b, Value frame, Value value);
  Value load(Emitter &b, Value frame, Value value);
  void store(Emitter &b, Value frame, Value value, Value computed);
  void outline(const Piece &piece, Value frame);

  func::FuncOp function;
  SymbolTable &symbols;
  DenseMap<Value, int64_t> slots;
  DenseMap<Operation *, const Piece *> owners;
};

} // namespace

constexpr size_t longestBlock = 768;
constexpr size_t longestPiece = 160;
constexpr size_t shortestPiece = 8;
constexpr int64_t slotBytes = 8;

static bool fitsSlot(Type type) {
  return isa<IndexType, LLVM::LLVMPointerType, Float16Type, BFloat16Type,
             Float32Type, Float64Type>(type) ||
         (type.isSignlessInteger() && type.getIntOrFloatBitWidth() <= 64);
}

static bool canMove(Operation *op) {
  return op->getNumRegions() == 0 && !op->hasTrait<OpTrait::IsTerminator>() &&
         !isa<LLVM::AllocaOp>(op) &&
         llvm::all_of(op->getOperandTypes(), fitsSlot) &&
         llvm::all_of(op->getResultTypes(), fitsSlot);
}

static bool isConstant(Operation *op) {
  return op && op->hasTrait<OpTrait::ConstantLike>();
}

/// An affine loop or access accepts no index that is loaded from the frame.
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
    // Any other op may restrict its body, or run it on threads, which would
    // share the frame.
    if (!isa<func::FuncOp, scf::ForOp, scf::WhileOp, scf::IfOp,
             scf::IndexSwitchOp, scf::ExecuteRegionOp>(block->getParentOp()))
      return WalkResult::skip();
    if (!llvm::hasNItemsOrMore(*block, longestBlock))
      return WalkResult::advance();
    pieces.emplace_back();
    for (Operation &op : *block) {
      if (isConstant(&op))
        continue;
      if (!canMove(&op) || pieces.back().size() == longestPiece)
        pieces.emplace_back();
      if (canMove(&op))
        pieces.back().push_back(&op);
    }
    return WalkResult::advance();
  });
  llvm::erase_if(
      pieces, [](const Piece &piece) { return piece.size() < shortestPiece; });
  return pieces;
}

Value Outliner::locate(Emitter &b, Value frame, Value value) {
  int64_t slot = slots.try_emplace(value, slots.size()).first->second;
  return b.advance({b.getI8Type(), frame, slot * slotBytes});
}

Value Outliner::load(Emitter &b, Value frame, Value value) {
  Value slot = locate(b, frame, value);
  if (isa<LLVM::LLVMPointerType>(value.getType()))
    return LLVM::LoadOp::create(b, value.getType(), slot);
  return b.load({value.getType(), slot});
}

void Outliner::store(Emitter &b, Value frame, Value value, Value computed) {
  Value slot = locate(b, frame, value);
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
  Value own = callee.getArgument(0);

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
      if (!owners.contains(source))
        store(caller, frame, operand, operand);
      copies.map(operand, load(b, own, operand));
    }
    b.clone(*op, copies);
    for (Value result : op->getResults())
      if (llvm::any_of(result.getUsers(), [&](Operation *user) {
            return owners.lookup(user) != &piece;
          }))
        store(b, own, result, copies.lookup(result));
  }
  func::ReturnOp::create(b);
  func::CallOp::create(caller, callee, frame);
}

void Outliner::run(ArrayRef<Piece> pieces) {
  for (const Piece &piece : pieces)
    for (Operation *op : piece)
      owners[op] = &piece;
  Emitter b(function.getLoc(), &function.front().front());
  Value provisional = b.allocateOnStack(0);
  for (const Piece &piece : pieces)
    outline(piece, provisional);

  // What stays behind reads the pieces' results from the frame.
  for (const Piece &piece : pieces) {
    for (Operation *op : piece) {
      for (OpOperand &use : llvm::make_early_inc_range(op->getUses())) {
        if (owners.contains(use.getOwner()))
          continue;
        Emitter user(use.getOwner()->getLoc(), use.getOwner());
        use.set(load(user, provisional, use.get()));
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
  provisional.replaceAllUsesWith(
      b.allocateOnStack(static_cast<int64_t>(slots.size()) * slotBytes));
  provisional.getDefiningOp()->erase();
}

/// Makes a function with many scalar polynomials call one copy of each.
static void sharePolynomials(ModuleOp module, SymbolTable &symbols) {
  constexpr size_t mostInline = 48;
  DenseMap<std::pair<OperationName, Type>, func::FuncOp> copies;
  for (func::FuncOp caller : llvm::to_vector(module.getOps<func::FuncOp>())) {
    SmallVector<Operation *> ops;
    caller.walk([&](Operation *op) {
      if (isa<math::ExpOp, math::TanhOp, math::SinOp, math::CosOp>(op) &&
          isa<FloatType>(op->getResult(0).getType()))
        ops.push_back(op);
    });
    if (ops.size() <= mostInline)
      continue;
    for (Operation *op : ops) {
      Type type = op->getResult(0).getType();
      ImplicitLocOpBuilder b(op->getLoc(), op->getContext());
      func::FuncOp &copy = copies[{op->getName(), type}];
      if (!copy) {
        copy = func::FuncOp::create(b.getLoc(), op->getName().getStringRef(),
                                    b.getFunctionType(type, type));
        copy.setPrivate();
        symbols.insert(copy);
        b.setInsertionPointToEnd(copy.addEntryBlock());
        Operation *inner = b.clone(*op);
        inner->setOperands(copy.getArguments());
        func::ReturnOp::create(b, inner->getResults());
      }
      b.setInsertionPoint(op);
      op->replaceAllUsesWith(func::CallOp::create(b, copy, op->getOperands()));
      op->erase();
    }
  }
}

void shortenFunctions(ModuleOp module, SymbolTable &symbols) {
  sharePolynomials(module, symbols);
  for (func::FuncOp function : llvm::to_vector(module.getOps<func::FuncOp>()))
    if (SmallVector<Piece> pieces = findPieces(function); !pieces.empty())
      Outliner(function, symbols).run(pieces);
}

} // namespace mlir::tad::cpu
