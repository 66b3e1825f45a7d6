// The cache of compiled code, and the settings that it depends on.

#include "Program.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>
#include <unordered_set>

using namespace tensorad;
using namespace tensorad::detail;

constinit static std::atomic<DType> defaultDType = f64;
constinit static std::atomic<int> numThreads = 0;
constinit static std::atomic<StrongZeros> strongZeros = StrongZeros::On;
constinit static std::atomic<int64_t> numChanges = 0, numCompiles = 0;

void tensorad::set_default_dtype(DType dtype, Location at) {
  if (!is_floating_point(dtype))
    fail({"set_default_dtype", at}, "the default type must be a float type");
  defaultDType = dtype;
  ++numChanges;
}

void tensorad::set_num_threads(int threads, Location at) {
  if (threads < 0)
    fail({"set_num_threads", at}, "the count must not be negative");
  numThreads = threads;
  ++numChanges;
}

void tensorad::set_strong_zeros(StrongZeros mode) {
  strongZeros = mode;
  ++numChanges;
}

DType tensorad::get_default_dtype() { return defaultDType; }
int tensorad::get_num_threads() { return numThreads; }
StrongZeros tensorad::get_strong_zeros() { return strongZeros; }
int64_t tensorad::compile_count() { return numCompiles; }
int64_t detail::settingsVersion() { return numChanges; }

struct Program::Shared {
  std::mutex compiling;
  std::optional<MachineCode> code;
  /// Those of the first program of this structure, which the code names.
  std::vector<Location> locations;
  uint64_t lastUse = 0;
};

namespace {
class Cache {
public:
  std::shared_ptr<Program::Shared> find(std::string structure) {
    std::scoped_lock lock(mutex);
    auto [position, isNew] = entries.try_emplace(std::move(structure));
    if (isNew)
      position->second = std::make_shared<Program::Shared>();
    std::shared_ptr<Program::Shared> entry = position->second;
    entry->lastUse = ++clock;
    if (entries.size() > capacity)
      entries.erase(std::ranges::min_element(
          entries, {}, [](const auto &each) { return each.second->lastUse; }));
    return entry;
  }

private:
  static constexpr size_t capacity = 1024;
  std::mutex mutex;
  std::unordered_map<std::string, std::shared_ptr<Program::Shared>> entries;
  uint64_t clock = 0;
};
} // namespace

Program::Piece::Piece(const Function &function,
                      const std::vector<bool> &isDonated) {
  // Never destroyed, since LLVM may be gone by then.
  static Cache &cache = *new Cache;
  Listing listing = Emitter::emit(function, isDonated, /*isExported=*/false);
  int threads = numThreads;
  StrongZeros mode = strongZeros;
  shared = cache.find(join(listing.text, threads, " ", static_cast<int>(mode)));
  std::scoped_lock lock(shared->compiling);
  if (!shared->code) {
    shared->code.emplace(listing.withLocations(), threads, mode);
    shared->locations = listing.locations;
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

Program::Program(const Function &function, const std::vector<bool> &isDonated) {
  if (!isTooLong(function)) {
    pieces.emplace_back(function, isDonated);
    return;
  }
  numSlots = function.body.size();
  results = function.results;
  parameters = filter(sequence(numSlots), [&](int64_t i) {
    return function.body[i].isParameter();
  });
  for (const Segment &segment : split(function, function.parameters.size())) {
    Piece &piece = pieces.emplace_back(*segment.function, std::vector<bool>());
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
