#include "Arena.h"

#include <map>
#include <set>

namespace mlir::tad::cpu {

namespace {
/// Best-fit allocation of ranges of an unbounded block.
class BestFitAllocator {
public:
  int64_t allocate(int64_t bytes) {
    auto fit = bySize.lower_bound({bytes, 0});
    if (fit == bySize.end()) {
      peak = std::max(peak, top += bytes);
      return top - bytes;
    }
    auto [size, offset] = *fit;
    erase(byOffset.find(offset));
    if (size > bytes)
      insert(offset + bytes, size - bytes);
    return offset;
  }

  void deallocate(int64_t offset, int64_t bytes) {
    if (auto next = byOffset.find(offset + bytes); next != byOffset.end()) {
      bytes += next->second;
      erase(next);
    }
    if (auto after = byOffset.lower_bound(offset); after != byOffset.begin()) {
      if (auto before = std::prev(after);
          before->first + before->second == offset) {
        offset = before->first;
        bytes += before->second;
        erase(before);
      }
    }
    if (offset + bytes == top)
      top = offset;
    else
      insert(offset, bytes);
  }

  int64_t getPeak() const { return peak; }

private:
  void insert(int64_t offset, int64_t bytes) {
    byOffset[offset] = bytes;
    bySize.emplace(bytes, offset);
  }
  void erase(std::map<int64_t, int64_t>::iterator gap) {
    bySize.erase({gap->second, gap->first});
    byOffset.erase(gap);
  }

  // The gaps below `top`.
  std::map<int64_t, int64_t> byOffset;
  std::set<std::pair<int64_t, int64_t>> bySize;
  int64_t top = 0;
  int64_t peak = 0;
};
} // namespace

Buffer *Arena::adopt(Value pointer, Buffer::Ownership ownership) {
  return &buffers.emplace_back(Buffer{pointer, ownership});
}

Buffer *Arena::allocate(Emitter &b, const Index &bytes) {
  Buffer *buffer = adopt(b.allocate(bytes), Buffer::Ownership::Owned);
  // An absurd size is left to the allocator to refuse.
  constexpr int64_t largest = int64_t{1} << 40;
  std::optional<int64_t> size = bytes.getConstant();
  if (!size || *size < 0 || *size > largest)
    return buffer;
  // Large buffers are padded by five cache lines. If they started a whole
  // number of pages apart, their elements would compete for the same cache
  // sets.
  constexpr int64_t page = 4096;
  int64_t lines =
      llvm::divideCeilSigned(std::max<int64_t>(*size, 1), bufferAlignment);
  planned.try_emplace(
      buffer, Lifetime{(lines + (*size >= page ? 5 : 0)) * bufferAlignment});
  events.emplace_back(buffer, nullptr);
  return buffer;
}

void Arena::release(Emitter &b, Buffer *buffer) {
  if (buffer->ownership != Buffer::Ownership::Owned)
    return;
  Operation *call = b.free(buffer->pointer);
  if (auto found = planned.find(buffer); found != planned.end()) {
    found->second.releases.push_back(call);
    events.emplace_back(buffer, call);
  }
}

int64_t Arena::plan() {
  BestFitAllocator allocator;
  for (auto [buffer, release] : events) {
    auto found = planned.find(buffer);
    if (found == planned.end())
      continue;
    // Each branch has its own release. The place is free after the last.
    Lifetime &lifetime = found->second;
    if (!release)
      lifetime.offset = allocator.allocate(lifetime.bytes);
    else if (release == lifetime.releases.back())
      allocator.deallocate(lifetime.offset, lifetime.bytes);
  }
  return allocator.getPeak();
}

void Arena::place(Value block) {
  for (auto [buffer, release] : events) {
    auto found = planned.find(buffer);
    if (found == planned.end())
      continue;
    if (release) {
      release->erase();
      continue;
    }
    Operation *call = buffer->pointer.getDefiningOp();
    Emitter b(call->getLoc(), call);
    buffer->pointer.replaceAllUsesWith(
        b.advance({b.getI8Type(), block, found->second.offset}));
    call->erase();
  }
}

} // namespace mlir::tad::cpu
