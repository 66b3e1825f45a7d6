// Loops and branches carry the contents of the buffers that they write:
//
//   scf.for %i { memref.store %x, %m[%i] }
// ->
//   %m1 = scf.for %i iter_args(%m = %m0) { yield tensor.insert %x into %m[%i] }

#include "Lifter.h"
#include "tensorad/Dialect/Dependence.h"
#include "tensorad/Dialect/Ops.h"

#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tad::buffers {

static OperationName getName(Builder &b, StringRef name) {
  return {name, b.getContext()};
}

FailureOr<bool> Lifter::addToJoin(Join &join, const LiftedValues &values,
                                  Scope *from, Operation *op) {
  FailureOr<bool> changed = join.add(b, values, from);
  for (const View &view : join.getCulprits())
    obstruct(view, op,
             "chooses between a buffer and one that stays memory, or among too "
             "many");
  return changed;
}

/// Ends the current scope with `values` and the contents of `carried`.
void Lifter::buildYield(OperationName name, SmallVector<Value> values,
                        const SetVector<Buffer *> &carried) {
  for (Buffer *buffer : carried)
    values.push_back(scope->get(buffer));
  b.create(b.getLoc(), name.getIdentifier(), values);
}

/// Makes an op with these operands and results, followed by the contents of
/// `carried` before and after it.
Operation *Lifter::buildCarrying(CreateOp create, SmallVector<Value> inits,
                                 SmallVector<Type> types,
                                 const SetVector<Buffer *> &carried) {
  for (Buffer *buffer : carried) {
    inits.push_back(scope->get(buffer));
    types.push_back(buffer->getContentsType());
  }
  Operation *op = create(inits, types);
  for (auto [buffer, result] :
       llvm::zip_equal(carried, op->getResults().take_back(carried.size())))
    scope->set(buffer, result);
  return op;
}

/// Binds the results of `op` to those of a new op with `count` regions, of
/// which one runs.
bool Lifter::buildBranches(Operation *op, unsigned count,
                           function_ref<LiftedValues(unsigned)> buildBranch,
                           CreateOp create) {
  Join join(buffers);
  std::deque<Scope> branches;
  SmallVector<LiftedValues> yielded;
  SetVector<Buffer *> written;
  for (unsigned number = 0; number < count; ++number) {
    Scope &branch = branches.emplace_back(scope, Scope::Kind::Once);
    Within within(*this, branch);
    yielded.push_back(buildBranch(number));
    if (failed(addToJoin(join, yielded.back(), &branch, op)))
      return false;
    written.insert_range(branch.getWritten());
  }
  OperationName yield = getName(b, scf::YieldOp::getOperationName());
  // An op with one region has a terminator of its own.
  if (count == 1)
    yield = op->getRegion(0).front().back().getName();
  for (auto [branch, values] : llvm::zip_equal(branches, yielded)) {
    Within within(*this, branch);
    buildYield(yield, join.pack(b, values, &branch, branch), written);
  }
  Operation *built = buildCarrying(create, {}, join.getTypes(b), written);
  for (auto [region, branch] : llvm::zip_equal(built->getRegions(), branches))
    region.takeBody(branch.getRegion());
  bind(op->getResults(), join.unpack(built->getResults(), *scope));
  return true;
}

bool Lifter::liftBranches(Operation *op) {
  return buildBranches(
      op, op->getNumRegions(),
      [&](unsigned number) {
        Region &region = op->getRegion(number);
        return region.empty() ? LiftedValues() : liftBlock(region.front());
      },
      [&](ValueRange, TypeRange types) {
        return recreate(op, lookUp(op->getOperands()), types);
      });
}

