// A forward sweep prices each value and its negation, and a backward sweep
// picks the cheaper way to what each use wants. That is optimal where values
// have one use. Elsewhere it is a guess, so each connected group of changes is
// kept only if it turns out to be a gain.

#include "SignPlan.h"
#include "SignFlow.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Ops.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "llvm/ADT/IntEqClasses.h"

using namespace mlir;
using namespace mlir::tad;

using Cost = int64_t;
/// Of using a rule, so that nothing changes without a reason.
static constexpr Cost kChange = 1;
/// Of negating one element, so that a negation settles on a small tensor.
static constexpr Cost kElement = Cost(1) << 8;
/// Of relying on a negation that other uses might have let go.
static constexpr Cost kReliance = Cost(1) << 16;
static constexpr Cost kNegation = Cost(1) << 24;
static constexpr Cost kImpossible = Cost(1) << 56;

static Cost add(Cost a, Cost b) { return std::min(a + b, kImpossible); }

static bool isNegatable(Type type) {
  if (auto tensor = dyn_cast<RankedTensorType>(type))
    type = tensor.getElementType();
  if (auto real = dyn_cast<FloatType>(type))
    return APFloat::semanticsHasSignedRepr(real.getFloatSemantics());
  return type.isSignlessIntOrIndex() && !type.isInteger(1);
}

bool tad::hasFreeOpposite(Value value) {
  DenseElementsAttr elements;
  return isNegatable(value.getType()) &&
         (isa_and_nonnull<tensor::EmptyOp, TapeOp>(value.getDefiningOp()) ||
          matchUniformConstant(value) ||
          matchPattern(value, m_Constant(&elements)));
}

/// A rough count of `count` things for each point of `shape`.
static int64_t timesVolume(int64_t count, ArrayRef<int64_t> shape) {
  constexpr int64_t kTypicalSize = 32, kMost = int64_t(1) << 30;
  for (int64_t size : shape)
    count = std::min(kMost, count * (ShapedType::isDynamic(size)
                                         ? kTypicalSize
                                         : std::min(size, kMost)));
  return count;
}

static bool isReduction(Operation *op) {
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  return structured && structured.getNumReductionLoops();
}

/// Whether a new negation may follow the definition of `value`. It must not
/// spoil a contraction, or turn an update of some rows into a pass over all.
static bool admitsNegation(Value value) {
  Operation *parent = value.getParentBlock()->getParentOp();
  if (isa<linalg::LinalgOp>(parent) &&
      (!isa<linalg::GenericOp>(parent) || isReduction(parent)))
    return false;
  return isNegatable(value.getType()) &&
         llvm::none_of(value.getUses(), [](OpOperand &use) {
           auto scatter = dyn_cast<ScatterAddOp>(use.getOwner());
           return scatter && scatter.isDpsInit(&use);
         });
}

namespace {
/// Arrays of two are indexed by whether the value is negated.
struct Node {
  Value value;
  /// The best rule that computes each sign, and its cost with its operands'.
  std::array<std::optional<SignRule>, 2> rules = {};
  std::array<Cost, 2> direct = {0, kImpossible};
  /// What each sign costs a user.
  std::array<Cost, 2> offered = {0, kImpossible};
  /// Of a negation of this value, and of a new one.
  Cost price = 0, newPrice = kImpossible;
  /// The use that chooses the sign, or null if `isNegated` is settled.
  OpOperand *onlyUse = nullptr;
  bool isNegated = false;
};

/// What a group of changes adds.
struct Balance {
  int64_t negations = 0;
  Cost cost = 0;
  bool removesAny = false;
};

class Planner {
public:
  Planner(Outlook outlook, bool signedZeros)
      : outlook(outlook), signedZeros(signedZeros) {}

  /// Prices the values of `region`, which runs about `runs` times.
  void price(Region &region, int64_t runs);
  void choose();
  SmallVector<SignChange, 0> collectGains();

private:
  void price(Operation *op, int64_t runs);
  Node &addNode(Value value, int64_t runs);
  void priceRules(Node &node, const SignRules &rules);
  void priceCarried(const Channel &channel, Value value, int64_t runs);
  void offer(Node &node);
  void settle(Node &node, bool isNegated);
  Cost getCost(OpOperand *use, bool negated) const;
  void connect(Value a, Value b);

