// Calls the derivative of the example drift.mlir through MLIR's C interface.

#include <stdint.h>
#include <stdio.h>

typedef struct {
  double *allocated, *aligned;
  int64_t offset, size, stride;
} Vector;

typedef struct {
  double energy, byRate;
} Results;

void _mlir_ciface_drift_vjp(Results *, double, Vector *, Vector *, Vector *,
                            Vector *, double);

#define VECTOR(data) (&(Vector){data, data, 0, 3, 1})

int main(void) {
  double u[] = {1, 2, 3}, du[] = {0, 0, 0};
  double w[] = {1, 2, 3}, dw[] = {1, 1, 1};
  Results results;
  _mlir_ciface_drift_vjp(&results, 0.5, VECTOR(u), VECTOR(du), VECTOR(w),
                         VECTOR(dw), 1);
  printf("energy %g, by rate %g\n", results.energy, results.byRate);
  printf("u %g %g %g\n", u[0], u[1], u[2]);
  printf("du %g %g %g\n", du[0], du[1], du[2]);
  printf("dw %g %g %g\n", dw[0], dw[1], dw[2]);
}
