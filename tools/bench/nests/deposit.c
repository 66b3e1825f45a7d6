// The twin of deposit.mlir.

void run(long count, double *restrict positions, double *restrict charges,
         double *restrict grid) {
  for (long p = 0; p < count; ++p) {
    long cell = (long)positions[p];
    double right = charges[p] * (positions[p] - (double)cell);
    grid[cell] += charges[p] - right;
    grid[cell + 1] += right;
  }
}
