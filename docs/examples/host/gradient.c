// Prints a module with the gradient of a function, through the C API.

#include "tensorad-c/TensorAD.h"

#include <stdio.h>

static const char program[] = "func.func @f(%x: f64, %y: f64) -> f64 {\n"
                              "  %z = math.powf %x, %y : f64\n"
                              "  return %z : f64\n"
                              "}";

static void print(MlirStringRef text, void *file) {
  fwrite(text.data, 1, text.length, file);
}

int main(void) {
  MlirContext context = mlirContextCreate();
  mlirDialectHandleLoadDialect(mlirGetDialectHandle__tad__(), context);
  MlirModule module =
      mlirModuleCreateParse(context, mlirStringRefCreateFromCString(program));
  MlirOperation f = mlirBlockGetFirstOperation(mlirModuleGetBody(module));

  MlirOperation gradient =
      mlirTadDifferentiate(f, mlirStringRefCreateFromCString("wrt=0"));
  bool isDone = !mlirOperationIsNull(gradient) &&
                mlirLogicalResultIsSuccess(mlirTadLowerToLinalg(module));
  if (isDone)
    mlirOperationPrint(mlirModuleGetOperation(module), print, stdout);

  mlirModuleDestroy(module);
  mlirContextDestroy(context);
  return !isDone;
}
