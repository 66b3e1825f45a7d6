// The structure of a tree, which JAX calls its tree definition, and the
// constants in it. The tensors of two trees are paired by position, which is
// right only if their structures agree.

#ifndef TENSORAD_TRACER_TREEDEF_H
#define TENSORAD_TRACER_TREEDEF_H

#include "tensorad/Tracer/Walk.h"

namespace tensorad::detail {

template <typename T>
concept SmartPointer =
    std::is_pointer_v<decltype(std::declval<const T &>().get())>;

/// A constant of a tree that could own tensors, and is no pointer or function.
template <typename T>
concept Opaque = !std::is_trivially_copyable_v<T> && !SmartPointer<T> &&
                 !requires(const T &x) { x.target_type(); };

template <typename T>
struct AnyBase {
  template <typename Base>
    requires(std::is_base_of_v<Base, T> && !std::is_same_v<Base, T>)
  operator Base() const;
};

/// Whether `T` has exactly one field for each of `I`, and no base class or C
/// array, either of which would break a structured binding.
template <typename T, size_t... I>
constexpr bool hasPlainFields(std::index_sequence<I...>) {
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#pragma GCC diagnostic ignored "-Wconversion"
  return sizeof...(I) > 0 && sizeof...(I) <= maxFields &&
         std::is_constructible_v<T, decltype(void(I), AnyField())...> &&
         !requires { T{AnyBase<T>()}; } &&
         !requires { T{(void(I), AnyField())..., {}}; };
#pragma GCC diagnostic pop
}

/// A constant that `withFields` can take apart.
template <typename T>
concept Record =
    std::is_class_v<T> && std::is_aggregate_v<T> &&
    hasPlainFields<T>(std::make_index_sequence<countFields<T>()>());

/// Calls `visitor` on each constant in the fields of `record`.
template <typename T, typename Visitor>
void visitFields(const T &record, const Visitor &visitor) {
  detail::withFields(record, [&](const auto &...fields) {
    (detail::walk(fields, [](Tensor &) {}, visitor), ...);
  });
}

/// Sets `isFound` if a constant may hold or point to a tensor. `walk` does not
/// visit such a tensor, so it would silently get no derivative.
struct HiddenTensorFinder {
  template <typename T>
  void operator()(const T &constant) const {
    if constexpr (Opaque<T>)
      isFound = true;
    else if constexpr (std::is_pointer_v<T>)
      follow(constant);
    else if constexpr (SmartPointer<T>)
      follow(constant.get());
    else if constexpr (requires { &constant.get(); })
      follow(&constant.get());
    else if constexpr (Record<T>)
      detail::visitFields(constant, *this);
  }

  template <typename T>
  void follow(T *pointer) const {
    if constexpr (std::is_class_v<T> && requires { sizeof(T); })
      if (pointer && !isFound && hopsLeft > 0)
        detail::walk(
            *pointer, [&](Tensor &) { isFound = true; },
            HiddenTensorFinder{isFound, hopsLeft - 1});
  }

  bool &isFound;
  /// Pointers may form a cycle.
  int hopsLeft = 4;
};

void printNumber(std::string &text, long double number);
void printBytes(std::string &text, const void *bytes, size_t count);

/// Writes constants as a text that is equal for equal values.
struct ConstantPrinter {
  void operator()(Count) const {}
  void operator()(char letter) const { text += letter; }
  template <typename T>
  void operator()(const T &constant) const {
    if constexpr (Opaque<T>) {
      hasOpaque = true;
    } else if constexpr (Arithmetic<T>) {
      printNumber(text, static_cast<long double>(constant));
    } else if constexpr (std::is_same_v<T, std::string_view>) {
      text += constant;
    } else if constexpr (SmartPointer<T>) {
      (*this)(constant.get());
    } else if constexpr (Record<T>) {
      // By fields, since the padding bytes of equal values may differ.
      detail::visitFields(constant, *this);
    } else if constexpr (std::is_trivially_copyable_v<T> &&
                         !std::is_empty_v<T>) {
      printBytes(text, static_cast<const void *>(&constant),
                 sizeof(constant)); // NOLINT
    }
  }

  std::string &text;
  bool &hasOpaque;
};

/// The constants of a tree, as text that can be compared.
struct Constants {
  template <typename T>
  explicit Constants(const T &tree) {
    detail::walk(tree, [](Tensor &) {}, ConstantPrinter{text, hasOpaque});
  }

  std::string text;
  bool hasOpaque = false;
};

/// The structure of a tree: under which keys, and in which containers, its
/// tensors are.
struct TreeDef {
  struct Visitor {
    void operator()(Count) const {
      std::vector<size_t> &starts = treeDef.starts;
      if (starts.empty() || starts.back() != treeDef.numTensors)
        starts.push_back(treeDef.numTensors);
    }
    template <typename T>
    void operator()(const T &) const {}
    template <typename Key, typename T>
    void onEntry(const Key &key, const T &value) const {
      bool hasTensor = false;
      detail::walk(value, [&](Tensor &) { hasTensor = true; });
      if (hasTensor)
        treeDef.keys.push_back(Constants(key).text);
    }

    TreeDef &treeDef;
  };

  template <typename T>
  explicit TreeDef(const T &tree) {
    detail::walk(tree, [&](Tensor &) { ++numTensors; }, Visitor{*this});
  }

  size_t numTensors = 0;
  /// The keys that lead to tensors.
  std::vector<std::string> keys;
  /// For each container, how many tensors come before it, without repeats.
  std::vector<size_t> starts;
};

void checkTreeDefs(const Site &site, const TreeDef &first,
                   const TreeDef &second, bool haveOneType);
void checkConstants(const Site &site, const char *what, const Constants &first,
                    const Constants &second);

/// Throws if the two trees differ in structure. The caller must still compare
/// their counts of tensors.
template <typename First, typename Second>
void checkPaired(const Site &site, const First &first, const Second &second) {
  checkTreeDefs(site, TreeDef(first), TreeDef(second),
                std::is_same_v<First, Second>);
}

/// Throws unless the two trees differ only in their tensors. The message calls
/// them `what`.
template <typename First, typename Second>
void checkAlike(const Site &site, const char *what, const First &first,
                const Second &second) {
  detail::checkPaired(site, first, second);
  checkConstants(site, what, Constants(first), Constants(second));
}

} // namespace tensorad::detail

#endif // TENSORAD_TRACER_TREEDEF_H
