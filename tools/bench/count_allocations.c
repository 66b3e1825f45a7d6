// Preloaded into a process, this prints at its exit how often it allocated in
// the second that ended half a second before.

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

void *__libc_malloc(size_t bytes);
void *__libc_calloc(size_t count, size_t bytes);
void *__libc_realloc(void *block, size_t bytes);
void *__libc_memalign(size_t alignment, size_t bytes);

enum { Tenths = 1 << 16 };
static atomic_long allocations[Tenths];

static long getTenth(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (now.tv_sec * 10) + (now.tv_nsec / 100000000);
}

static void *count(void *block) {
  ++allocations[getTenth() % Tenths];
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
  long total = 0;
  for (long end = getTenth() - 5, tenth = end - 10; tenth < end; ++tenth)
    total += allocations[tenth % Tenths];
  fprintf(stderr, "%ld\n", total);
}
