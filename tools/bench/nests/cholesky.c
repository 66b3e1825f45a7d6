// The twin of cholesky.mlir.

#include <math.h>

enum { N = 300 };

void run(double a[restrict N][N]) {
  for (long i = 0; i < N; ++i) {
    for (long j = 0; j < i; ++j) {
      for (long k = 0; k < j; ++k)
        a[i][j] -= a[i][k] * a[j][k];
      a[i][j] /= a[j][j];
    }
    for (long k = 0; k < i; ++k)
      a[i][i] -= a[i][k] * a[i][k];
    a[i][i] = sqrt(a[i][i]);
  }
}
