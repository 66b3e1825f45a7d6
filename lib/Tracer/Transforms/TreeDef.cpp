// Compares the structures and the constants of trees.

#include "tensorad/Tracer/TreeDef.h"
#include "Tracer/Graph/Support/Lists.h"
#include "Tracer/Graph/Support/Text.h"

#include <algorithm>
#include <array>
#include <charconv>

namespace tensorad::detail {

void sortAddresses(std::vector<const void *> &items,
                   FunctionRef<bool(const void *, const void *)> precedes) {
  std::ranges::sort(items, precedes);
}

void printNumber(std::string &text, long double number) {
  std::array<char, 64> digits{};
  char *first = digits.data();
  text.append(first, std::to_chars(first, first + digits.size(), number).ptr);
  text += ' ';
}

void printBytes(std::string &text, const void *bytes, size_t count) {
  for (size_t i = 0; i < count; ++i)
    text += join(static_cast<const unsigned char *>(bytes)[i], " ");
}

static std::string listKeys(const TreeDef &treeDef) {
  auto trim = [](const std::string &key) {
    return key.substr(0, key.size() - key.ends_with(' '));
  };
  return join("{", mapEach(treeDef.keys, trim), "}");
}

/// Whether the keys of `second` are a subsequence of those of `first`, or
/// either has none. A derivative may leave out the integers, or be a plain
/// list.
static bool haveMatchingKeys(const TreeDef &first, const TreeDef &second) {
  auto next = first.keys.begin();
  for (const std::string &key : second.keys) {
    next = std::find(next, first.keys.end(), key);
    if (next == first.keys.end())
      return first.keys.empty();
    ++next;
  }
  return true;
}

void checkTreeDefs(const Site &site, const TreeDef &first,
                   const TreeDef &second, bool haveOneType) {
  if (!haveMatchingKeys(first, second))
    fail(site, join("the trees have different keys: ", listKeys(first), " and ",
                    listKeys(second))
                   .c_str());
  if (haveOneType && first.numTensors == second.numTensors &&
      first.starts != second.starts)
    fail(site, "the trees have containers of different sizes");
}

void checkConstants(const Site &site, const char *what, const Constants &first,
                    const Constants &second) {
  if (first.hasOpaque || second.hasOpaque)
    fail(site, join(what, " hold an object whose tensors cannot be found; make "
                          "its class an aggregate, give it a fields() method, "
                          "or capture it")
                   .c_str());
  if (first.text != second.text)
    fail(site, join(what, " differ in a member that is not a tensor, so is "
                          "fixed by the trace; make that member a tensor")
                   .c_str());
}

} // namespace tensorad::detail
