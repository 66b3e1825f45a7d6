// Calls the derivative of drift.mlir, emitted with shadows as model.so.

#include "model.h"

#include <stdio.h>

int main(void) {
  double u[] = {1, 2, 3}, du[] = {0, 0, 0};
  double w[] = {1, 2, 3}, dw[] = {1, 1, 1};
  double energy, by_rate;
  if (model_drift_vjp(0.5, u, 3, du, 3, w, 3, dw, 3, 1, &energy, &by_rate)) {
    fprintf(stderr, "%s\n", model_drift_vjp_error());
    return 1;
  }

  printf("energy %g, by rate %g\n", energy, by_rate);
  printf("u %g %g %g\n", u[0], u[1], u[2]);
  printf("du %g %g %g\n", du[0], du[1], du[2]);
  printf("dw %g %g %g\n", dw[0], dw[1], dw[2]);
  return 0;
}
