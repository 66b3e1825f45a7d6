// The external functions of library-calls.mlir.

#include <stdint.h>

// A memref is its fields, one argument each.
#define VECTOR(name)                                                           \
  double *name##Base, double *name, int64_t name##Offset, int64_t name##Size,  \
      int64_t name##Stride

/// With `llvm.emit_c_interface`, it is a pointer to them.
typedef struct {
  double *base, *data;
  int64_t offset, sizes[2], strides[2];
} Matrix;

void axpy(double a, VECTOR(x), VECTOR(y)) {
  for (int64_t i = 0; i < ySize; ++i)
    y[i] += a * x[i];
}

int32_t split(VECTOR(negative), VECTOR(x), VECTOR(positive)) {
  int32_t count = 0;
  for (int64_t i = 0; i < xSize; ++i) {
    negative[i] = x[i] < 0 ? x[i] : 0;
    positive[i] = x[i] > 0 ? x[i] : 0;
    count += x[i] > 0;
  }
  return count;
}

/// Sums in place, and so ruins its argument.
double total(VECTOR(x)) {
  for (int64_t i = 1; i < xSize; ++i)
    x[i] += x[i - 1];
  return x[xSize - 1];
}

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
void _mlir_ciface_transpose(const Matrix *from, const Matrix *to) {
  for (int64_t i = 0; i < from->sizes[0]; ++i)
    for (int64_t j = 0; j < from->sizes[1]; ++j)
      to->data[(j * to->sizes[1]) + i] = from->data[(i * from->sizes[1]) + j];
}
