// The closed functions that are cut out of the graph.

#ifndef TENSORAD_LIB_TRACER_GRAPH_FUNCTION_H
#define TENSORAD_LIB_TRACER_GRAPH_FUNCTION_H

#include "Graph.h"

namespace tensorad::detail {

/// A piece of the graph as a list of instructions, each after its inputs. It
/// refers to no node, and never changes once it is built.
struct Function {
  struct Instruction {
    /// If null, this is result `number` of its one input or, with no input,
    /// parameter `number`.
    std::shared_ptr<const Operation> op;
    /// Positions in the body.
    std::vector<size_t> inputs;
    size_t number;
    Type type;
    Location at;

    bool isParameter() const { return !op && inputs.empty(); }
  };

  Function() = default;
  Function(const Function &) = default;
  Function &operator=(const Function &) = delete;
  ~Function() { destroyIteratively(body); }

  Types getResultTypes() const;
  /// Sets `hasSparseGradient`.
  void findSparseGradients();

  Types parameters;
  std::vector<Instruction> body;
  /// Positions in the body.
  std::vector<size_t> results;
  /// The number of ops, counting those of nested functions.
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

/// The function from `parameters` to `results` of the nodes that are `inside`.
/// Any other input of those is captured. The graph must be locked.
Closure extract(const Values &parameters, const Values &results,
                NodeFilter inside);

/// Turns the captures that are `chosen`, which must be ready, into constants.
Closure embedCaptures(const Closure &closure, NodeFilter chosen);

/// A stretch of a function's body, as a function of its own.
struct Segment {
  FunctionPtr function;
  /// Positions in the whole function's body. The last `numCaptures` inputs are
  /// captures of the whole function.
  Shape inputs, outputs;
  size_t numCaptures = 0;
};

/// Whether compiling `function` as a whole would take too long.
bool isTooLong(const Function &function);
/// Cuts `function` so that, where it repeats itself, the segments are equal and
/// share their code. Its parameters from `numInputs` on are captures.
/// A value of dynamic size has no zero and no batch, so it passes between
/// segments only if they are not to be transformed.
std::vector<Segment> split(const Function &function, size_t numInputs,
                           bool isForTransforming = true);

/// Extracts the paths to `results` from the nodes for which `isEntry` holds,
/// along nodes that carry a derivative. Those that it finds become the
/// parameters, and are added to `entries`.
Closure extractPaths(const Values &results, NodeFilter carries,
                     NodeFilter isEntry, Values &entries);

} // namespace tensorad::detail

#endif // TENSORAD_LIB_TRACER_GRAPH_FUNCTION_H
