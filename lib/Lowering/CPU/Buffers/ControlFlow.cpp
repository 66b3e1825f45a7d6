// Loops and branches. A tensor crosses the boundary of a region as a pointer to
// a buffer that the receiver then owns, followed by its dynamic sizes. One that
// comes back where it was need not cross at all.

#include "Bufferizer.h"

namespace mlir::tad::cpu {

/// A tensor of one element crosses as that element.
static bool crossesAsScalar(Type type) {
  auto tensor = cast<RankedTensorType>(type);
  return tensor.hasStaticShape() && tensor.getNumElements() == 1;
}

static SmallVector<Type> getPackedTypes(Emitter &b, TypeRange types) {
  SmallVector<Type> packed;
  for (Type type : types) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    if (!tensor || crossesAsScalar(type)) {
      packed.push_back(tensor ? tensor.getElementType() : type);
      continue;
    }
    packed.push_back(b.getPointerType());
    packed.append(tensor.getNumDynamicDims(), b.getIndexType());
  }
  return packed;
}

void Bufferizer::pack(const View &view, Type type, Values &packed) {
  if (crossesAsScalar(type)) {
    packed.push_back(getElement(view, Indices(view.sizes.size())));
    return;
  }
  packed.push_back(view.buffer->pointer);
  for (auto [size, known] :
       llvm::zip_equal(view.sizes, cast<ShapedType>(type).getShape()))
    if (ShapedType::isDynamic(known))
      packed.push_back(b.materialize(size));
}

ValueRange Bufferizer::unpack(Value value, ValueRange packed) {
  Value first = packed.front();
  packed = packed.drop_front();
  auto type = dyn_cast<RankedTensorType>(value.getType());
  if (!type) {
    scalars.map(value, first);
    return packed;
  }
  Indices sizes(type.getShape());
  for (Index &size : sizes) {
    if (size == ShapedType::kDynamic) {
      size = Index::symbol(packed.front());
      packed = packed.drop_front();
    }
  }
  Type element = type.getElementType();
  bind(value,
       crossesAsScalar(type)
           ? View::uniform(element, first, sizes)
           : View::dense(element, arena.adopt(first, Buffer::Rights::Own),
                         sizes));
  return packed;
}

void Bufferizer::enter(ValueRange originals, ValueRange packed) {
  for (Value value : originals)
    packed = unpack(value, packed);
}

/// Starts a block whose arguments stand for `originals`.
Block *Bufferizer::addBlock(Region &region, ValueRange originals) {
  SmallVector<Type> types = getPackedTypes(b, originals.getTypes());
  Block *block = b.createBlock(&region, {}, types,
                               SmallVector<Location>(types.size(), b.getLoc()));
  enter(originals, block->getArguments());
  return block;
}

View Bufferizer::takeWhole(Exit &exit, const View &view,
                           Buffer::Rights needed) {
  bool isTaken = view.isWhole && view.buffer->rights >= needed &&
                 exit.dying.remove(view.buffer);
  View whole = isTaken ? view : duplicate(view);
  arena.handOver(whole.buffer);
  return whole;
}

void Bufferizer::releaseDying(Exit &exit) {
  for (Buffer *buffer : exit.dying)
    arena.release(b, buffer);
}

Values Bufferizer::leave(Exit &exit, const BitVector &skipped) {
  b.setInsertionPointToEnd(exit.block);
  for (unsigned number : skipped.set_bits())
    if (const std::optional<View> &view = exit.views[number])
      exit.dying.remove(view->buffer);
  Values packed;
  for (auto [number, operand, view] :
       llvm::enumerate(exit.terminator->getOperands(), exit.views)) {
    Type type = operand.getType();
    if (!view)
      packed.push_back(scalars.lookup(operand));
    else if (skipped.empty() || !skipped[number])
      pack(crossesAsScalar(type) ? *view
                                 : takeWhole(exit, *view, Buffer::Rights::Own),
           type, packed);
  }
  releaseDying(exit);
  return packed;
}

/// An op like `original`, with other operands, results and regions.
static Operation *
recreate(Emitter &b, Operation *original, ValueRange operands, TypeRange types,
         MutableArrayRef<std::unique_ptr<Region>> regions = {}) {
  return b.create(OperationState(original->getLoc(), original->getName(),
                                 operands, types, original->getAttrs(), {},
                                 regions));
}

static SmallVector<std::unique_ptr<Region>> createRegions(Operation *op) {
  return llvm::map_to_vector(
      op->getRegions(), [](Region &) { return std::make_unique<Region>(); });
}