bool Lifter::liftSelect(arith::SelectOp op) {
  if (!isLifted(op.getTrueValue()) && !isLifted(op.getFalseValue()))
    return false;
  Value condition = lookUp(op.getCondition());
  LiftedValues choices = getLifted(op->getOperands().drop_front());
  std::optional<View> x = choices[0].view, y = choices[1].view;
  if (!x || !y || x->selector || y->selector ||
      x->dims.size() != y->dims.size())
    return buildBranches(
        op, 2, [&](unsigned number) { return LiftedValues{choices[number]}; },
        [&](ValueRange, TypeRange types) {
          return scf::IfOp::create(b, types, condition);
        });
  // The condition is the selector, so two selects on it are known to agree.
  x->pad(b, y->offsets.size());
  y->pad(b, x->offsets.size());
  for (auto [field, other] : llvm::zip_equal(x->getFields(), y->getFields()))
    *field = select(b, condition, *field, *other);
  if (x->getBuffer() != y->getBuffer()) {
    x->buffers = {y->getBuffer(), x->getBuffer()};
    x->selector = condition;
  }
  bind(op.getResult(), *x);
  return true;
}

/// Copies an op that uses a view of one of several buffers into a branch for
/// each. A loop is copied as a whole, so that its trips do not branch:
///
///   %m = arith.select %c, %a, %b
///   scf.for { memref.store %x, %m[%i] }
/// ->
///   scf.if %c { scf.for { store to %a } } else { scf.for { store to %b } }
bool Lifter::liftByCases(Operation *op) {
  constexpr size_t kMostCopiesOfRegions = 4;
  llvm::MapVector<Value, size_t> selectors;
  auto addSelectors = [&](ValueRange values) {
    for (Value value : values)
      if (auto found = frame->views.find(value); found != frame->views.end())
        if (const View &view = found->second;
            view.selector && !assumed.contains(view.selector))
          selectors[view.selector] = view.buffers.size();
  };
  if (!isa<scf::ForOp, scf::WhileOp>(op))
    addSelectors(op->getOperands());
  if (selectors.empty() && op->getNumRegions() > 0) {
    addSelectors(getUsedValues(op).getArrayRef());
    size_t copies = 1;
    for (auto [selector, count] : selectors) {
      copies *= count;
      if (copies > kMostCopiesOfRegions)
        return false;
    }
  }
  if (selectors.empty())
    return false;

  auto [selector, count] = selectors.front();
  bool built = buildBranches(
      op, count,
      [&](unsigned region) {
        // The first region of either op is that of the last case.
        assumed[selector] = (region + count - 1) % count;
        lift(op);
        LiftedValues results = getLifted(op->getResults());
        assumed.erase(selector);
        return results;
      },
      [&](ValueRange, TypeRange types) -> Operation * {
        if (count == 2)
          return scf::IfOp::create(b, types, createIsCase(b, selector, 1));
        return scf::IndexSwitchOp::create(
            b, types, selector, llvm::to_vector(llvm::seq<int64_t>(count - 1)),
            count - 1);
      });
  if (!built)
    keep(op);
  return true;
}

/// Adds arguments of `types` to the block of `scope`.
static ValueRange addArguments(Scope &scope, TypeRange types, Location loc) {
  Block &block = scope.getBlock();
  block.addArguments(types, SmallVector<Location>(types.size(), loc));
  return block.getArguments().take_back(types.size());
}

/// The body is built again for as long as what it yields widens the join.
std::optional<LiftedValues> Lifter::buildFor(Operation *op, Type counter,
                                             const LiftedValues &inits,
                                             LoopBody buildBody,
                                             CreateOp create) {
  Join join(buffers);
  FailureOr<bool> widened = addToJoin(join, inits, nullptr, op);
  while (succeeded(widened)) {
    Scope body(scope, Scope::Kind::Repeated);
    {
      Within within(*this, body);
      Value index = body.getBlock().addArgument(counter, b.getLoc());
      LiftedValues yielded = buildBody(
          index,
          join.unpack(addArguments(body, join.getTypes(b), b.getLoc()), body));
      widened = addToJoin(join, yielded, &body, op);
      if (failed(widened) || *widened)
        continue;
      buildYield(getName(b, scf::YieldOp::getOperationName()),
                 join.pack(b, yielded, &body, body), body.getWritten());
    }
    body.close(body.getWritten(), b.getLoc());
    Operation *loop =
        buildCarrying(create, join.pack(b, inits, nullptr, *scope),
                      join.getTypes(b), body.getWritten());
    loop->getRegion(0).takeBody(body.getRegion());
    return join.unpack(loop->getResults(), *scope);
  }
  return std::nullopt;
}

