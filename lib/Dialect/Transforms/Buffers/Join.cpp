#include "Join.h"
#include "Contents.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace mlir::tad::buffers {

/// All combinations of a predecessor's selectors are enumerated.
constexpr size_t kMostOutcomes = 4096;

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
    if (count > kMostOutcomes)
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

bool Join::addCase(const Case &buffers) {
  // An access through a view is copied for each value of its selector.
  constexpr size_t kFewCases = 4;
  bool changed = false;
  size_t most = kFewCases;
  candidates.resize(buffers.size());
  for (auto [known, buffer] : llvm::zip_equal(candidates, buffers)) {
    changed |= known.insert(buffer);
    most = std::max(most, known.size());
  }
  if (hasOwnSelectors || llvm::is_contained(cases, buffers))
    return changed;
  cases.push_back(buffers);
  hasOwnSelectors = cases.size() > most;
  if (hasOwnSelectors)
    cases.clear();
  return true;
}

size_t Join::getNumSelectors() const {
  if (!hasOwnSelectors)
    return cases.size() > 1;
  return llvm::count_if(candidates,
                        [](const auto &known) { return known.size() > 1; });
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
    changed |= addCase(outcome.buffers);
    for (auto [slot, source] : outcome.moves) {
      changed |= slot != source && slot->origins.set_union(source->origins);
      slot->overlapsItself |= source->overlapsItself;
    }
  }
  if (outcomes.empty())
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
  packed.append(getNumSelectors(), b.getIndexType());
  for (auto [position, slot] : slots)
    packed.push_back(slot->getContentsType());
  return packed;
}

/// A decision tree over the selectors, without the tests that decide nothing.
/// An outcome whose leaf is null may give anything. Null if all are.
template <typename Leaf>
Value Join::createLookup(ImplicitLocOpBuilder &b, ArrayRef<Outcome> outcomes,
                         function_ref<Leaf(const Outcome &)> getLeaf,
                         function_ref<Value(Leaf)> createLeaf) {
  if (outcomes.size() == 1) {
    Leaf leaf = getLeaf(outcomes.front());
    return leaf ? createLeaf(leaf) : Value();
  }
  // The last selector that varies here divides the outcomes into equal runs.
  size_t last = outcomes.front().assumed.size() - 1;
  while (outcomes.front().assumed[last] == outcomes.back().assumed[last])
    --last;
  auto [selector, highest] = outcomes.back().assumed[last];
  size_t length = outcomes.size() / (highest + 1);
  Value chosen;
  for (unsigned number = 0; number <= highest; ++number) {
    ArrayRef<Outcome> run = outcomes.slice(number * length, length);
    if (number > 0 && std::ranges::equal(run, outcomes.take_front(length), {},
                                         getLeaf, getLeaf))
      continue;
    Value value = createLookup(b, run, getLeaf, createLeaf);
    if (!value || !chosen || value == chosen) {
      chosen = chosen ? chosen : value;
      continue;
    }
    chosen = createChoice(b, createIsCase(b, selector, number), value, chosen);
  }
  return chosen;
}

Value Join::packSlot(ImplicitLocOpBuilder &b, size_t position, Buffer *slot,
                     ArrayRef<Outcome> outcomes, Scope &current) {
  if (Value packed = createLookup<Buffer *>(
          b, outcomes,
          [&](const Outcome &outcome) { return outcome.moves.lookup(slot); },
          [&](Buffer *source) { return current.get(source); }))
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
  auto packSelector = [&](function_ref<int64_t(const Outcome &)> getNumber) {
    packed.push_back(createLookup<Attribute>(
        b, outcomes,
        [&](const Outcome &outcome) {
          return b.getIndexAttr(getNumber(outcome));
        },
        [&](Attribute number) { return materialize(b, number); }));
  };
  if (cases.size() > 1)
    packSelector([&](const Outcome &outcome) {
      return llvm::find(cases, outcome.buffers) - cases.begin();
    });
  for (auto [position, known] : llvm::enumerate(candidates))
    if (hasOwnSelectors && known.size() > 1)
      packSelector([&](const Outcome &outcome) {
        return llvm::find(known, outcome.buffers[position]) - known.begin();
      });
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
    view.buffers.assign(candidates[position].begin(),
                        candidates[position].end());
    if (view.buffers.size() == 1) {
      view.selector = nullptr;
    } else if (hasOwnSelectors) {
      view.selector = *next++;
    } else {
      view.selector = selector;
      view.buffers.clear();
      for (const Case &buffers : cases)
        view.buffers.push_back(buffers[position]);
    }
  }
  for (auto [position, slot] : slots)
    current.define(slot, *next++);
  return values;
}

} // namespace mlir::tad::buffers
