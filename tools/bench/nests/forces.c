// The twin of forces.mlir.

#include <math.h>

enum { N = 1000 };

void run(double p[restrict N][3], double m[restrict N],
         double f[restrict N][3]) {
  for (long i = 0; i < N; ++i)
    for (long j = 0; j < i; ++j) {
      double dx = p[j][0] - p[i][0];
      double dy = p[j][1] - p[i][1];
      double dz = p[j][2] - p[i][2];
      double square = 0.01 + dx * dx + dy * dy + dz * dz;
      double pull = m[i] * m[j] / (square * sqrt(square));
      f[i][0] += pull * dx;
      f[j][0] -= pull * dx;
      f[i][1] += pull * dy;
      f[j][1] -= pull * dy;
      f[i][2] += pull * dz;
      f[j][2] -= pull * dz;
    }
}
