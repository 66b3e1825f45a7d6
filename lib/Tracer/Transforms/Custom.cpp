// Functions with rules of their own, as `tad.custom_call`.

#include "tensorad/Tracer/Custom.h"
#include "Trace.h"
#include "Tracer/Graph/Evaluate.h"

#include <algorithm>
#include <array>
#include <utility>

namespace tensorad::detail {

namespace {
/// A function and its rules. In the IR, all their captures are more arguments.
struct Definition {
  enum Part : uint8_t { Primal, Jvp, Forward, Backward, NumParts };

  Ssas emitCall(Emitter &e, const Ssas &operands) const;

  Types inputs, outputs;
  std::array<std::shared_ptr<const Function>, NumParts> parts;
  /// Where the captures of each part start among the operands.
  std::array<size_t, NumParts + 1> firstCapture{};
  bool hasJvp = false;

private:
  Ssas capturesOf(Part which, const Ssas &operands) const {
    return part(operands, firstCapture[which],
                firstCapture[which + 1] - firstCapture[which]);
  }
  Ssas expand(Emitter &e, Part which, const Ssas &operands,
              const Ssas &more = {}) const {
    return e.expand(*parts[which], chain(part(operands, 0, inputs.size()), more,
                                         capturesOf(which, operands)));
  }
  void defineJvp(Emitter &e, const std::string &name, const Types &all) const;
  void defineVjp(Emitter &e, const std::string &name, const Types &all) const;
};

/// A definition whose rules are being traced, and may call it.
class Unfinished {
public:
  Unfinished(const void *identity, const Signature &signature,
             const Definition &definition)
      : definition(definition), identity(identity), signature(signature),
        outer(std::exchange(innermost, this)) {}
  Unfinished(const Unfinished &) = delete;
  Unfinished &operator=(const Unfinished &) = delete;
  ~Unfinished() { innermost = outer; }

  static Unfinished *find(const void *identity, const Signature &signature,
                          const Types &inputs) {
    int depth = 0;
    for (Unfinished *each = innermost; each; each = each->outer) {
      if (each->identity == identity && each->definition.inputs == inputs &&
          std::ranges::equal(each->signature.key, signature.key))
        return each;
      if (++depth > maxDepth)
        misuse("the rules keep calling new custom functions, or the same with "
               "new shapes or numbers");
    }
    return nullptr;
  }

