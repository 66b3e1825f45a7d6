// Assertions, branches and loops, as `cf` and `scf` ops.

#include "Ops.h"

#include <cassert>

namespace tensorad::detail {

SsaValue emitAssert(Emitter &e, const MessageAttrs &attrs, const SsaValues &x) {
  e.noteCheck();
  e.statement("cf.assert ", e.element(x[1]), ", ", quote(attrs.message));
  return x[0];
}

static void emitYield(Emitter &e, const SsaValues &values) {
  e.statement("scf.yield ", withTypes(values));
}

/// As in `%a = %x, %b = %y`, for `state` and the first of `values`.
static std::string formatInits(const SsaValues &state,
                               const SsaValues &values) {
  return join(mapEach(sequence(std::ssize(state)), [&](int64_t i) {
    return join(state[i], " = ", values[i]);
  }));
}

SsaValues emitIf(Emitter &e, const IfAttrs &attrs, const SsaValues &x) {
  const Function &thenBranch = *attrs.thenBranch;
  Types types = thenBranch.getResultTypes();
  std::string condition = e.element(x.back());
  SsaValues results = e.startOp(types);
  e.write("scf.if ", condition, " -> (", types, ")");
  e.region("", [&] { emitYield(e, e.inlineCall(thenBranch, x)); });
  e.write(" else");
  e.region("", [&] {
    SsaValues arguments = sublist(x, thenBranch.parameters.size());
    emitYield(e, e.inlineCall(*attrs.elseBranch, arguments));
  });
  e.endOp();
  return results;
}

SsaValues emitFor(Emitter &e, const CallAttrs &attrs, const SsaValues &x) {
  const Function &body = *attrs.function;
  Types types = body.getResultTypes();
  Strings bounds =
      mapEach(sublist(x, body.parameters.size()),
              [&](const SsaValue &bound) { return e.index(bound); });
  assert(bounds.size() == 3 && "expected a start, a stop and a step");
  std::string counter = e.freshName();
  SsaValues state = e.freshValues(types), results = e.startOp(types);
  e.write("scf.for ", counter, " = ", bounds[0], " to ", bounds[1], " step ",
          bounds[2], " iter_args(", formatInits(state, x), ") -> (", types,
          ")");
  e.region("", [&] {
    std::string i = e.op("arith.index_cast ", counter, " : index to i64");
    SsaValues captures = sublist(x, state.size() + 1);
    emitYield(e,
              e.inlineCall(body, chain(state, SsaValues{e.fromElement(i64, i)},
                                       captures)));
  });
  e.endOp();
  return results;
}

SsaValues emitWhile(Emitter &e, const WhileAttrs &attrs, const SsaValues &x) {
  const Function &body = *attrs.body;
  Types types = body.getResultTypes();
  SsaValues before = e.freshValues(types), after = e.freshValues(types);
  SsaValues results = e.startOp(types);
  e.write("scf.while (", formatInits(before, x), ") : (", types, ") -> (",
          types, ")");
  e.region("", [&] {
    SsaValues captures = sublist(x, body.parameters.size());
    SsaValue goesOn =
        e.inlineCall(*attrs.condition, chain(before, captures)).front();
    e.statement("scf.condition(", e.element(goesOn), ") ", withTypes(before));
  });
  e.write(" do");
  Strings blockArguments =
      mapEach(after, [](const SsaValue &v) { return join(v, ": ", v.type); });
  e.region(join(blockArguments), [&] {
    emitYield(e, e.inlineCall(body, chain(after, sublist(x, after.size()))));
  });
  e.endOp();
  return results;
}

} // namespace tensorad::detail