  Outlook outlook;
  bool signedZeros;
  SmallVector<Node, 0> nodes;
  DenseMap<Value, unsigned> numbers;
  /// The channel of each value that a loop carries.
  DenseMap<Value, Channel> carried;
  DenseSet<OpOperand *> negatedUses;
  llvm::IntEqClasses groups;
};
} // namespace

Cost Planner::getCost(OpOperand *use, bool negated) const {
  auto found = numbers.find(use->get());
  if (found == numbers.end())
    return negated ? kImpossible : 0;
  return nodes[found->second].offered[negated];
}

Node &Planner::addNode(Value value, int64_t runs) {
  numbers[value] = nodes.size();
  Node &node = nodes.emplace_back(Node{value});
  auto tensor = dyn_cast<RankedTensorType>(value.getType());
  int64_t elements = tensor ? timesVolume(runs, tensor.getShape()) : runs;
  // What a contraction reads is the hardest for a back end to fuse.
  if (llvm::any_of(value.getUsers(), isReduction))
    elements *= 8;
  node.price = kNegation + elements * kElement;
  if (admitsNegation(value))
    node.newPrice = node.price;
  return node;
}

void Planner::priceRules(Node &node, const SignRules &rules) {
  llvm::SmallSetVector<OpOperand *, 4> operands;
  for (const SignRule &rule : rules)
    operands.insert_range(rule.operands);
  auto costWith = [&](ArrayRef<OpOperand *> negated) {
    SmallPtrSet<OpOperand *, 4> isNegated(llvm::from_range, negated);
    Cost cost = 0;
    for (OpOperand *operand : operands)
      cost = add(cost, getCost(operand, isNegated.contains(operand)));
    return cost;
  };
  node.direct[0] =
      add(costWith({}), getNegatedOperand(node.value) ? node.price : 0);
  for (const SignRule &rule : rules) {
    Cost cost = add(costWith(rule.operands), kChange);
    if ((rule.isExact || !signedZeros) &&
        cost < node.direct[rule.negatesResult]) {
      node.direct[rule.negatesResult] = cost;
      node.rules[rule.negatesResult] = rule;
    }
  }
}

void Planner::settle(Node &node, bool isNegated) {
  node.isNegated = isNegated;
  node.offered[isNegated] = 0;
  node.offered[!isNegated] =
      isNegated && outlook == Outlook::Cautious ? kReliance : node.newPrice;
}

/// The one use of `value` that cares for its sign, if that comes later in the
/// same block.
static OpOperand *getOnlyUse(Value value) {
  OpOperand *only = nullptr;
  for (OpOperand &use : value.getUses())
    if (!ignoresSign(use) && std::exchange(only, &use))
      return nullptr;
  return only && value.getParentBlock()->findAncestorOpInBlock(
                     *only->getOwner())
             ? only
             : nullptr;
}

void Planner::offer(Node &node) {
  node.onlyUse = getOnlyUse(node.value);
  if (!node.onlyUse)
    return settle(node, node.direct[1] + kNegation / 2 < node.direct[0]);
  for (bool negated : {false, true})
    node.offered[negated] = std::min(node.direct[negated],
                                     add(node.direct[!negated], node.newPrice));
}

/// A loop's body is priced once, so the sign is guessed from what enters it.
void Planner::priceCarried(const Channel &channel, Value value, int64_t runs) {
  OpOperand *entry = channel.sources.front();
  if (value == channel.values.front() && outlook != Outlook::Cautious) {
    Cost margin = outlook == Outlook::Hopeful ? kNegation / 2 : -kNegation / 2;
    if (getCost(entry, true) + margin < getCost(entry, false))
      negatedUses.insert_range(channel.sources);
  }
  settle(addNode(value, runs), negatedUses.contains(entry));
}

void Planner::price(Region &region, int64_t runs) {
  for (Block &block : region) {
    for (BlockArgument argument : block.getArguments()) {
      if (auto found = carried.find(argument); found != carried.end()) {
        priceCarried(found->second, argument, runs);
        continue;
      }
      Node &node = addNode(argument, runs);
      priceRules(node, getSignRules(argument));
      offer(node);
    }
    for (Operation &op : block)
      price(&op, runs);
  }
}

