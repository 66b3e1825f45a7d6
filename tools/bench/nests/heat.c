// The twin of heat.mlir.

enum { N = 200, STEPS = 50 };

static void step(double u[restrict N][N], double v[restrict N][N]) {
  for (long i = 1; i < N - 1; ++i)
    for (long j = 1; j < N - 1; ++j)
      v[i][j] = u[i][j] + 0.2 * (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] +
                                 u[i][j + 1] - 4 * u[i][j]);
}

void run(double u[restrict N][N], double v[restrict N][N]) {
  for (long t = 0; t < STEPS; ++t) {
    step(u, v);
    step(v, u);
  }
}
