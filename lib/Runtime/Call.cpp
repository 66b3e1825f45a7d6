// The context of a call into compiled code: the blocks that it holds, and the
// way back to the host when it fails.

#include "Pool.h"
#include "tensorad/Runtime/Runtime.h"

#include <cassert>
#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <pthread.h>

using namespace tensorad::runtime;

namespace {
struct Call {
  /// The head of the circular list of blocks that the call holds.
  Block held;
  const char *error;
  std::jmp_buf exit;
};
} // namespace

constinit static thread_local Call *currentCall = nullptr;

static void unlink(Block *block) {
  block->previous->next = block->next;
  block->next->previous = block->previous;
}

/// It has a stack frame of its own, so that `longjmp` cannot clobber the
/// caller's locals.
[[gnu::noinline]] static void runGuarded(Call &call, void (*body)(void *),
                                         void *data) {
  if (setjmp(call.exit) == 0)
    body(data);
}

const char *tensorad_call(void (*body)(void *), void *data) {
  Call call;
  call.held.next = call.held.previous = &call.held;
  call.error = nullptr;
  // An external function may itself call compiled code.
  Call *outer = currentCall;
  currentCall = &call;
  runGuarded(call, body, data);
  currentCall = outer;
  while (call.held.next != &call.held)
    tensorad_free(call.held.next->getMemory());
  return call.error;
}

bool tensorad_claim(void *block) {
  assert(currentCall && "only the body of a call can claim a block");
  Block *head = &currentCall->held;
  for (Block *held = head->next; held != head; held = held->next) {
    if (held->getMemory() == block) {
      unlink(held);
      return true;
    }
  }
  return false;
}

void *tensorad_aligned_alloc(size_t alignment, size_t bytes) {
  Block *block = acquireBlock(bytes, alignment);
  if (!block)
    tensorad_fail(describeOutOfMemory(bytes));
  // Outside a call, a block is a list by itself.
  block->next = block->previous = block;
  if (Call *call = currentCall) {
    block->next = &call->held;
    block->previous = call->held.previous;
    block->previous->next = block->next->previous = block;
  }
  return block->getMemory();
}

void *tensorad_malloc(size_t bytes) {
  return tensorad_aligned_alloc(blockAlignment, bytes);
}

void tensorad_free(void *block) {
  if (!block)
    return;
  unlink(Block::of(block));
  releaseBlock(Block::of(block));
}

void tensorad_fail(const char *message) {
  if (Call *call = currentCall) {
    call->error = message;
    std::longjmp(call->exit, 1);
  }
  tensorad_warn(message);
  std::abort();
}

void tensorad_check_stack() {
  // The margin is room for one more frame, and for what that calls.
  struct Margin {
    uintptr_t bottom;
    size_t size;
  };
  static thread_local const Margin margin = [] {
    pthread_attr_t attributes;
    void *bottom = nullptr;
    size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
      pthread_attr_getstack(&attributes, &bottom, &size);
      pthread_attr_destroy(&attributes);
    }
    return Margin{reinterpret_cast<uintptr_t>(bottom), size / 4};
  }();
  // A frame below the bottom is on another stack, such as a coroutine's.
  auto frame = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  if (frame >= margin.bottom && frame < margin.bottom + margin.size)
    tensorad_fail("error: out of stack: the recursion is too deep");
}

void tensorad_warn(const char *message) {
  std::fprintf(stderr, "%s\n", message);
}
