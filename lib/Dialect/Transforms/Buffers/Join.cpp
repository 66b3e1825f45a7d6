#include "Join.h"
#include "Contents.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace mlir::tad::buffers {

/// An access through a view is copied for each case.
constexpr size_t kMostCases = 64;

Buffer *Join::getSlot(size_t position, const Buffer &like) {
  for (auto [owner, slot] : slots)
    if (owner == position && slot->type == like.type &&
        slot->isFlat == like.isFlat)
      return slot;
  Buffer &slot = buffers.emplace_back();
  slot.type = like.type;
  slot.isFlat = like.isFlat;
  if (like.type.hasStaticShape())
    slot.sizes = like.sizes;
  return slots.emplace_back(position, &slot).second;
}

/// None, if there are too many.
SmallVector<Join::Outcome, 1> Join::getOutcomes(const LiftedValues &values,
                                                Scope *from) {
  llvm::MapVector<Value, size_t> selectors;
  size_t count = 1;
  for (const Lifted &value : values) {
    if (value.view && value.view->selector &&
        selectors.insert({value.view->selector, value.view->buffers.size()})
            .second)
      count *= value.view->buffers.size();
    if (count > kMostCases)
      return {};
  }
  SmallVector<Outcome, 1> outcomes(count);
  for (auto [number, outcome] : llvm::enumerate(outcomes)) {
    DenseMap<Value, unsigned> assumed;
    size_t digits = number;
    for (auto [selector, base] : selectors) {
      outcome.assumed.emplace_back(selector, assumed[selector] = digits % base);
      digits /= base;
    }
    DenseMap<Buffer *, Buffer *> moved;
    for (auto [position, value] : llvm::enumerate(values)) {
      Buffer *buffer = nullptr;
      if (const std::optional<View> &view = value.view)
        buffer = view->buffers[view->selector ? assumed[view->selector] : 0];
      if (buffer && from && from->defines(buffer)) {
        Buffer *&slot = moved[buffer];
        if (!slot)
          slot = getSlot(position, *buffer);
        outcome.moves[slot] = buffer;
        buffer = slot;
      }
      outcome.buffers.push_back(buffer);
    }
  }
  return outcomes;
}

/// Clears each number of `common` that `view` disagrees on. A value that is not
/// constant may be out of scope at the join, unless `isOutside`.
static bool keepCommonFields(Builder &b, View &common, View view,
                             bool isOutside) {
  bool changed = view.offsets.size() > common.offsets.size();
  common.pad(b, view.offsets.size());
  view.pad(b, common.offsets.size());
  for (auto [kept, field] :
       llvm::zip_equal(common.getFields(), view.getFields())) {
    if (!*kept || (*kept == *field && (isOutside || isa<Attribute>(*field))))
      continue;
    *kept = nullptr;
    changed = true;
  }
  return changed;
}

FailureOr<bool> Join::add(Builder &b, const LiftedValues &values, Scope *from) {
  bool isFirst = !common, changed = isFirst;
  if (isFirst) {
    common = values;
    for (const Lifted &value : values)
      types.push_back(value.view ? Type() : value.value.getType());
  }
  for (auto [kept, value] : llvm::zip_equal(*common, values)) {
    if (kept.view && value.view &&
        kept.view->dims.size() == value.view->dims.size()) {
      changed |= keepCommonFields(b, *kept.view, *value.view,
                                  /*isOutside=*/!isFirst || !from);
      continue;
    }
    for (const std::optional<View> &view : {kept.view, value.view})
      if (view)
        culprits.push_back(*view);
  }
  SmallVector<Outcome, 1> outcomes = getOutcomes(values, from);
  for (Outcome &outcome : outcomes) {
    if (!llvm::is_contained(cases, outcome.buffers)) {
      cases.push_back(outcome.buffers);
      changed = true;
    }
    for (auto [slot, source] : outcome.moves) {
      changed |= slot != source && slot->origins.set_union(source->origins);
      slot->overlapsItself |= source->overlapsItself;
    }
  }
  if (outcomes.empty() || cases.size() > kMostCases)
    for (const Lifted &value : values)
      if (value.view)
        culprits.push_back(*value.view);
  if (!culprits.empty())
    return failure();
  return changed;
}

