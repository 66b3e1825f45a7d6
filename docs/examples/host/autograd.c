// A host with an autograd of its own. Its tape holds an op that it
// differentiates by hand, and one that is a split pair from TensorAD.

#include "tensorad-c/Execution.h"

#include "mlir-c/BuiltinTypes.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

static const char program[] = "!T = tensor<?xf64>\n"
                              "func.func @layer(%x: !T, %w: !T) -> !T {\n"
                              "  %product = arith.mulf %x, %w : !T\n"
                              "  %y = math.tanh %product : !T\n"
                              "  return %y : !T\n"
                              "}";

enum { Size = 3, MostResiduals = 8, MostNodes = 8 };
typedef MLIR_TAD_MEMREF(double, 1) Vector;
/// Room for a scalar, or for a descriptor of up to this rank.
typedef MLIR_TAD_MEMREF(void, 4) Residual;

// The host's autograd.

typedef struct {
  double value[Size], gradient[Size];
} Variable;

typedef struct Node {
  /// Adds the output's gradient to those of the inputs.
  void (*backward)(struct Node *);
  Variable *inputs[2], output;
  Residual residuals[MostResiduals];
} Node;

static Node tape[MostNodes];
static int numNodes;

static Node *record(void (*backward)(Node *), Variable *a, Variable *b) {
  assert(numNodes < MostNodes);
  tape[numNodes] = (Node){.backward = backward, .inputs = {a, b}};
  return &tape[numNodes++];
}

static void accumulate(double *sum, const double *term) {
  for (int i = 0; i < Size; ++i)
    sum[i] += term[i];
}

/// Takes the gradient of the sum of the elements of `loss`.
static void backpropagate(Variable *loss) {
  for (int i = 0; i < Size; ++i)
    loss->gradient[i] = 1;
  for (; numNodes > 0; --numNodes)
    tape[numNodes - 1].backward(&tape[numNodes - 1]);
}

// An op of the host's.

static void addBackward(Node *node) {
  accumulate(node->inputs[0]->gradient, node->output.gradient);
  accumulate(node->inputs[1]->gradient, node->output.gradient);
}

static Variable *add(Variable *a, Variable *b) {
  Node *node = record(addBackward, a, b);
  accumulate(node->output.value, a->value);
  accumulate(node->output.value, b->value);
  return &node->output;
}

// An op that TensorAD compiles.

static MlirTadExecutable forward, backward;
static intptr_t numResiduals;

/// The diagnostic has been printed.
static void check(MlirLogicalResult result) {
  if (mlirLogicalResultIsFailure(result))
    exit(1);
}

static Vector view(double *data) {
  return (Vector){.aligned = data, .sizes = {Size}, .strides = {1}};
}

/// Adds a result to `sum`, and frees it.
static void consume(double *sum, Vector result) {
  accumulate(sum, result.aligned);
  mlirTadFree(result.allocated);
}

static void layerBackward(Node *node) {
  Vector cotangent = view(node->output.gradient), dx, dw;
  void *arguments[MostResiduals + 1], *results[] = {&dx, &dw};
  for (intptr_t i = 0; i < numResiduals; ++i)
    arguments[i] = &node->residuals[i];
  arguments[numResiduals] = &cotangent;
  check(mlirTadExecutableInvoke(backward, numResiduals + 1, arguments, 2,
                                results));
  consume(node->inputs[0]->gradient, dx);
  consume(node->inputs[1]->gradient, dw);

  MlirType type = mlirTadExecutableGetType(backward);
  for (intptr_t i = 0; i < numResiduals; ++i)
    if (mlirTypeIsATensor(mlirFunctionTypeGetInput(type, i)))
      mlirTadFree(node->residuals[i].allocated);
}

static Variable *layer(Variable *x, Variable *w) {
  Node *node = record(layerBackward, x, w);
  Vector input = view(x->value), weights = view(w->value), y;
  void *arguments[] = {&input, &weights}, *results[1 + MostResiduals] = {&y};
  for (intptr_t i = 0; i < numResiduals; ++i)
    results[1 + i] = &node->residuals[i];
  check(mlirTadExecutableInvoke(forward, 2, arguments, 1 + numResiduals,
                                results));
  consume(node->output.value, y);
  return &node->output;
}

int main(void) {
  MlirContext context = mlirContextCreate();
  mlirDialectHandleLoadDialect(mlirGetDialectHandle__tad__(), context);
  MlirModule module =
      mlirModuleCreateParse(context, mlirStringRefCreateFromCString(program));
  MlirOperation f = mlirBlockGetFirstOperation(mlirModuleGetBody(module));

  MlirTadSplitPair pair =
      mlirTadDifferentiateSplit(f, mlirStringRefCreateFromCString("wrt=0,1"));
  MlirTadCompileOptions defaults = {NULL};
  forward = mlirTadExecutableCreate(pair.forward, defaults);
  backward = mlirTadExecutableCreate(pair.backward, defaults);
  numResiduals = pair.numResiduals;
  assert(numResiduals <= MostResiduals);

  Variable x = {.value = {0.5, -1, 2}}, w = {.value = {1, 0.5, -0.25}};
  Variable *hidden = add(layer(&x, &w), &x);
  backpropagate(layer(hidden, &w));
  for (int i = 0; i < Size; ++i)
    printf("dx = %.6f, dw = %.6f\n", x.gradient[i], w.gradient[i]);

  mlirTadExecutableDestroy(forward);
  mlirTadExecutableDestroy(backward);
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
}
