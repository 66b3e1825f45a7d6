// Calls @run of ownership.mlir, and counts the blocks that it leaves.

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
typedef struct {
  double *base, *data;
  int64_t offset, size, stride;
} Vector;

void _mlir_ciface_run(Vector *result, Vector *x, int64_t trips);
void *__real_aligned_alloc(size_t alignment, size_t bytes);
void __real_free(void *block);

static int liveBlocks;

void *__wrap_aligned_alloc(size_t alignment, size_t bytes) {
  ++liveBlocks;
  return __real_aligned_alloc(alignment, bytes);
}

void __wrap_free(void *block) {
  --liveBlocks;
  __real_free(block);
}

void _mlir_ciface_doubled(Vector *result, Vector *x) {
  double *block = aligned_alloc(64, 64);
  *result = (Vector){block, block + 1, 0, x->size, 1};
  for (int64_t i = 0; i < x->size; ++i)
    result->data[i] = 2 * x->data[i];
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

int main(void) {
  double data[] = {1, 2, 3};
  Vector x = {data, data, 0, 3, 1};
  Vector y;
  _mlir_ciface_run(&y, &x, 4);
  printf("argument: %g %g %g\n", data[0], data[1], data[2]);
  printf("result: %g %g %g\n", y.data[0], y.data[1], y.data[2]);
  printf("live blocks: %d\n", liveBlocks);
  free(y.base);
  return 0;
}
