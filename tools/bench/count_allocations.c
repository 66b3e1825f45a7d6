// Preloaded into a process, this prints at its exit how often it allocated.

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

void *__libc_malloc(size_t bytes);
void *__libc_calloc(size_t count, size_t bytes);
void *__libc_realloc(void *block, size_t bytes);
void *__libc_memalign(size_t alignment, size_t bytes);

static atomic_long allocations;

static void *count(void *block) {
  ++allocations;
  return block;
}

void *malloc(size_t bytes) { return count(__libc_malloc(bytes)); }
void *calloc(size_t n, size_t bytes) { return count(__libc_calloc(n, bytes)); }
void *realloc(void *block, size_t bytes) {
  return count(__libc_realloc(block, bytes));
}
void *aligned_alloc(size_t alignment, size_t bytes) {
  return count(__libc_memalign(alignment, bytes));
}
int posix_memalign(void **block, size_t alignment, size_t bytes) {
  return (*block = aligned_alloc(alignment, bytes)) == NULL;
}

__attribute__((destructor)) static void report(void) {
  fprintf(stderr, "%ld\n", (long)allocations);
}