void Bufferizer::lowerBranches(Operation *op) {
  // Each branch gets what dies here, if it may have a use for the memory.
  SmallVector<std::pair<Value, View>, 0> inherited;
  for (Value tensor : reads.keys())
    if (llvm::is_contained(op->getResultTypes(), tensor.getType()))
      claim(tensor, op, [&](Value alias) { return diesAt(alias, op); });
  for (Value tensor : reads.keys())
    if (op->getNumResults() > 0 && diesAt(tensor, op))
      inherited.emplace_back(tensor, getView(tensor));
  Values tensors = llvm::to_vector(llvm::make_first_range(inherited));

  OpBuilder::InsertPoint after = b.saveInsertionPoint();
  SmallVector<std::unique_ptr<Region>> regions = createRegions(op);
  SmallVector<Exit, 2> exits;
  for (auto [original, region] : llvm::zip_equal(op->getRegions(), regions)) {
    if (original.empty())
      continue;
    for (const auto &[tensor, view] : inherited)
      bind(tensor, view);
    addBlock(*region, {});
    exits.push_back(lowerBlock(original.front(), tensors));
  }

  BitVector stays(op->getNumResults());
  Values crossing;
  for (auto [number, view] : llvm::enumerate(exits.front().views)) {
    stays[number] =
        view && exits.size() > 1 && llvm::all_of(exits, [&](const Exit &exit) {
          return exit.views[number] == view;
        });
    if (view && stays[number])
      bind(op->getResult(number), *view);
    else
      crossing.push_back(op->getResult(number));
  }
  for (Exit &exit : exits)
    recreate(b, exit.terminator, leave(exit, stays), {});
  b.restoreInsertionPoint(after);
  enter(crossing,
        recreate(b, op, scalars.lookup(op->getOperand(0)),
                 getPackedTypes(b, TypeRange(ValueRange(crossing))), regions)
            ->getResults());
}

/// Gives each of `holders` a whole buffer with the elements of its init.
void Bufferizer::acquireInits(ValueRange inits, ValueRange holders) {
  for (auto [init, holder] : llvm::zip_equal(inits, holders))
    if (isTensor(init))
      bind(holder,
           crossesAsScalar(init.getType())
               ? View::uniform(getElementTypeOrSelf(init),
                               getElement(getView(init),
                                          Indices(getView(init).sizes.size())),
                               getView(init).sizes)
               : acquire(init, /*needsWhole=*/true));
}

/// Hands `view`, which `acquireInits` found for `init`, over to a loop.
void Bufferizer::packInit(Value init, View view, Values &packed) {
  if (view.buffer) {
    if (view.buffer->rights != Buffer::Rights::Own)
      view = duplicate(view);
    view.buffer->aliases.clear();
    arena.handOver(view.buffer);
  }
  pack(view, init.getType(), packed);
}

void Bufferizer::lower(scf::ForOp op) {
  acquireInits(op.getInitArgs(), op.getResults());
  OpBuilder::InsertPoint after = b.saveInsertionPoint();
  SmallVector<std::unique_ptr<Region>> regions = createRegions(op);
  Block *body = addBlock(*regions[0], op.getBody()->getArguments());
  Exit exit = lowerBlock(*op.getBody());
  BitVector stays(op.getNumResults());
  for (auto [number, argument] : llvm::enumerate(op.getRegionIterArgs())) {
    const std::optional<View> &view = exit.views[number];
    stays[number] = view && view->buffer && *view == getView(argument);
  }
  recreate(b, exit.terminator, leave(exit, stays), {});

  b.restoreInsertionPoint(after);
  Values operands;
  for (Value bound : op->getOperands().take_front(op.getNumControlOperands()))
    operands.push_back(scalars.lookup(bound));
  Values crossing;
  unsigned next = 1;
  for (auto [number, init, result] :
       llvm::enumerate(op.getInitArgs(), op.getResults())) {
    Values packed;
    if (!isTensor(init)) {
      packed.push_back(scalars.lookup(init));
    } else if (!stays[number]) {
      View view = getView(result);
      unbind(result);
      packInit(init, std::move(view), packed);
    } else {
      pack(getView(result), init.getType(), packed);
      for (Value outside : packed) {
        body->getArgument(next).replaceAllUsesWith(outside);
        body->eraseArgument(next);
      }
      continue;
    }
    next += packed.size();
    operands.append(packed);
    crossing.push_back(result);
  }
  enter(crossing,
        recreate(b, op, operands,
                 getPackedTypes(b, TypeRange(ValueRange(crossing))), regions)
            ->getResults());
}

void Bufferizer::lower(scf::WhileOp op) {
  ValueRange arguments = op.getBeforeArguments();
  acquireInits(op.getInits(), arguments);
  Values operands;
  for (auto [init, argument] : llvm::zip_equal(op.getInits(), arguments)) {
    if (!isTensor(init)) {
      operands.push_back(scalars.lookup(init));
      continue;
    }
    unbind(argument);
    packInit(init, getView(argument), operands);
  }
  OpBuilder::InsertPoint after = b.saveInsertionPoint();
  SmallVector<std::unique_ptr<Region>> regions = createRegions(op);
  for (auto [original, region] : llvm::zip_equal(op->getRegions(), regions)) {
    addBlock(*region, original.getArguments());
    Exit exit = lowerBlock(original.front());
    recreate(b, exit.terminator, leave(exit), {});
  }
  b.restoreInsertionPoint(after);
  enter(
      op.getResults(),
      recreate(b, op, operands, getPackedTypes(b, op.getResultTypes()), regions)
          ->getResults());
}

} // namespace mlir::tad::cpu