bool Lifter::liftWhile(scf::WhileOp op) {
  LiftedValues inits = getLifted(op.getInits());
  Join entry(buffers);
  FailureOr<bool> widened = addToJoin(entry, inits, nullptr, op);
  while (succeeded(widened)) {
    Join exit(buffers);
    Scope before(scope, Scope::Kind::Repeated);
    Scope after(scope, Scope::Kind::Repeated);
    auto liftRegion = [&](Scope &region, Join &join, Block &block) {
      Within within(*this, region);
      bind(block.getArguments(),
           join.unpack(addArguments(region, join.getTypes(b), b.getLoc()),
                       region));
      return liftBlock(block);
    };
    LiftedValues forwarded = liftRegion(before, entry, *op.getBeforeBody());
    Value condition = forwarded.front().value;
    forwarded.erase(forwarded.begin());
    if (failed(addToJoin(exit, forwarded, &before, op)))
      return false;
    LiftedValues yielded = liftRegion(after, exit, *op.getAfterBody());
    widened = addToJoin(entry, yielded, &after, op);
    if (failed(widened) || *widened)
      continue;

    SetVector<Buffer *> written = before.getWritten();
    written.insert_range(after.getWritten());
    {
      Within within(*this, before);
      SmallVector<Value> operands = exit.pack(b, forwarded, &before, before);
      operands.insert(operands.begin(), condition);
      buildYield(op.getConditionOp()->getName(), operands, written);
    }
    {
      Within within(*this, after);
      buildYield(op.getYieldOp()->getName(),
                 entry.pack(b, yielded, &after, after), written);
    }
    before.close(written, b.getLoc());
    after.close(written, b.getLoc());
    Operation *loop = buildCarrying(
        [&](ValueRange operands, TypeRange types) {
          return recreate(op, operands, types);
        },
        entry.pack(b, inits, nullptr, *scope), exit.getTypes(b), written);
    loop->getRegion(0).takeBody(before.getRegion());
    loop->getRegion(1).takeBody(after.getRegion());
    bind(op.getResults(), exit.unpack(loop->getResults(), *scope));
    return true;
  }
  return false;
}

bool Lifter::liftControlFlow(Operation *op) {
  auto inlineRegion = [&] {
    if (!op->getRegion(0).hasOneBlock())
      return false;
    hasInlined = true;
    bind(op->getResults(), liftBlock(op->getRegion(0).front()));
    return true;
  };
  return llvm::TypeSwitch<Operation *, bool>(op)
      .Case<scf::IfOp, scf::IndexSwitchOp, CheckpointOp>(
          [&](Operation *) { return liftBranches(op); })
      .Case([&](scf::ExecuteRegionOp) { return inlineRegion(); })
      .Case([&](memref::AllocaScopeOp) {
        // Without its scope, an `alloca` that stays would grow the stack on
        // each trip of a loop.
        WalkResult stays = op->walk([&](memref::AllocaOp alloca) {
          Value buffer = alloca.getResult();
          return WalkResult(
              failure(facts.memory.contains(buffer.getAsOpaquePointer())));
        });
        return stays.wasInterrupted() ? liftBranches(op) : inlineRegion();
      })
      .Case([&](scf::WhileOp loop) { return liftWhile(loop); })
      .Case([&](scf::ForOp loop) {
        std::optional<LiftedValues> results = buildFor(
            op, loop.getStep().getType(), getLifted(loop.getInitArgs()),
            [&](Value index, const LiftedValues &carried) {
              bind(loop.getInductionVar(), index);
              bind(loop.getRegionIterArgs(), carried);
              return liftBlock(*loop.getBody());
            },
            [&](ValueRange inits, TypeRange types) {
              SmallVector<Value> operands = lookUp(
                  op->getOperands().take_front(loop.getNumControlOperands()));
              llvm::append_range(operands, inits);
              return recreate(op, operands, types);
            });
        if (results)
          bind(op->getResults(), *results);
        return results.has_value();
      })
      .Default([](Operation *) { return false; });
}

} // namespace mlir::tad::buffers
