// The closed functions that are cut out of the graph.

#ifndef TENSORAD_LIB_TRACER_GRAPH_FUNCTION_H
#define TENSORAD_LIB_TRACER_GRAPH_FUNCTION_H

#include "Graph.h"

namespace tensorad::detail {

/// A graph with parameters, which holds no node and never changes.
struct Function {
  struct Instruction {
    /// Null for result `number` of the one input, or for that parameter.
    std::shared_ptr<const Operation> op;
    std::vector<size_t> inputs;
    size_t number;
    Type type;
    Location at;

    bool isParameter() const { return !op && inputs.empty(); }
  };

  Function() = default;
  Function(const Function &) = default;
  Function &operator=(const Function &) = delete;
  ~Function() { releaseFlat(body); }

  Types getResultTypes() const;
  /// Sets `hasSparseGradient`.
  void findSparseGradients();

  Types parameters;
  std::vector<Instruction> body;
  std::vector<size_t> results;
  int64_t weight = 0;
  /// For each parameter, whether its gradient is sparse.
  std::vector<bool> hasSparseGradient;
};

/// A function, and the values of its last parameters.
struct Closure {
  FunctionPtr function;
  Values captures;
};

using NodeFilter = FunctionRef<bool(const Node &)>;

/// The nodes that `roots` reach, each after its inputs. The inputs of a node
/// are visited if `follows` it. The graph must be locked.
std::vector<const Value *> postorder(const Values &roots, NodeFilter follows);

/// Cuts out the nodes that are `inside`, and captures their other inputs. The
/// graph must be locked.
Closure extract(const Values &parameters, const Values &results,
                NodeFilter inside);

/// Turns the captures that are `chosen`, which must be ready, into constants.
Closure bake(const Closure &closure, NodeFilter chosen);

/// A stretch of a function's body, as a function of its own.
struct Segment {
  FunctionPtr function;
  /// Positions in that body. The function's captures are the last inputs.
  Shape inputs, outputs;
  size_t numCaptures = 0;
};

/// Whether compiling `function` as a whole would take too long.
bool isTooLong(const Function &function);
/// Cuts `function` so that, where it repeats itself, the segments are equal and
/// share their code. Its parameters from `numInputs` on are captures.
std::vector<Segment> split(const Function &function, size_t numInputs);

/// Cuts out the paths to `results` from those nodes that are entries, along
/// nodes that carry a derivative. Sets `entries`, which are the parameters.
Closure extractPaths(const Values &results, NodeFilter carries,
                     NodeFilter isEntry, Values &entries);

} // namespace tensorad::detail

#endif // TENSORAD_LIB_TRACER_GRAPH_FUNCTION_H