SmallVector<Type> Join::getTypes(Builder &b) {
  SmallVector<Type> packed;
  for (auto [kept, type] : llvm::zip_equal(*common, types)) {
    if (!kept.view) {
      packed.push_back(type);
      continue;
    }
    for (OpFoldResult *field : kept.view->getFields())
      if (!*field)
        packed.push_back(b.getIndexType());
  }
  if (cases.size() > 1)
    packed.push_back(b.getIndexType());
  for (auto [position, slot] : slots)
    packed.push_back(slot->getContentsType());
  return packed;
}

static Value createAll(ImplicitLocOpBuilder &b,
                       ArrayRef<std::pair<Value, unsigned>> assumed) {
  Value all;
  for (auto [selector, number] : assumed) {
    Value holds = createIsCase(b, selector, number);
    all = all ? arith::AndIOp::create(b, all, holds) : holds;
  }
  return all;
}

Value Join::packSlot(ImplicitLocOpBuilder &b, size_t position, Buffer *slot,
                     ArrayRef<Outcome> outcomes, Scope &current) {
  Value packed;
  for (const Outcome &outcome : outcomes) {
    Buffer *source = outcome.moves.lookup(slot);
    if (!source)
      continue;
    Value contents = current.get(source);
    packed =
        !packed || packed == contents
            ? contents
            : createChoice(b, createAll(b, outcome.assumed), contents, packed);
  }
  if (packed)
    return packed;
  // Nothing will read it. The buffer that is passed in its stead is likely to
  // have the sizes that the slot has on other trips.
  Buffer *instead = outcomes.front().buffers[position];
  bool isSlot = llvm::is_contained(llvm::make_second_range(slots), instead);
  if (!isSlot && instead->type == slot->type && !slot->type.hasStaticShape())
    return current.get(instead);
  return createInitialContents(b, *slot);
}

SmallVector<Value> Join::pack(ImplicitLocOpBuilder &b,
                              const LiftedValues &values, Scope *from,
                              Scope &current) {
  SmallVector<Value> packed;
  for (auto [kept, value] : llvm::zip_equal(*common, values)) {
    if (!kept.view || !value.view) {
      packed.push_back(value.value);
      continue;
    }
    View view = *value.view;
    view.pad(b, kept.view->offsets.size());
    for (auto [known, field] :
         llvm::zip_equal(kept.view->getFields(), view.getFields()))
      if (!*known)
        packed.push_back(materialize(b, *field));
  }
  SmallVector<Outcome, 1> outcomes = getOutcomes(values, from);
  if (cases.size() > 1) {
    auto getNumber = [&](const Outcome &outcome) -> OpFoldResult {
      return b.getIndexAttr(llvm::find(cases, outcome.buffers) - cases.begin());
    };
    OpFoldResult number = getNumber(outcomes.front());
    for (const Outcome &outcome : llvm::drop_begin(outcomes))
      number =
          select(b, createAll(b, outcome.assumed), getNumber(outcome), number);
    packed.push_back(materialize(b, number));
  }
  for (auto [position, slot] : slots)
    packed.push_back(packSlot(b, position, slot, outcomes, current));
  return packed;
}

LiftedValues Join::unpack(ValueRange packed, Scope &current) {
  auto next = packed.begin();
  LiftedValues values = *common;
  for (Lifted &value : values) {
    if (!value.view) {
      value.value = *next++;
      continue;
    }
    for (OpFoldResult *field : value.view->getFields())
      if (!*field)
        *field = *next++;
  }
  Value selector = cases.size() > 1 ? *next++ : Value();
  for (auto [position, value] : llvm::enumerate(values)) {
    if (!value.view)
      continue;
    View &view = *value.view;
    view.buffers.clear();
    for (const Case &buffers : cases)
      view.buffers.push_back(buffers[position]);
    view.selector = llvm::all_equal(view.buffers) ? Value() : selector;
    if (!view.selector)
      view.buffers.truncate(1);
  }
  for (auto [position, slot] : slots)
    current.define(slot, *next++);
  return values;
}

} // namespace mlir::tad::buffers
