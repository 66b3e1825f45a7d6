// The twin of sparse.mlir.

void run(long rows, long *restrict starts, long *restrict columns,
         double *restrict values, double *restrict x, double *restrict y) {
  for (long i = 0; i < rows; ++i) {
    double dot = 0;
    for (long k = starts[i]; k < starts[i + 1]; ++k)
      dot += values[k] * x[columns[k]];
    y[i] = dot;
  }
}
