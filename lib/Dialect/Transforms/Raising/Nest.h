// A nest of `scf.for` ops, read as a C compiler would read it: as statements
// that store to arrays at affine subscripts.
//
//   for i { s = 0; for k { s += a[i, k] * x[k] }; y[i] = tanh(s) }
//
// has the statements `s[i] = 0`, `s[i] += a[i, k] * x[k]` and
// `y[i] = tanh(s[i])`. If no dependence forbids it, each can run for all trips
// of its loops before the next one starts, as one `linalg.generic`. This is the
// vectorization of Allen and Kennedy.

#ifndef TENSORAD_LIB_DIALECT_TRANSFORMS_RAISING_NEST_H
#define TENSORAD_LIB_DIALECT_TRANSFORMS_RAISING_NEST_H

#include "Dialect/Analysis/Sizes/Prover.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <deque>

namespace mlir::tad::raising {

/// Some loops of a nest, with a bit for each.
using LoopSet = uint64_t;

/// A loop whose trips are the same in number each time that it runs.
struct Loop {
  scf::ForOp op;
  LoopSet bit = 0;
  int64_t step = 1;
  /// The upper bound less the lower one, exactly. It may be negative.
  SymbolicExpr extent;
  /// The trips, if there are any. Known if the step is 1 or the extent static.
  std::optional<SymbolicExpr> trips;
  /// Whether `extent` is known to be a valid size.
  bool isExtentASize = false;
  bool mayBeEmpty = true;
};

/// The loops around an op, the outermost first.
using Domain = SmallVector<const Loop *, 4>;

inline LoopSet getLoopSet(ArrayRef<const Loop *> loops) {
  LoopSet set = 0;
  for (const Loop *loop : loops)
    set |= loop->bit;
  return set;
}

/// `offset + Σ stride * trip` modulo 2^64, with trips counted from 0. The
/// offset and the strides do not change in the nest.
struct Subscript {
  struct Term {
    const Loop *loop;
    SymbolicExpr stride;
    bool operator==(const Term &) const = default;
  };
  /// How the elements that it reaches make a slice.
  enum class Form {
    /// `i`, `2 * i + 1`, `n - i`, or no loop at all.
    Strided,
    /// `i * n + j` for `j` below `n`. The terms are in that order.
    RowMajor,
    /// `i + k`, which reaches an element several times.
    Window,
    /// They do not.
    Other,
  };
  bool operator==(const Subscript &) const = default;

  SymbolicExpr offset;
  SmallVector<Term, 1> terms;
  Form form = Form::Strided;
};

/// A read or a write of one element on each trip.
struct Access {
  /// Whether consecutive trips of some loop reach neighbouring elements, or all
  /// trips reach one.
  bool isContiguous() const {
    return isSlice && (!loops || llvm::any_of(subscripts.back()->terms,
                                              [](const Subscript::Term &term) {
                                                return term.stride == 1 ||
                                                       term.stride == -1;
                                              }));
  }
  bool hasWindow() const {
    return llvm::any_of(subscripts, [](const auto &subscript) {
      return subscript && subscript->form == Subscript::Form::Window;
    });
  }

  /// The version that is read, or that the write makes: a tensor, or the scalar
  /// that a temporary stands for.
  Value version;
  /// The number of the array, unless the nest only reads the tensor.
  std::optional<unsigned> array;
  /// Empty for an index that is not affine.
  SmallVector<std::optional<Subscript>, 2> subscripts;
  /// The loops on which the position depends.
  LoopSet loops = 0;
  /// Whether a slice can hold all of the elements.
  bool isSlice = false;
  /// Whether that slice is in range even if the access never runs.
  bool isInRange = false;
  /// For each dimension, whether the access covers it in order.
  SmallVector<bool, 2> isWhole;

  /// Where the version is made. Only these loops order it with the writes.
  Domain domain;
  /// How many statements come before that.
  unsigned position = 0;
};

/// The ops by which a running value becomes the next one, as in `s + x - y`.
struct Reduction {
  Value running;
  /// The one use of the next value.
  OpOperand *sink = nullptr;
  /// Any one of the ops. Null if there are none.
  Operation *combiner = nullptr;
  bool isSum = true;
  /// Whether a select or a branch may leave terms out.
  bool isConditional = false;
};

/// `target = value`, on each trip of `target.domain`.
struct Statement {
  bool isGuarded() const {
    return !target.domain.empty() && isa<scf::IfOp>(op->getParentOp());
  }

  Access target;
  Value value;
  /// Where it stands, which may be in branches.
  Operation *op = nullptr;
  /// Set if `value` updates the element that it replaces.
  std::optional<Reduction> reduction;
};

/// A tensor that the nest writes, or a temporary: a scalar with an element for
/// each trip of the loops around it. An accumulator is one that loops carry.
struct Array {
  /// The tensor before the nest, or the final value of a temporary.
  Value origin;
  /// Set for a temporary.
  std::optional<Domain> domain;
};

struct Nest {
  scf::ForOp root;
  std::deque<Loop> loops;
  SmallVector<Array> arrays;
  std::deque<Statement> statements;
  /// By the result of a `tensor.extract`, or the final value of a temporary.
  llvm::MapVector<Value, Access> reads;
  /// For each tensor in the nest, the earliest value that has the same elements
  /// once the statements run one after the other.
  DenseMap<Value, Value> versions;
  /// The loops on which each scalar in the nest depends.
  DenseMap<Value, LoopSet> dependsOn;

  bool contains(Value value) const {
    return root->isAncestor(value.getParentBlock()->getParentOp());
  }
  Value getVersion(Value tensor) const {
    return versions.lookup_or(tensor, tensor);
  }
  /// Whether a tensor over `set` is no larger than one that the nest accesses,
  /// or else is small.
  bool canStore(LoopSet set) const;
  /// The access to all of a temporary.
  Access getTemporary(unsigned array) const;
};

/// What the nests of a function share. The function must not change meanwhile.
struct Analyses {
  explicit Analyses(Operation *function);

  bool isLive(Value value) const { return live.contains(value); }
  /// Whether the results or the effects of the function depend on `use`.
  bool isLive(OpOperand &use) const;

  SizeTracer sizes;
  Prover prover{sizes};
  DenseSet<Value> live;
};

/// Whether `op` may stand in a nest, whatever its operands are.
bool isSupported(Operation *op);

/// Inlines the small functions of scalars that loops over elements call.
void inlineScalarCalls(func::FuncOp function, SymbolTableCollection &symbols);

/// Reads the nest under `nest.root`. Returns why it cannot be raised, or an
/// empty string.
StringRef match(Nest &nest, Analyses &analyses);

/// Follows `running` to the one place where the result of updating it goes.
/// Fails if anything else sees a partial result, or if the order matters.
std::optional<Reduction> matchReduction(Value running,
                                        const Analyses &analyses);

/// Whether running the statements one after the other changes nothing.
bool canDistribute(const Nest &nest, Prover &prover);

/// Adds a statement for each costly value that several use. Fails if one would
/// take too much memory.
bool storeSharedValues(Nest &nest);

/// Replaces the nest by `linalg` ops.
void emit(const Nest &nest);

} // namespace mlir::tad::raising

#endif // TENSORAD_LIB_DIALECT_TRANSFORMS_RAISING_NEST_H
