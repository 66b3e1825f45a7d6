// Branches and loops, as `scf` ops.

#include "tensorad/Tracer/Control.h"
#include "Levels.h"

namespace tensorad::detail {

static Value asCondition(const Tensor &x) {
  if (x.numel() != 1)
    misuse("the condition must have one element, but is ", typeOf(x).str());
  return prim::cast(prim::reshape(valueOf(x), {}), bool_);
}

static void emitYield(Emitter &e, const Ssas &values) {
  e.statement("scf.yield ", declare(values));
}

/// As in `%a = %x, %b = %y`.
static std::string initialize(const Ssas &names, const Ssas &values) {
  return join(mapEach(sequence(std::ssize(names)), [&](int64_t i) {
    return join(names[i], " = ", values[i]);
  }));
}

Leaves branch(Operand condition, Body ifTrue, Body ifFalse,
              const Leaves &operands) {
  Tensor flag = condition;
  Site site{"cond", condition.at};
  InOperation inside(site);
  Value test = asCondition(flag);
  Application first = trace(Scope::Branch, site, ifTrue, operands);
  Application second = trace(Scope::Branch, site, ifFalse, operands);
  Types types = first.function->getResultTypes();
  checkSameTypes(second.function->getResultTypes(),
                 "the results of the second branch", types, "the first's");

  size_t split = first.operands.size();
  auto emit = [=, a = first.function,
               b = second.function](Emitter &e, const Ssas &x, const Type &) {
    std::string chosen = e.element(x.back());
    Ssas results = e.startOp(types);
    e.write("scf.if ", chosen, " -> (", types, ")");
    e.region("", [&] { emitYield(e, e.expand(*a, x)); });
    e.write(" else");
    e.region("", [&] { emitYield(e, e.expand(*b, part(x, split))); });
    e.endOp();
    return results;
  };
  auto readsOnlyRows = [rows = chain(first.function->isReadByRows,
                                     second.function->isReadByRows)](size_t i) {
    return i < rows.size() && rows[i];
  };
  int64_t weight = first.function->weight + second.function->weight + 1;
  return deliver(
      recordMany({emit, Operation::Costly, weight, readsOnlyRows}, types,
                 chain(first.operands, second.operands, Values{test})));
}

/// Traces a body that takes the state and then `others`, and returns the state
/// first. A number in the state takes the type that the body gives it.
static Application traceLoop(const Site &site, Body body, const Leaves &state,
                             const Leaves &others, bool returnsMore = false) {
  Application call = trace(Scope::Loop, site, body, chain(state, others));
  Types types = call.function->getResultTypes();
  if (returnsMore && types.size() > state.size())
    types.resize(state.size());
  Leaves settled = state;
  bool hasChanged = false;
  for (size_t i = 0; i < state.size() && i < types.size(); ++i) {
    if (!state[i].impl()->isWeak || typeOf(state[i]) == types[i])
      continue;
    settled[i] = makeTensor(convert(state[i], types[i]));
    hasChanged = true;
  }
  if (hasChanged)
    return traceLoop(site, body, settled, others, returnsMore);
  checkSameTypes(types, "the state that the body returns",
                 mapEach(state, typeOf), "the initial state");
  return call;
}

static Tensor asBound(const Tensor &x) {
  if (x.numel() != 1 || x.is_floating_point())
    misuse("a bound must be one integer, but is ", typeOf(x).str());
  return makeTensor(prim::cast(prim::reshape(valueOf(x), {}), i64));
}

/// `call` has the counter as its last input.
static Values recordFor(const Application &call, const Values &bounds) {
  size_t numCarried = call.numInputs - 1;
  Types types = call.function->getResultTypes();
  if (types.empty())
    return {};
  auto emit = [=, body = call.function](Emitter &e, const Ssas &x,
                                        const Type &) {
    Names range = mapEach(part(x, body->parameters.size()),
                          [&](const Ssa &bound) { return e.index(bound); });
    std::string counter = e.freshName();
    Ssas state = e.freshValues(types), results = e.startOp(types);
    e.write("scf.for ", counter, " = ", range[0], " to ", range[1], " step ",
            range[2], " iter_args(", initialize(state, x), ") -> (", types,
            ")");
    e.region("", [&] {
      std::string i = e.op("arith.index_cast ", counter, " : index to i64");
      emitYield(e, e.expand(*body, chain(state, Ssas{e.wrap(i64, i)},
                                         part(x, numCarried + 1))));
    });
    e.endOp();
    return results;
  };
  auto readsOnlyRows = [=, body = call.function](size_t i) {
    return i > numCarried && i < body->parameters.size() &&
           body->isReadByRows[i];
  };
  return recordMany(
      {emit, Operation::Costly, call.function->weight + 1, readsOnlyRows},
      types, chain(call.operands, bounds));
}

Leaves countedLoop(Operand start, Operand stop, Operand step, Body body,
                   const Leaves &state) {
  Leaves given = {start, stop, step};
  Site site{"for_loop", stop.at};
  InOperation inside(site);
  Leaves bounds = mapEach(given, asBound);
  std::optional<long double> known = knownNumber(given[2]);
  Value stride = valueOf(given[2]);
  bool isReadable =
      isEager(*stride) || (stride->isReady() && !stride->readsBorrowed());
  const char *zeroStep = "the step must not be zero";
  if (!isReadable) {
    // The division below has a check of its own, which must not fail first.
    Tensor isValid = bounds[2] != 0;
    bounds[2] = makeTensor(prim::require(valueOf(where(isValid, bounds[2], 1)),
                                         valueOf(isValid), zeroStep));
  } else if (given[2].item<int64_t>() == 0) {
    misuse(zeroStep);
  }
  Application call = traceLoop(site, body, state, {bounds[0]});
  if (known && *known > 0)
    return deliver(recordFor(call, {valueOf(bounds[0]), valueOf(bounds[1]),
                                    prim::constant(i64, *known)}));

  // `scf.for` only counts upwards, so this one counts the trips.
  auto trip = [&](Leaves x) {
    InOperation again(site);
    x.back() = bounds[0] + x.back() * bounds[2];
    return tensorsOf(recordCall(call.on(valuesOf(x))));
  };
  Leaves inputs = tensorsOf(part(call.operands, 0, call.numInputs));
  Tensor trips = -floor_divide(bounds[0] - bounds[1], bounds[2]);
  return deliver(recordFor(
      trace(Scope::Loop, site, trip, inputs),
      {prim::constant(i64, 0), valueOf(trips), prim::constant(i64, 1)}));
}

Leaves whileLoop(Location at, Body condition, Body body, const Leaves &state) {
  Site site{"while_loop", at};
  InOperation inside(site);
  Application next = traceLoop(site, body, state, {});
  auto checked = [&](const Leaves &x) {
    Leaves flags = condition(x);
    InOperation again(site);
    if (flags.size() != 1)
      misuse("the condition must return one tensor");
    return Leaves{makeTensor(asCondition(flags[0]))};
  };
  size_t count = state.size();
  Application test = trace(Scope::Loop, site, checked,
                           tensorsOf(part(next.operands, 0, count)));
  Types types = next.function->getResultTypes();
  auto emit = [=, before = test.function,
               after = next.function](Emitter &e, const Ssas &x, const Type &) {
    Ssas tested = e.freshValues(types), current = e.freshValues(types);
    Ssas results = e.startOp(types);
    e.write("scf.while (", initialize(tested, x), ") : (", types, ") -> (",
            types, ")");
    e.region("", [&] {
      Ssas captures = part(x, after->parameters.size());
      Ssa flag = e.expand(*before, chain(tested, captures)).front();
      e.statement("scf.condition(", e.element(flag), ") ", declare(tested));
    });
    e.write(" do");
    Names label =
        mapEach(current, [](auto &v) { return join(v, ": ", v.type); });
    e.region(join(label), [&] {
      emitYield(e, e.expand(*after, chain(current, part(x, count))));
    });
    e.endOp();
    return results;
  };
  auto readsOnlyRows = [=, after = next.function](size_t i) {
    return i >= count && i < after->parameters.size() && after->isReadByRows[i];
  };
  int64_t weight = next.function->weight + test.function->weight + 1;
  return deliver(recordMany({emit, Operation::Costly, weight, readsOnlyRows},
                            types,
                            chain(next.operands, part(test.operands, count))));
}

/// Entry `position` along the first axis.
static prim::Box entryOf(const Shape &whole, const Value &position) {
  prim::Box box(whole);
  box.offsets[0] = position;
  box.sizes[0] = 1;
  return box;
}

static int64_t findLength(const Leaves &sequences) {
  if (sequences.empty())
    misuse("there is no tensor to scan over");
  for (const Tensor &x : sequences)
    if (x.ndim() == 0 || x.size(0) != sequences[0].size(0))
      misuse("the sequences must have first axes of one size, but got ",
             sequences[0].shape(), " and ", x.shape());
  return sequences[0].size(0);
}

Leaves scanLoop(Location at, Body body, const Leaves &state,
                const Leaves &sequences, bool isReversed,
                const size_t &numCarried) {
  Site site{"scan", at};
  InOperation inside(site);
  int64_t length = findLength(sequences);
  Values lists = valuesOf(sequences);
  auto itemsAt = [&](const Value &position) {
    return mapEach(lists, [&](const Value &list) {
      const Shape &shape = list->type.shape;
      return prim::slice(list, entryOf(shape, position), part(shape, 1));
    });
  };
  Value zero = prim::constant(i64, 0);
  Application step =
      traceLoop(site, body, state, tensorsOf(itemsAt(zero)), true);
  if (numCarried != state.size())
    misuse("the body returns a state of ", numCarried,
           " tensors, but was given one of ", state.size());

  // The stacked results are carried along, and filled in.
  Values carried = part(step.operands, 0, numCarried);
  for (const Type &type : part(step.function->getResultTypes(), numCarried))
    carried.push_back(
        prim::full(type.with(chain(Shape(length), type.shape)), 0));
  if (length == 0)
    return deliver(carried);
  auto trip = [&](const Leaves &x) {
    InOperation again(site);
    Value position = valueOf(isReversed ? length - 1 - x.back() : x.back());
    Values now = valuesOf(x);
    Values y =
        recordCall(step.on(chain(part(now, 0, numCarried), itemsAt(position))));
    for (size_t i = numCarried; i < y.size(); ++i)
      y[i] = prim::update(now[i], entryOf(now[i]->type.shape, position), y[i]);
    return tensorsOf(y);
  };
  Leaves inputs = tensorsOf(chain(carried, Values{zero}));
  return deliver(
      recordFor(trace(Scope::Loop, site, trip, inputs),
                {zero, prim::constant(i64, length), prim::constant(i64, 1)}));
}

Tensor countTo(int64_t length, Location at) {
  InOperation inside("scan", at);
  checkSizes(length);
  return positionsIn(length, 0);
}

} // namespace tensorad::detail
