#include "Payload.h"
#include "tensorad/Dialect/Shapes.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::tad::raising {

BackwardSlice::BackwardSlice(const Nest &nest, ArrayRef<Value> roots,
                             ArrayRef<Value> given, Value computed) {
  auto add = [&](ValueRange sources) {
    for (Value source : sources)
      if (nest.contains(source) && !isa<TensorType>(source.getType()) &&
          !llvm::is_contained(given, source))
        values.insert(source);
  };
  add(roots);
  for (size_t next = 0; next < values.size(); ++next) {
    Value value = values[next];
    Operation *op = value.getDefiningOp();
    if (const auto *read = nest.reads.find(value);
        read != nest.reads.end() && read->second.isSlice && value != computed) {
      reads.push_back(value);
    } else if (!op) {
      scf::ForOp loop = scf::getForInductionVarOwner(value);
      assert(loop.getInductionVar() == value && "a running value escapes");
      add(loop.getLowerBound());
    } else {
      assert(!isa<scf::ForOp>(op) && "a running value escapes");
      add(op->getOperands());
      for (Region &region : op->getRegions())
        add(region.front().back().getOperand(
            cast<OpResult>(value).getResultNumber()));
    }
  }
}

static SmallVector<Value> getRoots(const Statement &statement) {
  SmallVector<Value> roots = {statement.value};
  if (!statement.isGuarded())
    return roots;
  for (Operation *op = statement.op;
       auto branch = dyn_cast<scf::IfOp>(op->getParentOp()); op = branch)
    roots.push_back(branch.getCondition());
  return roots;
}

static SmallVector<Value> addRunning(const Statement &statement,
                                     ArrayRef<Value> given) {
  SmallVector<Value> all(given);
  if (statement.reduction)
    all.push_back(statement.reduction->running);
  return all;
}

BackwardSlice::BackwardSlice(const Nest &nest, const Statement &statement,
                             ArrayRef<Value> given)
    : BackwardSlice(nest, getRoots(statement), addRunning(statement, given),
                    statement.target.version) {}

PayloadBuilder::PayloadBuilder(OpBuilder &outer, InvariantBuilder &invariants,
                               const Nest &nest, Location loc,
                               const Domain &loops,
                               ArrayRef<OpFoldResult> trips,
                               const BackwardSlice &slice)
    : GenericBuilderBase(outer, loc, trips), invariants(invariants), nest(nest),
      loops(loops), slice(slice) {
  startBody(region);
}

Value PayloadBuilder::read(Indexed input) {
  if (!isa<TensorType>(input.value.getType()))
    return input.value;
  for (const Operand &known : inputs)
    if (known.value == input.value && known.map == input.map)
      return known.element;
  return addInput(input);
}

Value PayloadBuilder::getCounter(const Loop &loop) {
  scf::ForOp op = loop.op;
  Type type = op.getInductionVar().getType();
  Value trip = getValueOrCreateCastToIndexLike(
      *this, loc, type,
      linalg::IndexOp::create(*this, loc,
                              llvm::find(loops, &loop) - loops.begin()));
  Value step =
      arith::ConstantOp::create(*this, loc, getIntegerAttr(type, loop.step));
  return createOrFold<arith::AddIOp>(
      loc, createOrFold<arith::MulIOp>(loc, trip, step),
      copies.lookupOrDefault(op.getLowerBound()));
}

void PayloadBuilder::copyScalar(Operation *op) {
  // The statements keep the sizes of the tensors that they write.
  if (auto size = dyn_cast<tensor::DimOp>(op)) {
    Value tensor = nest.getVersion(size.getSource());
    while (auto write = tensor.getDefiningOp<tensor::InsertOp>()) {
      if (!nest.contains(tensor))
        break;
      tensor = nest.getVersion(write.getDest());
    }
    copies.map(size.getResult(), invariants.getValue(getSize(
                                     invariants, loc, invariants.hoist(tensor),
                                     *size.getConstantIndex())));
    return;
  }
  if (op->hasTrait<OpTrait::ConstantLike>()) {
    copies.map(op->getResult(0), invariants.hoist(op->getResult(0)));
    return;
  }
  if (auto gather = dyn_cast<tensor::ExtractOp>(op))
    copies.map(gather.getTensor(),
               invariants.hoist(nest.getVersion(gather.getTensor())));
  clone(*op, copies);
}

/// Copies the results that are needed, and adds one for the wanted value if the
/// branch holds its user. Returns that one.
Value PayloadBuilder::copy(scf::IfOp op) {
  SmallVector<Value> kept =
      llvm::filter_to_vector(ValueRange(op.getResults()), [&](Value result) {
        return slice.values.contains(result) && !copies.contains(result);
      });
  bool holdsUser = user && op->isAncestor(user);
  if (kept.empty() && !holdsUser)
    return {};
  auto copyRegion = [&](Region &original) {
    return [&](OpBuilder &b, Location) {
      InsertionGuard guard(*this);
      setInsertionPointToEnd(b.getBlock());
      Value found = copy(original.front());
      SmallVector<Value> yielded = llvm::map_to_vector(kept, [&](Value result) {
        return copies.lookupOrDefault(original.front().back().getOperand(
            cast<OpResult>(result).getResultNumber()));
      });
      if (holdsUser)
        yielded.push_back(found ? found : otherwise);
      scf::YieldOp::create(*this, op.getLoc(), yielded);
    };
  };
  auto branch = scf::IfOp::create(
      *this, op.getLoc(), copies.lookupOrDefault(op.getCondition()),
      copyRegion(op.getThenRegion()), copyRegion(op.getElseRegion()));
  copies.map(kept, branch.getResults());
  return holdsUser ? branch.getResults().back() : Value();
}

/// Returns the wanted value, if `block` holds its user.
Value PayloadBuilder::copy(Block &block) {
  Value found;
  for (const Loop *loop : loops)
    if (Value counter = scf::ForOp(loop->op).getInductionVar();
        counter.getParentBlock() == &block && slice.values.contains(counter))
      copies.map(counter, getCounter(*loop));
  for (Operation &op : block) {
    Value inner;
    if (&op == user)
      inner = copies.lookupOrDefault(wanted);
    else if (auto loop = dyn_cast<scf::ForOp>(op))
      inner = copy(*loop.getBody());
    else if (auto branch = dyn_cast<scf::IfOp>(op))
      inner = copy(branch);
    else if (llvm::any_of(op.getResults(), [&](Value result) {
               return slice.values.contains(result) && !copies.contains(result);
             }))
      copyScalar(&op);
    found = found ? found : inner;
  }
  return found;
}

Value PayloadBuilder::compute(Value value, Operation *user, Value otherwise) {
  wanted = value;
  this->user = user;
  this->otherwise = otherwise;
  Value found = copy(*scf::ForOp(nest.root).getBody());
  return found ? found : copies.lookupOrDefault(value);
}

Value PayloadBuilder::finish(Value element) {
  linalg::YieldOp::create(*this, loc, element);
  if (SmallVector<int64_t> unsized = findLoopsWithoutSize(); !unsized.empty())
    addSizeInput(unsized);
  return createOp(inferIteratorTypes()).getResult(0);
}

} // namespace mlir::tad::raising
