// The cache of compiled code.

#include "Program.h"
#include "tensorad/Runtime/Fork.h"

#include <algorithm>
#include <ranges>
#include <unistd.h>
#include <unordered_map>
#include <unordered_set>

using namespace tensorad;
using namespace tensorad::detail;

constinit static std::atomic<int64_t> numCompiles = 0;
int64_t tensorad::compile_count() { return numCompiles; }

struct Program::Shared {
  /// Whether a thread that a fork left behind may hold `compiling` for ever.
  bool isAbandoned() const { return !isCompiled && process != getpid(); }

  std::mutex compiling;
  pid_t process = getpid();
  std::atomic<bool> isCompiled = false;
  std::optional<MachineCode> code;
  /// Those of the first program of this structure, which the code names.
  std::vector<Location> locations;
  uint64_t lastUse = 0;
};

namespace {
class Cache {
public:
  std::shared_ptr<Program::Shared> find(std::string structure) {
    std::shared_ptr<Program::Shared> &found = entries[std::move(structure)];
    if (!found || found->isAbandoned())
      found = std::make_shared<Program::Shared>();
    std::shared_ptr<Program::Shared> entry = found;
    entry->lastUse = ++clock;
    if (entries.size() > capacity)
      entries.erase(std::ranges::min_element(
          entries, {}, [](const auto &each) { return each.second->lastUse; }));
    return entry;
  }

private:
  static constexpr size_t capacity = 1024;
  std::unordered_map<std::string, std::shared_ptr<Program::Shared>> entries;
  uint64_t clock = 0;
};
} // namespace

static std::shared_ptr<Program::Shared> findInCache(std::string structure) {
  constinit static runtime::ForkSafeMutex mutex;
  std::scoped_lock lock(mutex);
  // Never destroyed, since LLVM may be gone by then.
  static Cache &cache = *new Cache;
  return cache.find(std::move(structure));
}

Program::Piece::Piece(Listing listing) {
  int threads = get_num_threads();
  StrongZeros mode = get_strong_zeros();
  shared =
      findInCache(join(listing.text, threads, " ", static_cast<int>(mode)));
  std::unique_lock lock(shared->compiling, std::defer_lock);
  if (!shared->isCompiled)
    lock.lock();
  if (!shared->isCompiled) {
    shared->code.emplace(listing.withLocations(), threads, mode);
    shared->locations = listing.locations;
    shared->isCompiled = true;
    ++numCompiles;
  }
  locations = std::move(listing.locations);
}

void Program::Piece::run(Arguments arguments, Take take) const {
  const char *failure = shared->code->call(arguments, take);
  if (!failure)
    return;
  std::string_view message = failure, prefix = "error: ";
  for (size_t i = 0; i < locations.size(); ++i) {
    std::string place = describe(shared->locations[i]) + join(":1: ", prefix);
    if (message.starts_with(place))
      throw Error(
          join(describe(locations[i]), ": ", message.substr(place.size())));
  }
  misuse(message.substr(message.starts_with(prefix) ? prefix.size() : 0));
}

static Listing emit(const Function &function,
                    const std::vector<bool> &isDonated = {}) {
  return Emitter::emit(function, isDonated, /*isExported=*/false);
}

Program::Program(const Function &function, const std::vector<bool> &isDonated,
                 bool sparesOnFailure) {
  if (!isTooLong(function)) {
    Listing listing = emit(function, isDonated);
    hasDonation = std::ranges::count(isDonated, true) > 0;
    if (hasDonation && sparesOnFailure && listing.mayFail) {
      listing = emit(function);
      hasDonation = false;
    }
    pieces.emplace_back(std::move(listing));
    return;
  }
  numSlots = function.body.size();
  results = function.results;
  parameters = filter(sequence(numSlots), [&](int64_t i) {
    return function.body[i].isParameter();
  });
  for (const Segment &segment : split(function, function.parameters.size())) {
    Piece &piece = pieces.emplace_back(emit(*segment.function));
    piece.inputs = segment.inputs;
    piece.outputs = segment.outputs;
  }
  std::unordered_set<int64_t> neededLater(results.begin(), results.end());
  for (Piece &piece : std::views::reverse(pieces))
    piece.spent = filter(piece.inputs, [&](int64_t slot) {
      return neededLater.insert(slot).second;
    });
}

void Program::run(Arguments arguments, Take take) const {
  if (numSlots == 0)
    return pieces.front().run(arguments, take);
  std::vector<Buffer> slots(numSlots);
  for (size_t i = 0; i < arguments.size(); ++i)
    slots[parameters[i]] = *arguments[i];
  for (const Piece &piece : pieces) {
    piece.run(
        mapEach(piece.inputs,
                [&](int64_t slot) -> const Buffer * { return &slots[slot]; }),
        [&](size_t i, Buffer &data) {
          slots[piece.outputs[i]] = std::move(data);
        });
    for (int64_t slot : piece.spent)
      slots[slot] = {};
  }
  for (size_t i = 0; i < results.size(); ++i) {
    Buffer result = slots[results[i]];
    take(i, result);
  }
}
