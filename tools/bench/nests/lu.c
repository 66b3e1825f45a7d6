// The twin of lu.mlir.

enum { N = 300 };

void run(double a[restrict N][N]) {
  for (long k = 0; k < N; ++k)
    for (long i = k + 1; i < N; ++i) {
      double factor = a[i][k] /= a[k][k];
      for (long j = k + 1; j < N; ++j)
        a[i][j] -= factor * a[k][j];
    }
}