  const Definition &definition;
  bool isCalled = false;

private:
  static constexpr int maxDepth = 32;
  constinit static inline thread_local Unfinished *innermost = nullptr;
  const void *identity;
  const Signature &signature;
  Unfinished *outer;
};
} // namespace

static Types floatsOf(const Types &types) {
  return filter(types, [](const Type &type) { return type.isFloat(); });
}

static Ssas floatsOf(const Ssas &values) {
  return filter(values, [](const Ssa &x) { return x.type.isFloat(); });
}

/// A derivative for each of `types`: the next of `floats`, or an integer zero.
static Ssas spread(Emitter &e, const Ssas &floats, const Types &types) {
  auto next = floats.begin();
  return mapEach(types, [&](const Type &type) {
    return type.isFloat() ? *next++ : e.zeros(type);
  });
}

void Definition::defineJvp(Emitter &e, const std::string &name,
                           const Types &all) const {
  Types parameters = chain(all, outputs, floatsOf(all));
  e.defineHelper(name + "_jvp", parameters, [&](const Ssas &x) {
    Ssas results = part(x, all.size(), outputs.size());
    Ssas tangents = spread(e, part(x, all.size() + outputs.size()), inputs);
    return floatsOf(expand(e, Jvp, x, chain(results, tangents)));
  });
}

void Definition::defineVjp(Emitter &e, const std::string &name,
                           const Types &all) const {
  // The captures of the backward function travel as residuals.
  Types saved;
  e.defineHelper(name + "_forward", all, [&](const Ssas &x) {
    Ssas results = chain(expand(e, Forward, x), capturesOf(Backward, x));
    saved = part(typesOf(results), outputs.size());
    return results;
  });
  Types parameters = chain(saved, floatsOf(outputs));
  e.defineHelper(name + "_backward", parameters, [&](const Ssas &x) {
    Ssas cotangents = spread(e, part(x, saved.size()), outputs);
    Ssas gradients =
        e.expand(*parts[Backward], chain(cotangents, part(x, 0, saved.size())));
    for (const Type &type : part(all, inputs.size()))
      gradients.push_back(e.zeros(type));
    return floatsOf(gradients);
  });
}

Ssas Definition::emitCall(Emitter &e, const Ssas &operands) const {
  auto [name, isNew] = e.symbolFor(this);
  Types all = typesOf(operands);
  if (isNew) {
    e.defineHelper(name, all,
                   [&](const Ssas &x) { return expand(e, Primal, x); });
    hasJvp ? defineJvp(e, name, all) : defineVjp(e, name, all);
  }
  Ssas results = e.startOp(outputs);
  e.write("tad.custom_call ", name, "(", operands, ") ",
          hasJvp
              ? join("jvp ", name, "_jvp")
              : join("forward ", name, "_forward backward ", name, "_backward"),
          " : (", all, ") -> (", outputs, ")");
  e.endOp();
  return results;
}

/// Traces `f` on arguments of `types`. `adapt` gets them, and its results.
static Closure
tracePart(const Site &site, Body f, const Types &types,
          FunctionRef<Values(const Leaves &, const Leaves &)> adapt) {
  Trace open(Scope::Custom, site);
  Leaves arguments =
      mapEach(types, [&](const Type &type) { return open.addParameter(type); });
  Closure closure = open.close(adapt(arguments, callBack(f, arguments)));
  for (const Value &capture : closure.captures)
    if (applyGradMode(capture)->isDifferentiated())
      misuse("the custom function captures a tensor ", capture->type.str(),
             " that is being differentiated; pass it as an argument, or detach "
             "it");
  return closure;
}

static Closure traceRule(const Site &site, Body rule, const Types &types,
                         const char *what, const Types &primals) {
  return tracePart(site, rule, types, [&](const Leaves &, const Leaves &y) {
    Values derivatives = matchDerivatives(mapEach(y, peel), what, primals);
    for (size_t i = 0; i < primals.size(); ++i)
      if (!derivatives[i])
        derivatives[i] = prim::full(primals[i], 0);
    return derivatives;
  });
}

using Closures = std::array<Closure, Definition::NumParts>;

static void traceRules(const Site &site, const CustomRules &rules,
                       const Definition &definition, Closures &closures) {
  const Types &inputs = definition.inputs, &outputs = definition.outputs;
  if (rules.jvp) {
    closures[Definition::Jvp] = traceRule(
        site, rules.jvp, chain(inputs, outputs, inputs), "tangent", outputs);
    return;
  }
  closures[Definition::Forward] = tracePart(
      site, rules.forward, inputs, [](const Leaves &, const Leaves &y) {
        return valuesOf(mapEach(y, peel));
      });
  Types saved = closures[Definition::Forward].function->getResultTypes();
  checkSameTypes(part(saved, 0, std::min(saved.size(), outputs.size())),
                 "the results of the forward function", outputs,
                 "the function's");
  closures[Definition::Backward] =
      traceRule(site, rules.backward, saved, "gradient", inputs);
}

/// Completes `definition`, and returns its captures. One that calls itself
/// could not pass them on, so there they become constants.
static Values gather(Definition &definition, Closures &closures,
                     bool isRecursive) {
  Values captures;
  for (size_t i = 0; i < closures.size(); ++i) {
    Closure &closure = closures[i];
    if (isRecursive && closure.function) {
      evaluate(closure.captures);
      closure = bake(closure, [](const Node &) { return true; });
    }
    definition.parts[i] = closure.function;
    definition.firstCapture[i] = definition.inputs.size() + captures.size();
    captures = chain(std::move(captures), closure.captures);
  }
  definition.firstCapture.back() = definition.inputs.size() + captures.size();
  return captures;
}

template <typename Pointer>
static Values recordCustom(const Pointer &definition, Values operands) {
  auto emit = [=](Emitter &e, const Ssas &x, const Type &) {
    return definition->emitCall(e, x);
  };
  return recordMany({emit}, definition->outputs, std::move(operands));
}

/// Result `result` of a call as a view of `input`, which is operand `operand`.
static Tensor makeCustomView(const Tensor &input, size_t operand, size_t result,
                             bool isNegated,
                             const std::shared_ptr<Definition> &definition,
                             Values operands) {
  operands[operand] = nullptr;
  auto read = [=](const Value &whole) {
    Values current = operands;
    current[operand] = whole;
    return recordCustom(definition, std::move(current))[result];
  };
  Step step(definition->outputs[result].shape, read, nullptr);
  step.readOnlyKind = "a view that a custom function returned";
  step.isCustom = true;
  step.isNegation = isNegated;
  return makeView(unwrapAll(input), std::move(step));
}

/// `x` in the wrappers that `like` has.
static Tensor rewrap(const Tensor &x, const Tensor &like) {
  if (!like.wrapper())
    return x;
  return makeWrapper(implOf(like).wrapper, rewrap(x, like.elem()));
}

Leaves customCall(const Site &site, const void *identity,
                  const Signature &signature, Body f,
                  const CustomRules &rules) {
  InOperation inside(site);
  Leaves inputs;
  for (const Tensor *x : signature.tensors)
    if (x->defined())
      inputs.push_back(*x);
  Values operands = valuesOf(inputs);

  auto definition = std::make_shared<Definition>();
  definition->inputs = typesOf(operands);
  definition->hasJvp = static_cast<bool>(rules.jvp);
  Closures closures;
  Leaves returned;
  // For each result, the input that it is a view of, or their count.
  std::vector<size_t> viewed;
  closures[Definition::Primal] = tracePart(
      site, f, definition->inputs, [&](const Leaves &x, const Leaves &y) {
        returned = y;
        for (const Tensor &result : y)
          viewed.push_back(std::ranges::find_if(
                               x,
                               [&](const Tensor &input) {
                                 return input.impl() == baseOf(peel(result)) &&
                                        input.impl()->version == 0;
                               }) -
                           x.begin());
        return valuesOf(mapEach(y, peel));
      });
  if (Unfinished *own =
          Unfinished::find(identity, signature, definition->inputs)) {
    own->isCalled = true;
    return deliver(recordCustom(&own->definition, std::move(operands)));
  }

  definition->outputs = closures[Definition::Primal].function->getResultTypes();
  Unfinished unfinished(identity, signature, *definition);
  traceRules(site, rules, *definition, closures);
  operands = chain(std::move(operands),
                   gather(*definition, closures, unfinished.isCalled));

  Leaves results = deliver(recordCustom(definition, operands));
  for (size_t i = 0; i < results.size(); ++i) {
    if (viewed[i] < inputs.size())
      results[i] =
          makeCustomView(inputs[viewed[i]], viewed[i], i,
                         peel(returned[i]).is_neg(), definition, operands);
    results[i] = rewrap(results[i], returned[i]);
  }
  return results;
}

} // namespace tensorad::detail
