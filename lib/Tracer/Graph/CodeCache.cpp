// The cache has two levels. The first is keyed by a function's structure, and
// serves a repeated step. On a miss the function is emitted, and the text is
// the key to the second level, which owns the code. That level exists because
// different graphs often have one text: an alias emits nothing, and a call is
// inlined.

#include "CodeCache.h"
#include "StructuralKey.h"
#include "Tracer/Emit/ModuleText.h"
#include "tensorad/Runtime/Fork.h"
#include "tensorad/Tracer/Settings.h"

#include <algorithm>
#include <atomic>
#include <cassert>
#include <mutex>
#include <unistd.h>
#include <unordered_map>

using namespace tensorad;
using namespace tensorad::detail;

constinit static std::atomic<int64_t> numCompiles = 0;
int64_t tensorad::compile_count() { return numCompiles; }

namespace {
/// The settings that change what text compiles to. They are read once, so that
/// the keys and the code agree even if another thread changes them.
struct CompileSettings {
  void appendTo(std::string &key) const {
    key += join(threads, " ", static_cast<int>(strongZeros));
  }

  int threads = get_num_threads();
  StrongZeros strongZeros = get_strong_zeros();
};

/// Code, and what lets one thread compile it while the others wait.
struct CodeEntry : CompiledCode {
  /// Whether this is the child of a fork that interrupted the compilation. The
  /// thread that holds `compiling` does not exist here, so never releases it.
  bool isAbandoned() const { return !isCompiled && process != getpid(); }

  std::mutex compiling;
  pid_t process = getpid();
  std::atomic<bool> isCompiled = false;
  uint64_t lastUse = 0;
};

/// Both levels. Each drops its least recently used entry when it is full.
class CodeCache {
public:
  /// Null on a miss.
  std::shared_ptr<CodeEntry> findByStructure(const std::string &key) {
    auto found = byStructure.find(key);
    if (found == byStructure.end())
      return nullptr;
    std::shared_ptr<CodeEntry> entry = found->second.code.lock();
    if (entry)
      found->second.lastUse = entry->lastUse = ++clock;
    return entry;
  }

  void addStructure(std::string key, const std::shared_ptr<CodeEntry> &entry) {
    assert(entry->isCompiled && "a hit on a structure must not have to wait");
    byStructure[std::move(key)] = {entry, ++clock};
    if (byStructure.size() > maxStructures)
      byStructure.erase(
          std::ranges::min_element(byStructure, {}, [](const auto &each) {
            return each.second.lastUse;
          }));
  }

  /// On a miss, adds an entry that is yet to be compiled.
  std::shared_ptr<CodeEntry> findOrAddText(std::string key) {
    std::shared_ptr<CodeEntry> &found = byText[std::move(key)];
    if (!found || found->isAbandoned())
      found = std::make_shared<CodeEntry>();
    std::shared_ptr<CodeEntry> entry = found;
    entry->lastUse = ++clock;
    if (byText.size() > maxPrograms)
      byText.erase(std::ranges::min_element(
          byText, {}, [](const auto &each) { return each.second->lastUse; }));
    return entry;
  }

private:
  struct StructureEntry {
    /// Expires when the second level has dropped it, and no `Program` has it.
    std::weak_ptr<CodeEntry> code;
    uint64_t lastUse = 0;
  };

  static constexpr size_t maxPrograms = 1024, maxStructures = 4 * maxPrograms;
  std::unordered_map<std::string, StructureEntry> byStructure;
  std::unordered_map<std::string, std::shared_ptr<CodeEntry>> byText;
  uint64_t clock = 0;
};

/// The one cache, locked for as long as this lives.
class LockedCache {
public:
  CodeCache *operator->() const {
    // Never destroyed, since LLVM may be gone by then.
    static auto *cache = new CodeCache;
    return cache;
  }

private:
  constinit static inline runtime::ForkSafeMutex mutex;
  std::scoped_lock<runtime::ForkSafeMutex> lock{mutex};
};
} // namespace

static std::shared_ptr<CodeEntry>
emitAndCompile(const Function &function, const Donation &donation,
               const CompileSettings &settings) {
  Location at = InOperation::outermost().at;
  ModuleText module = emitProgram(function, at, donation.isDonated);
  bool donates = std::ranges::count(donation.isDonated, true) > 0;
  if (donates && donation.onlyIfInfallible && module.mayFail) {
    module = emitProgram(function, at);
    donates = false;
  }

  std::string key = module.text;
  settings.appendTo(key);
  std::shared_ptr<CodeEntry> entry =
      LockedCache()->findOrAddText(std::move(key));
  if (entry->isCompiled)
    return entry;
  std::scoped_lock lock(entry->compiling);
  if (!entry->isCompiled) {
    entry->machineCode.emplace(module.withLocations(), settings.threads,
                               settings.strongZeros);
    entry->locations = std::move(module.locations);
    entry->overwritesArguments = donates;
    entry->isCompiled = true;
    ++numCompiles;
  }
  return entry;
}

std::shared_ptr<const CompiledCode>
detail::getOrCompile(const Function &function, const Donation &donation) {
  const std::vector<bool> &isDonated = donation.isDonated;
  assert(isDonated.size() <= function.parameters.size() &&
         "more donations than arguments");
  CompileSettings settings;
  std::string key = getStructuralKey(function);
  for (size_t i = 0; i < function.parameters.size(); ++i)
    key += static_cast<char>(i < isDonated.size() && isDonated[i]);
  key += static_cast<char>(donation.onlyIfInfallible);
  settings.appendTo(key);

  if (std::shared_ptr<CodeEntry> entry = LockedCache()->findByStructure(key))
    return entry;
  std::shared_ptr<CodeEntry> entry =
      emitAndCompile(function, donation, settings);
  LockedCache()->addStructure(std::move(key), entry);
  return entry;
}
