// Tracing: running a C++ function on placeholder tensors, to get its graph.

#ifndef TENSORAD_LIB_TRACER_TRANSFORMS_TRACE_H
#define TENSORAD_LIB_TRACER_TRANSFORMS_TRACE_H

#include "Tracer/Graph/Function.h"
#include "Tracer/Tensor/Op.h"
#include "tensorad/Tracer/Callables.h"

namespace tensorad::detail {

/// Opens a scope for as long as it lives.
class Trace {
public:
  Trace(Scope::Kind kind, const Site &site);
  Trace(const Trace &) = delete;
  Trace &operator=(const Trace &) = delete;
  ~Trace();

  /// A parameter that cannot be read, and is not differentiated.
  Tensor addParameter(const Type &type);
  /// A parameter that is differentiated as `argument` is.
  Tensor addParameter(const Value &argument, const Type &type, bool isWeak);
  Leaves addParameters(const Leaves &tensors, const Values &arguments);
  /// The function from the parameters to `results`.
  Closure close(const Values &results) const;
  uint64_t getStamp() const { return scope->stamp; }

private:
  Tensor adopt(Value node);

  std::shared_ptr<Scope> scope;
  Values parameters;
  bool stoppedLevels;
};

/// Calls the code of an operation's caller.
Leaves callBack(Body f, const Leaves &arguments);

/// A function, with the values of its inputs and then of its captures.
struct Application {
  Application(Closure closure, const Values &inputs)
      : function(std::move(closure.function)),
        operands(chain(inputs, closure.captures)), numInputs(inputs.size()) {}
  /// The same function of other inputs.
  Application on(const Values &inputs) const {
    return {{function, sublist(operands, numInputs)}, inputs};
  }

  FunctionPtr function;
  Values operands;
  size_t numInputs;
};

Application trace(Scope::Kind kind, const Site &site, Body f,
                  const Leaves &inputs);

inline Leaves tensorsOf(const Values &values) {
  return mapEach(values, [](const Value &x) { return makeTensor(x); });
}
/// The results of a transformation as tensors for its caller, evaluated if they
/// must not stay pending.
Leaves returnTensors(Values results);

/// Throws unless `got` and `wanted` are the same types.
void checkSameTypes(const Types &got, const char *what, const Types &wanted,
                    const char *like);
/// A tangent or a cotangent for each of `primals`. That of an integer, or an
/// undefined one, is null.
Values matchDerivatives(const Leaves &given, const char *what,
                        const Types &primals);

} // namespace tensorad::detail

#endif // TENSORAD_LIB_TRACER_TRANSFORMS_TRACE_H
