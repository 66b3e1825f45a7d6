#include "TileGroup.h"

#include "Lowering/CPU/Fusion/Generics.h"
#include "Lowering/CPU/Target.h"
#include "tensorad/Dialect/Shapes.h"

#include <numeric>

namespace mlir::tad::cpu {

int64_t Band::getDimension(Value value) const {
  const Cut *cut = members.lookup(value.getDefiningOp());
  return cut ? cut->results[cast<OpResult>(value).getResultNumber()]
             : Cut::uncut;
}

/// Whether the op of `cut` needs only the current strip of each member.
bool Band::accepts(const Cut &cut) const {
  bool isDynamic = ShapedType::isDynamic(rows);
  if (isDynamic != ShapedType::isDynamic(cut.rows) ||
      (!isDynamic && std::gcd(rows, cut.rows) < 2))
    return false;
  bool readsMember = false;
  bool hasSameRows = !isDynamic;
  for (auto [operand, dim] :
       llvm::zip_equal(cut.op->getOperands(), cut.operands)) {
    if (contains(operand) &&
        (dim == Cut::uncut || dim != getDimension(operand)))
      return false;
    readsMember |= contains(operand);
    // The op that connects two dynamic sizes may not have checked them yet.
    hasSameRows = hasSameRows || (dim != Cut::uncut &&
                                  haveSameSize(operand, dim, reference.first,
                                               reference.second));
  }
  return readsMember || (hasSameRows && isa<linalg::GenericOp>(cut.op));
}

Band::Band(const Cuts &cuts, const Cut &seed,
           const DenseSet<Operation *> &unavailable)
    : rows(seed.rows) {
  for (auto [operand, dim] :
       llvm::zip_equal(seed.op->getOperands(), seed.operands))
    if (dim != Cut::uncut)
      reference = {operand, dim};

  // The limit keeps the time linear in the length of the block.
  unsigned remaining = 400;
  for (Operation *op = seed.op; op->getNextNode() && remaining-- > 0;
       op = op->getNextNode()) {
    bool readsStrips = false;
    bool readsAll = false;
    op->walk([&](Operation *inner) {
      for (Value operand : inner->getOperands()) {
        readsAll |= deferred.contains(operand.getDefiningOp());
        (inner == op ? readsStrips : readsAll) |= contains(operand);
      }
    });
    const Cut *cut =
        unavailable.contains(op) ? nullptr : cuts.get(op, seed.axis);
    if (cut && !readsAll && accepts(*cut)) {
      members[op] = cut;
      rows = ShapedType::isDynamic(rows) ? rows : std::gcd(rows, cut->rows);
    } else if (readsAll || readsStrips) {
      // What follows a check may rely on it.
      if (!isMemoryEffectFree(op))
        break;
      deferred.insert(op);
    }
  }

  // An op gains nothing if it is on its own.
  SmallVector<Operation *> lone;
  for (Operation *op : members.keys())
    if (llvm::none_of(op->getOperands(),
                      [&](Value v) { return contains(v); }) &&
        llvm::none_of(op->getUsers(),
                      [&](Operation *user) { return members.contains(user); }))
      lone.push_back(op);
  members.remove_if([&](const auto &member) {
    return llvm::is_contained(lone, member.first);
  });
  while (!deferred.empty() &&
         (members.empty() ||
          members.back().first->isBeforeInBlock(deferred.back())))
    deferred.pop_back();
}

double Band::getSavings() const {
  double savings = 0;
  for (Operation *op : members.keys()) {
    if (isView(op))
      continue;
    for (Value result : op->getResults()) {
      auto isMember = [&](Operation *user) { return members.contains(user); };
      auto passes = llvm::count_if(result.getUsers(), isMember) +
                    llvm::all_of(result.getUsers(), isMember);
      savings += static_cast<double>(passes) * estimateBytes(result);
    }
  }
  return savings;
}

/// The most that the members' tensors would take at once, without strips.
double Band::getPeakBytes() const {
  DenseSet<Value> live;
  double bytes = 0;
  double peak = 0;
  for (const auto &[op, cut] : llvm::reverse(members)) {
    if (isView(op))
      continue;
    auto add = [&](Value tensor) {
      if (live.insert(tensor).second)
        bytes += estimateBytes(tensor);
    };
    for (auto [operand, dim] :
         llvm::zip_equal(op->getOpOperands(), cut->operands))
      if (dim != Cut::uncut && readsElements(operand) &&
          !hasNoMemory(operand.get()))
        add(contains(getViewed(operand.get())) ? getViewed(operand.get())
                                               : operand.get());
    llvm::for_each(op->getResults(), add);
    peak = std::max(peak, bytes);
    for (Value result : op->getResults())
      bytes -= estimateBytes(result);
  }
  return peak;
}

std::optional<int64_t> Band::chooseHeight(double bytes) const {
  bool isDynamic = ShapedType::isDynamic(rows);
  double count = isDynamic ? typicalSize : static_cast<double>(rows);
  double peak = getPeakBytes();
  if (peak == 0 || (!isDynamic && peak < 2 * bytes))
    return std::nullopt;
  auto height = static_cast<int64_t>(std::max(1.0, count * bytes / peak));

  for (const auto &[op, cut] : members) {
    for (auto [result, dim] : llvm::zip_equal(op->getResults(), cut->results)) {
      if (dim == Cut::uncut || estimateBytes(result) < peak / 16)
        continue;
      auto shape = cast<ShapedType>(result.getType()).getShape();
      double run = estimateElements(shape.drop_front(dim)) / count;
      if (run * static_cast<double>(height) < 32)
        return std::nullopt;
    }
  }
  // If the strips are all alike, their shapes are static.
  for (int64_t even = height + (height / 4); !isDynamic && 2 * even > height;
       --even)
    if (rows % even == 0)
      return even;
  return height > 16 ? height / 16 * 16 : height;
}

} // namespace mlir::tad::cpu
