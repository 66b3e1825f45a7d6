// Attaches rules, written as plain functions, to ops of any dialect.

#ifndef TENSORAD_RULES_RULESET_H
#define TENSORAD_RULES_RULESET_H

#include "tensorad/Dialect/RuleInterfaces.h"
#include "tensorad/Levels/BatchEngine.h"
#include "tensorad/Levels/JvpEngine.h"
#include "tensorad/Levels/SplitEngine.h"
#include "tensorad/Levels/TransposeEngine.h"

#include "mlir/IR/DialectRegistry.h"

namespace mlir::tad {

namespace detail {
template <typename Result, typename Op, typename Engine>
auto invokeRule(Result (*rule)(Op, Engine &), Operation *op, Engine &engine) {
  auto invoke = [&] {
    if constexpr (std::is_pointer_v<Op>)
      return rule(op, engine);
    else
      return rule(cast<Op>(op), engine);
  };
  if constexpr (std::is_void_v<Result>) {
    invoke();
    return success();
  } else {
    return invoke();
  }
}

template <auto Rule>
using EngineOf = std::remove_reference_t<
    typename llvm::function_traits<decltype(Rule)>::template arg_t<1>>;

/// The external model that calls `Rule`, chosen by the engine that it takes.
template <auto Rule, typename Engine = EngineOf<Rule>>
struct Model;

template <auto Rule>
struct Model<Rule, JvpEngine> : JvpRule::FallbackModel<Model<Rule>> {
  LogicalResult jvp(Operation *op, JvpEngine &engine) const {
    return invokeRule(Rule, op, engine);
  }
};

template <auto Rule>
struct Model<Rule, TransposeEngine>
    : TransposeRule::FallbackModel<Model<Rule>> {
  LogicalResult transpose(Operation *op, TransposeEngine &engine) const {
    return invokeRule(Rule, op, engine);
  }
};

template <auto Rule>
struct Model<Rule, SplitEngine> : SplitRule::FallbackModel<Model<Rule>> {
  LogicalResult split(Operation *op, SplitEngine &engine) const {
    return invokeRule(Rule, op, engine);
  }
};

template <auto Rule>
struct Model<Rule, BatchEngine> : BatchRule::FallbackModel<Model<Rule>> {
  LogicalResult batch(Operation *op, BatchEngine &engine) const {
    return invokeRule(Rule, op, engine);
  }
};

template <auto Rule>
struct Model<Rule, ExpandEngine> : ExpandRule::FallbackModel<Model<Rule>> {
  FailureOr<bool> expand(Operation *op, ExpandEngine &engine) const {
    return invokeRule(Rule, op, engine);
  }
};
} // namespace detail

/// A rule is a function of an op and an engine, whose type says which rule it
/// is. It returns what its interface does, or nothing if it cannot fail.
///
///   void jvpScale(ScaleOp op, JvpEngine &engine) { ... }
///   RuleSet(context).add<ScaleOp, jvpScale, transposeScale>();
class RuleSet {
public:
  explicit RuleSet(MLIRContext *context) : context(context) {}

  /// Gives `Rules` to `Op`, whose dialect must be loaded. An op interface
  /// stands for all the ops that have it.
  template <typename Op, auto... Rules>
  void add() {
    attach<Op, detail::Model<Rules>...>();
  }

  /// Gives `Op` external models, of interfaces such as `CostRule` whose methods
  /// take no engine.
  template <typename Op, typename... Models>
  void attach() {
    for (RegisteredOperationName name : findOps<Op>())
      name.attachInterface<Models...>();
  }

private:
  template <typename Op>
  SmallVector<RegisteredOperationName> findOps() {
    if constexpr (requires { Op::getOperationName(); }) {
      if (auto name =
              RegisteredOperationName::lookup(Op::getOperationName(), context))
        return {*name};
      return {};
    } else {
      return llvm::filter_to_vector(
          context->getRegisteredOperations(),
          [](RegisteredOperationName name) { return name.hasInterface<Op>(); });
    }
  }

  MLIRContext *context;
};

/// The JVP of an op that is linear in all its differentiable operands together:
/// the same op, applied to their tangents. Where complex operands stand beside
/// others that are differentiable, they are constant coefficients, and a
/// tangent of one is an error.
void jvpLinear(Operation *op, JvpEngine &engine);

/// The JVP of an op whose derivative is zero wherever it has one.
inline void jvpZero(Operation *, JvpEngine &) {}

/// Registers the rules of the `tad` ops and of upstream's.
void registerRules(DialectRegistry &registry);

} // namespace mlir::tad

#endif // TENSORAD_RULES_RULESET_H
