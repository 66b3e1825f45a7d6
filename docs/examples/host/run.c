// Compiles a gradient and calls it, through the C API.

#include "tensorad-c/Execution.h"

#include <stdio.h>

static const char program[] = "!T = tensor<?xf64>\n"
                              "func.func @f(%x: !T, %i: index) -> f64 {\n"
                              "  %squares = arith.mulf %x, %x : !T\n"
                              "  %y = tensor.extract %squares[%i] : !T\n"
                              "  return %y : f64\n"
                              "}";

typedef MLIR_TAD_MEMREF(double, 1) Vector;

int main(void) {
  MlirContext context = mlirContextCreate();
  mlirDialectHandleLoadDialect(mlirGetDialectHandle__tad__(), context);
  MlirModule module =
      mlirModuleCreateParse(context, mlirStringRefCreateFromCString(program));
  MlirOperation f = mlirBlockGetFirstOperation(mlirModuleGetBody(module));

  MlirTadCompileOptions options = mlirTadCompileOptionsCreate();
  mlirTadCompileOptionsAddDerivative(
      options, mlirStringRefCreateFromCString("mode=value_and_grad"));
  MlirTadExecutable step = mlirTadExecutableCreate(f, options);
  mlirTadCompileOptionsDestroy(options);
  if (mlirTadExecutableIsNull(step))
    return 1;

  // The second column of a matrix.
  double matrix[] = {1, 2, 3, 4, 5, 6}, y;
  Vector x = {.aligned = matrix, .offset = 1, .sizes = {3}, .strides = {2}}, dx;
  int64_t i = 2;
  void *arguments[] = {&x, &i}, *results[] = {&y, &dx};
  if (mlirLogicalResultIsFailure(
          mlirTadExecutableInvoke(step, 2, arguments, 2, results)))
    return 1;
  printf("%g [%g %g %g]\n", y, dx.aligned[0], dx.aligned[1], dx.aligned[2]);
  mlirTadFree(dx.allocated);

  mlirTadExecutableDestroy(step);
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
}
