// The twin of seidel.mlir.

enum { N = 200, SWEEPS = 20 };

void run(double u[restrict N][N], double f[restrict N][N]) {
  for (long t = 0; t < SWEEPS; ++t)
    for (long i = 1; i < N - 1; ++i)
      for (long j = 1; j < N - 1; ++j)
        u[i][j] = 0.25 * (f[i][j] + u[i - 1][j] + u[i + 1][j] + u[i][j + 1] +
                          u[i][j - 1]);
}
