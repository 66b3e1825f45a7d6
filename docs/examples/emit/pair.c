// Calls the split pair of regression.mlir: forward once, and backward twice.

#include "model.h"

#include <stdio.h>

int main(void) {
  const double x[3][2] = {{1, 2}, {3, -1}, {0, 1}}, y[3] = {1, 0, 1};
  double w[2] = {0.5, -0.3}, b = 0.1, loss, dw[2], db;
  model_main_residuals *residuals = NULL;
  int status = model_main_forward(w, b, &x[0][0], 3, y, 3, &loss, &residuals);
  for (double seed = 1; seed <= 2 && status == 0; ++seed) {
    status = model_main_backward(residuals, seed, dw, &db);
    if (status == 0)
      printf("db = %.6f\n", db);
  }
  model_main_free_residuals(residuals);
  if (status != 0)
    fprintf(stderr, "%s\n", model_main_error());
  return status;
}
