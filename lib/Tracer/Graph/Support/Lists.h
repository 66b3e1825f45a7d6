// Functions that make one vector from others.

#ifndef TENSORAD_LIB_TRACER_GRAPH_SUPPORT_LISTS_H
#define TENSORAD_LIB_TRACER_GRAPH_SUPPORT_LISTS_H

#include <cassert>
#include <optional>
#include <type_traits>
#include <vector>

namespace tensorad::detail {

/// `f` of each item, in order.
template <typename T, typename F>
auto mapEach(const std::vector<T> &items, const F &f) {
  std::vector<std::decay_t<decltype(f(items.front()))>> results;
  results.reserve(items.size());
  for (const T &item : items)
    results.push_back(f(item));
  return results;
}

/// The lists, one after another.
template <typename T, typename... Rest>
std::vector<T> chain(std::vector<T> first, const Rest &...rest) {
  (first.insert(first.end(), rest.begin(), rest.end()), ...);
  return first;
}

template <typename T, typename F>
std::vector<T> filter(std::vector<T> items, const F &keeps) {
  std::erase_if(items, [&](const T &item) { return !keeps(item); });
  return items;
}

/// `count` items from `first` on, or all of those.
template <typename T>
std::vector<T> sublist(const std::vector<T> &items, size_t first,
                       std::optional<size_t> count = std::nullopt) {
  assert(first + count.value_or(0) <= items.size() && "out of range");
  auto begin = items.begin() + first;
  return {begin, count ? begin + *count : items.end()};
}

} // namespace tensorad::detail

#endif // TENSORAD_LIB_TRACER_GRAPH_SUPPORT_LISTS_H
