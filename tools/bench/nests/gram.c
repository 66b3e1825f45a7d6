// The twin of gram.mlir.

enum { N = 256 };

void run(double c[restrict N][N], double a[restrict N][N]) {
  for (long i = 0; i < N; ++i)
    for (long j = 0; j <= i; ++j)
      for (long k = 0; k < N; ++k)
        c[i][j] += a[i][k] * a[j][k];
}
