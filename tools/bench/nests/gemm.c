// The twin of gemm.mlir.

enum { N = 256 };

void run(double alpha, double beta, double c[restrict N][N],
         double a[restrict N][N], double b[restrict N][N]) {
  for (long i = 0; i < N; ++i) {
    for (long j = 0; j < N; ++j)
      c[i][j] *= beta;
    for (long k = 0; k < N; ++k)
      for (long j = 0; j < N; ++j)
        c[i][j] += alpha * a[i][k] * b[k][j];
  }
}
