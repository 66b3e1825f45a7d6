// Fits regression.mlir by gradient descent, through an emitted library.

#include "regression.h"

#include <stdio.h>

int main(void) {
  const double x[4][2] = {{1, 2}, {3, -1}, {0, 1}, {-2, 0.5}};
  const double y[4] = {0, 0.9562, -0.1974, -0.7818};
  double w[2] = {0, 0}, b = 0, loss, dw[2], db;
  for (int step = 0; step < 1000; ++step) {
    if (regression_step(w, b, &x[0][0], 4, y, 4, &loss, dw, &db) != 0) {
      fprintf(stderr, "%s\n", regression_step_error());
      return 1;
    }
    w[0] -= 0.2 * dw[0];
    w[1] -= 0.2 * dw[1];
    b -= 0.2 * db;
  }
  printf("w = [%.2f, %.2f], b = %.2f\n", w[0], w[1], b);
}
