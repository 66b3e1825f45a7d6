// The twin of normal.mlir.

enum { M = 1500, N = 1200 };

void run(double a[restrict M][N], double x[restrict N], double y[restrict N]) {
  for (long i = 0; i < M; ++i) {
    double dot = 0;
    for (long j = 0; j < N; ++j)
      dot += a[i][j] * x[j];
    for (long j = 0; j < N; ++j)
      y[j] += a[i][j] * dot;
  }
}
