#include "Levels.h"

namespace tensorad::detail {

using Emit = decltype(Operation::emit);

/// An op whose first operands are those of `call`.
static Values recordOn(const Application &call, Emit emit, const Types &results,
                       const Values &more = {}) {
  auto readsOnlyRows = [function = call.function](size_t i) {
    return i < function->isReadByRows.size() && function->isReadByRows[i];
  };
  return recordMany({std::move(emit), Operation::Costly,
                     call.function->weight + 1, readsOnlyRows},
                    results, chain(call.operands, more));
}

Values whole::call(const Application &call) {
  auto emit = [function = call.function](Emitter &e, const Ssas &x,
                                         const Type &) {
    return e.expand(*function, x);
  };
  return recordOn(call, emit, call.function->getResultTypes());
}

Values recordCheckpoint(const Application &call) {
  auto emit = [function = call.function](Emitter &e, const Ssas &x,
                                         const Type &) {
    Ssas results = e.startOp(function->getResultTypes());
    e.write("tad.checkpoint -> ", typesOf(results));
    e.region("", [&] {
      e.statement("tad.yield ", declare(e.expand(*function, x)));
    });
    e.endOp();
    return results;
  };
  return recordOn(call, emit, call.function->getResultTypes());
}

/// The positions of the values that are not null.
static Shape findPresent(const Values &values) {
  return filter(sequence(std::ssize(values)),
                [&](int64_t i) { return values[i] != nullptr; });
}

static Values withoutNulls(const Values &values) {
  return filter(values, [](const Value &x) { return x != nullptr; });
}

Differentiated whole::jvp(const Application &call, const Values &tangents) {
  auto emit = [function = call.function, duals = findPresent(tangents)](
                  Emitter &e, const Ssas &operands, const Type &) {
    int64_t level = e.freshLevel();
    Ssas x = operands;
    size_t next = function->parameters.size();
    for (int64_t i : duals)
      x[i] = e.define(x[i].type, "tad.make_dual ", x[i], ", ", x[next++],
                      " level ", level, " : ", x[i].type);
    Ssas results = e.expandDifferentiated(*function, x), derivatives;
    for (Ssa &y : results) {
      if (duals.empty() || !y.type.isFloat()) {
        derivatives.push_back(e.zeros(y.type));
        continue;
      }
      Ssas both = e.startOp({y.type, y.type});
      e.write("tad.unpack_dual ", y, " level ", level, " : ", y.type);
      e.endOp();
      y = both[0];
      derivatives.push_back(both[1]);
    }
    return chain(results, derivatives);
  };
  Types types = call.function->getResultTypes();
  Values all =
      recordOn(call, emit, chain(types, types), withoutNulls(tangents));
  return {part(all, 0, types.size()), part(all, types.size())};
}

Differentiated whole::vjp(const Application &call, const Values &seeds) {
  auto emit = [function = call.function, numInputs = call.numInputs,
               seeded = findPresent(seeds)](Emitter &e, const Ssas &operands,
                                            const Type &) {
    int64_t level = e.freshLevel();
    Ssas x = operands, watched, found;
    for (size_t i = 0; i < numInputs && !seeded.empty(); ++i) {
      if (!x[i].type.isFloat())
        continue;
      x[i] = e.define(x[i].type, "tad.watch ", x[i], " level ", level, " : ",
                      x[i].type);
      watched.push_back(x[i]);
    }
    Ssas results = e.expandDifferentiated(*function, x);
    if (!watched.empty()) {
      Ssas outputs = mapEach(seeded, [&](int64_t i) { return results[i]; });
      found = e.startOp(typesOf(watched));
      e.write("tad.backward ", outputs, " seeds ",
              part(x, function->parameters.size()), " wrt ", watched, " level ",
              level, " : ", typesOf(outputs), " -> ", typesOf(watched));
      e.endOp();
    }
    for (size_t i = 0, next = 0; i < numInputs; ++i)
      results.push_back(!found.empty() && x[i].type.isFloat()
                            ? found[next++]
                            : e.zeros(x[i].type));
    return results;
  };
  const Function &function = *call.function;
  Types types = function.getResultTypes();
  Values all = recordOn(
      call, emit, chain(types, part(function.parameters, 0, call.numInputs)),
      withoutNulls(seeds));
  Values gradients = part(all, types.size());
  for (size_t i = 0; i < gradients.size(); ++i)
    gradients[i]->isSparse =
        function.isReadByRows[i] && gradients[i]->type.isFloat();
  return {part(all, 0, types.size()), gradients};
}

Values whole::batch(const Application &call, const Axes &in, const Axes &out,
                    int64_t size) {
  Types types = call.function->getResultTypes();
  for (size_t i = 0; i < types.size(); ++i)
    types[i].shape.insert(types[i].shape.begin() + out[i], size);
  auto emit = [=, function = call.function](Emitter &e, const Ssas &operands,
                                            const Type &) {
    int64_t level = e.freshLevel();
    Ssas x = operands;
    // A level needs an entry, which a segment may lack.
    if (in.empty())
      e.op("tad.batch ", e.zeros({i64, size}), " axis 0 level ", level, " : ",
           Type{i64, size}, " -> i64");
    for (size_t i = 0; i < in.size(); ++i) {
      const Type &example = function->parameters[i];
      x[i] = e.define(example, "tad.batch ", x[i], " axis ", in[i], " level ",
                      level, " : ", x[i].type, " -> ", example);
    }
    Ssas y = e.expandBatched(*function, x, size);
    for (size_t i = 0; i < y.size(); ++i)
      y[i] = e.define(types[i], "tad.unbatch ", y[i], " axis ", out[i],
                      " level ", level, " : ", y[i].type, " -> ", types[i]);
    return y;
  };
  // The rows of a batch of tables do not lie along its first axis.
  auto readsOnlyRows = [numBatches = in.size(),
                        function = call.function](size_t i) {
    return function->isReadByRows[i] && i >= numBatches;
  };
  return recordMany(
      {emit, Operation::Costly, call.function->weight + 1, readsOnlyRows},
      types, call.operands);
}

} // namespace tensorad::detail