void Planner::price(Operation *op, int64_t runs) {
  DenseMap<Value, SignRules> merged;
  for (Channel &channel : getChannels(op))
    for (Value value : channel.values) {
      if (isa<LoopLikeOpInterface>(op))
        carried[value] = channel;
      else
        merged[value] = {{channel.sources, true}};
    }

  int64_t innerRuns = runs;
  if (auto structured = dyn_cast<linalg::LinalgOp>(op))
    innerRuns = timesVolume(runs, structured.getStaticLoopRanges());
  else if (isa<LoopLikeOpInterface>(op))
    innerRuns = timesVolume(runs, ShapedType::kDynamic);
  for (Region &region : op->getRegions())
    price(region, innerRuns);

  for (OpResult result : op->getResults()) {
    if (auto found = carried.find(result); found != carried.end()) {
      priceCarried(found->second, result, runs);
      continue;
    }
    Node &node = addNode(result, runs);
    if (hasFreeOpposite(result)) {
      node.offered[1] = kChange;
      continue;
    }
    priceRules(node, merged.empty() ? getSignRules(result) : merged[result]);
    offer(node);
  }
}

void Planner::connect(Value a, Value b) {
  groups.join(numbers.at(a), numbers.at(b));
}

void Planner::choose() {
  for (Node &node : llvm::reverse(nodes)) {
    if (node.onlyUse) {
      bool wanted = negatedUses.contains(node.onlyUse);
      // If neither way is possible, the balance of the group will say so.
      node.isNegated = node.offered[wanted] < kImpossible &&
                       wanted == (node.direct[wanted] == node.offered[wanted]);
    }
    if (const std::optional<SignRule> &rule = node.rules[node.isNegated])
      negatedUses.insert_range(rule->operands);
  }
}

SmallVector<SignChange, 0> Planner::collectGains() {
  // A constant's opposite is made for each group that wants it.
  groups.grow(nodes.size());
  SmallVector<SmallVector<OpOperand *, 2>, 0> demands(nodes.size());
  for (auto [node, demanded] : llvm::zip(nodes, demands)) {
    if (const std::optional<SignRule> &rule = node.rules[node.isNegated])
      demanded = rule->operands;
    auto found = carried.find(node.value);
    if (found != carried.end() && node.isNegated) {
      connect(node.value, found->second.values.front());
      if (node.value == found->second.values.front())
        demanded = found->second.sources;
    }
    for (OpOperand *use : demanded)
      if (!hasFreeOpposite(use->get()))
        connect(node.value, use->get());
  }
  groups.compress();

  SmallVector<SignChange, 0> changes;
  SmallVector<Balance, 0> balances(groups.getNumClasses());
  for (auto [number, node] : llvm::enumerate(nodes)) {
    SignChange &change = changes.emplace_back(
        SignChange{node.value, std::move(node.rules[node.isNegated]), {}});
    if (hasFreeOpposite(node.value))
      continue;
    for (OpOperand &use : node.value.getUses())
      if (negatedUses.contains(&use) != node.isNegated && !ignoresSign(use))
        change.oppositeUses.push_back(&use);
    Balance &balance = balances[groups[number]];
    if (!change.oppositeUses.empty()) {
      ++balance.negations;
      balance.cost = add(balance.cost, node.newPrice);
    }
    if (change.rule && getNegatedOperand(node.value)) {
      --balance.negations;
      balance.cost -= node.price;
      balance.removesAny = true;
    }
  }

  // Only a cautious plan, whose users shed a negation that stays, may tie.
  auto isGain = [&](unsigned number) {
    const Balance &balance = balances[groups[number]];
    return balance.removesAny && balance.negations <= 0 &&
           balance.cost < (outlook == Outlook::Cautious ? 1 : 0);
  };
  for (unsigned number : llvm::seq(nodes.size())) {
    if (!isGain(number)) {
      changes[number].rule.reset();
      if (!hasFreeOpposite(nodes[number].value))
        changes[number].oppositeUses.clear();
      continue;
    }
    for (OpOperand *use : demands[number])
      if (hasFreeOpposite(use->get()))
        changes[numbers.at(use->get())].oppositeUses.push_back(use);
  }
  llvm::erase_if(changes, [](const SignChange &change) {
    return !change.rule && change.oppositeUses.empty();
  });
  return changes;
}

SmallVector<SignChange, 0> tad::planSigns(Region &region, Outlook outlook,
                                          bool signedZeros) {
  Planner planner(outlook, signedZeros);
  planner.price(region, /*runs=*/1);
  planner.choose();
  return planner.collectGains();
}
