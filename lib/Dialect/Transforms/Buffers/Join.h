// Passes views where control flow meets: to the arguments of a loop's body, or
// to the results of a branch.

#ifndef TENSORAD_LIB_DIALECT_TRANSFORMS_BUFFERS_JOIN_H
#define TENSORAD_LIB_DIALECT_TRANSFORMS_BUFFERS_JOIN_H

#include "Scope.h"

#include <deque>

namespace mlir::tad::buffers {

/// What a value of the original has become: a view, or else a value.
struct Lifted {
  Lifted(Value value) : value(value) {}
  Lifted(View view) : view(std::move(view)) {}

  Value value;
  std::optional<View> view;
};
using LiftedValues = SmallVector<Lifted, 0>;

/// A view is passed as those of its numbers on which the predecessors disagree.
/// Which buffers the views are of is one of a few cases, whose number is passed
/// too. A loop that swaps two buffers has the cases (A, B) and (B, A):
///
///   scf.for iter_args(%from = %A, %to = %B) { ...; scf.yield %to, %from }
/// ->
///   scf.for iter_args(%case = %c0) { ...; scf.yield (%case == 0 ? 1 : 0) }
///
/// Where the cases would be many, each view has a number of its own instead.
///
/// A buffer that a predecessor allocates moves into a *slot*, a buffer of the
/// join's own, whose contents are passed as well.
class Join {
public:
  /// `buffers` will own the slots.
  explicit Join(std::deque<Buffer> &buffers) : buffers(buffers) {}

  /// Widens the join to take `values` from the end of `from`, or from before
  /// the op if that is null. Says whether it changed. Fails if a view meets
  /// memory or there are too many cases; `getCulprits` then has the views.
  FailureOr<bool> add(Builder &b, const LiftedValues &values, Scope *from);
  ArrayRef<View> getCulprits() const { return culprits; }

  SmallVector<Type> getTypes(Builder &b);
  /// What a predecessor passes. `current` has the contents at its end.
  SmallVector<Value> pack(ImplicitLocOpBuilder &b, const LiftedValues &values,
                          Scope *from, Scope &current);
  /// The inverse, which defines the slots in `current`.
  LiftedValues unpack(ValueRange packed, Scope &current);

private:
  /// The buffer of each position, or null where that is no view.
  using Case = SmallVector<Buffer *>;
  /// A value of each selector of a predecessor's views, and what follows. In a
  /// list of them, the first selector varies fastest.
  struct Outcome {
    SmallVector<std::pair<Value, unsigned>> assumed;
    Case buffers;
    /// From each slot to the buffer that moves there.
    llvm::MapVector<Buffer *, Buffer *> moves;
  };

  Buffer *getSlot(size_t position, const Buffer &like);
  SmallVector<Outcome, 1> getOutcomes(const LiftedValues &values, Scope *from);
  bool addCase(const Case &buffers);
  size_t getNumSelectors() const;
  template <typename Leaf>
  static Value createLookup(ImplicitLocOpBuilder &b, ArrayRef<Outcome> outcomes,
                            function_ref<Leaf(const Outcome &)> getLeaf,
                            function_ref<Value(Leaf)> createLeaf);
  Value packSlot(ImplicitLocOpBuilder &b, size_t position, Buffer *slot,
                 ArrayRef<Outcome> outcomes, Scope &current);

  std::deque<Buffer> &buffers;
  /// What all predecessors agree on. A number that is passed is null.
  std::optional<LiftedValues> common;
  SmallVector<Type> types;
  /// The buffers that each position may have.
  SmallVector<llvm::SmallSetVector<Buffer *, 2>, 0> candidates;
  /// Empty once each view has its own selector.
  SmallVector<Case> cases;
  bool hasOwnSelectors = false;
  SmallVector<std::pair<size_t, Buffer *>> slots;
  SmallVector<View, 0> culprits;
};

} // namespace mlir::tad::buffers

#endif // TENSORAD_LIB_DIALECT_TRANSFORMS_BUFFERS_JOIN_H
