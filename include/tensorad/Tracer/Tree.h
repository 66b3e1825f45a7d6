// Trees of tensors: vectors, arrays, tuples, maps, optionals and structs,
// nested in any way. A struct is a tree if it is an aggregate, or if it has a
// method `auto fields() { return std::tie(...); }`. All else in a tree is a
// constant.

#ifndef TENSORAD_TRACER_TREE_H
#define TENSORAD_TRACER_TREE_H

#include "tensorad/Tracer/Tensor.h"

#include <tuple>
#include <utility>

namespace tensorad {
namespace detail {

using Leaves = std::vector<Tensor>;

void evaluateAll(const Leaves &tensors);

struct AnyField {
  template <typename T>
  operator T() const;
};

inline constexpr size_t maxFields = 24;

template <typename T, typename... Fields>
constexpr size_t countFields() {
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#pragma GCC diagnostic ignored "-Wconversion"
  if constexpr (sizeof...(Fields) <= maxFields &&
                requires { T{Fields()..., AnyField()}; })
    return countFields<T, Fields..., AnyField>();
  else
    return sizeof...(Fields);
#pragma GCC diagnostic pop
}

template <typename T, typename Each>
void withFields(const T &value, const Each &each) {
  constexpr size_t count = countFields<T>();
  static_assert(count <= maxFields, "give this struct a fields() method");
  // NOLINTBEGIN(bugprone-macro-parentheses)
#define TENSORAD_FIELDS(number, ...)                                           \
  if constexpr (count == number) {                                             \
    const auto &[__VA_ARGS__] = value;                                         \
    each(__VA_ARGS__);                                                         \
  }
#define TENSORAD_FOUR(base, ...)                                               \
  TENSORAD_FIELDS(base + 1, __VA_ARGS__ __VA_OPT__(, ) w)                      \
  TENSORAD_FIELDS(base + 2, __VA_ARGS__ __VA_OPT__(, ) w, x)                   \
  TENSORAD_FIELDS(base + 3, __VA_ARGS__ __VA_OPT__(, ) w, x, y)                \
  TENSORAD_FIELDS(base + 4, __VA_ARGS__ __VA_OPT__(, ) w, x, y, z)
  // NOLINTEND(bugprone-macro-parentheses)
  TENSORAD_FOUR(0)
  TENSORAD_FOUR(4, a, b, c, d)
  TENSORAD_FOUR(8, a, b, c, d, e, f, g, h)
  TENSORAD_FOUR(12, a, b, c, d, e, f, g, h, i, j, k, l)
  TENSORAD_FOUR(16, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)
  TENSORAD_FOUR(20, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t)
#undef TENSORAD_FOUR
#undef TENSORAD_FIELDS
}

/// How many items a container holds.
struct Count {
  size_t value;
};

/// A container that owns its elements.
template <typename T>
concept Container = requires(T &value) { value.get_allocator(); } ||
                    requires(T &value) { value.fill(*value.begin()); };

template <typename T>
inline constexpr bool isTuple = false;
template <typename... Ts>
inline constexpr bool isTuple<std::tuple<Ts...>> = true;
template <typename A, typename B>
inline constexpr bool isTuple<std::pair<A, B>> = true;

template <typename T>
inline constexpr bool holdsReferences = false;
template <template <typename...> class Tuple, typename... Ts>
inline constexpr bool holdsReferences<Tuple<Ts...>> =
    (std::is_reference_v<Ts> || ...);

/// Calls `onTensor` at each tensor, and `onConstant` at all else that tells two
/// trees of one type apart.
template <typename T, typename OnTensor, typename OnConstant>
void walk(const T &tree, const OnTensor &onTensor,
          const OnConstant &onConstant) {
  [[maybe_unused]] auto each = [&](const auto &...children) {
    (detail::walk(children, onTensor, onConstant), ...);
  };
  if constexpr (std::is_same_v<T, Tensor>) {
    onTensor(const_cast<Tensor &>(tree));
  } else if constexpr (requires(T &value) { value.fields(); }) {
    std::apply(each, const_cast<T &>(tree).fields());
  } else if constexpr (Container<T>) {
    onConstant(Count{tree.size()});
    for (const auto &child : tree)
      each(child);
  } else if constexpr (requires { tree.value_or(*tree); }) {
    onConstant(Count{tree.has_value()});
    if (tree.has_value())
      each(*tree);
  } else if constexpr (isTuple<T>) {
    static_assert(!holdsReferences<T>, "use std::tuple, and not std::tie");
    std::apply(each, tree);
  } else if constexpr (std::is_aggregate_v<T> && std::is_class_v<T> &&
                       !std::is_trivially_copyable_v<T>) {
    detail::withFields(tree, each);
  } else {
    onConstant(tree);
  }
}

template <typename T, typename OnTensor>
void walk(const T &tree, const OnTensor &onTensor) {
  detail::walk(tree, onTensor, [](const auto &) {});
}

/// `tree`, with its tensors taken from `leaves`, starting at `next`.
template <typename T>
T rebuild(T tree, const Leaves &leaves, size_t &next) {
  detail::walk(tree, [&](Tensor &leaf) { leaf = leaves[next++]; });
  return tree;
}

template <typename T>
T rebuild(T tree, const Leaves &leaves) {
  size_t next = 0;
  return detail::rebuild(std::move(tree), leaves, next);
}

/// A number that stands where a tree is needed becomes a tensor.
template <typename T>
auto asTree(T &&value) {
  if constexpr (Arithmetic<std::remove_cvref_t<T>>)
    return Operand(value).operator Tensor();
  else
    return std::forward<T>(value);
}
} // namespace detail

/// The tensors of a tree, in order.
template <typename T>
std::vector<Tensor> tree_leaves(const T &tree) {
  std::vector<Tensor> leaves;
  detail::walk(tree, [&](const Tensor &leaf) { leaves.push_back(leaf); });
  return leaves;
}

/// A tree like `like` that holds `leaves`.
template <typename T>
T tree_unflatten(const T &like, const std::vector<Tensor> &leaves,
                 Location at = {}) {
  if (tree_leaves(like).size() != leaves.size())
    detail::fail({"tree_unflatten", at}, "the counts of tensors differ");
  return detail::rebuild(like, leaves);
}

/// A tree of `f` of the corresponding tensors of some trees. If `f` returns
/// nothing, so does this. What is undefined in the first tree is left so.
template <typename F, typename T, typename... Rest>
auto tree_map(F &&f, const T &tree, const Rest &...rest) {
  return [&](std::vector<Tensor> leaves, const auto &...others) {
    if (((others.size() != leaves.size()) || ...))
      throw Error("tree_map: the trees hold different counts of tensors");
    if constexpr (std::is_void_v<decltype(f(leaves[0], others[0]...))>) {
      for (size_t i = 0; i < leaves.size(); ++i)
        if (leaves[i].defined())
          f(leaves[i], others[i]...);
    } else {
      for (size_t i = 0; i < leaves.size(); ++i)
        if (leaves[i].defined())
          leaves[i] = f(leaves[i], others[i]...);
      return detail::rebuild(tree, leaves);
    }
  }(tree_leaves(tree), tree_leaves(rest)...);
}

/// Computes the values of some trees now, in one program.
template <typename... Trees>
void eval(const Trees &...trees) {
  detail::evaluateAll(tree_leaves(std::tuple(trees...)));
}

} // namespace tensorad

#endif // TENSORAD_TRACER_TREE_H
