// What a tree is apart from its tensors. Tensors are paired by position, which
// is right only for trees that agree in this.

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

/// Whether `T` has just these fields, and no base class or C array.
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

/// Shows `visitor` the constants in the fields of `record`.
template <typename T, typename Visitor>
void visitFields(const T &record, const Visitor &visitor) {
  detail::withFields(record, [&](const auto &...fields) {
    (detail::walk(fields, [](Tensor &) {}, visitor), ...);
  });
}

/// Looks in constants for what may be tensors that `walk` does not visit.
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

void spellNumber(std::string &text, long double number);
void spellBytes(std::string &text, const void *bytes, size_t count);

/// Writes constants as a text that is equal for equal values.
struct Speller {
  void operator()(Count) const {}
  void operator()(char letter) const { text += letter; }
  template <typename T>
  void operator()(const T &constant) const {
    if constexpr (Opaque<T>) {
      hasOpaque = true;
    } else if constexpr (Arithmetic<T>) {
      spellNumber(text, static_cast<long double>(constant));
    } else if constexpr (std::is_same_v<T, std::string_view>) {
      text += constant;
    } else if constexpr (SmartPointer<T>) {
      (*this)(constant.get());
    } else if constexpr (Record<T>) {
      // Its padding may differ.
      detail::visitFields(constant, *this);
    } else if constexpr (std::is_trivially_copyable_v<T> &&
                         !std::is_empty_v<T>) {
      spellBytes(text, static_cast<const void *>(&constant),
                 sizeof(constant)); // NOLINT
    }
  }

  std::string &text;
  bool &hasOpaque;
};

struct Constants {
  template <typename T>
  explicit Constants(const T &tree) {
    detail::walk(tree, [](Tensor &) {}, Speller{text, hasOpaque});
  }

  std::string text;
  bool hasOpaque = false;
};

/// Where the tensors of a tree are.
struct Outline {
  struct Visitor {
    void operator()(Count) const {
      std::vector<size_t> &starts = outline.starts;
      if (starts.empty() || starts.back() != outline.numTensors)
        starts.push_back(outline.numTensors);
    }
    template <typename T>
    void operator()(const T &) const {}
    template <typename Key, typename T>
    void onEntry(const Key &key, const T &value) const {
      bool hasTensor = false;
      detail::walk(value, [&](Tensor &) { hasTensor = true; });
      if (hasTensor)
        outline.keys.push_back(Constants(key).text);
    }

    Outline &outline;
  };

  template <typename T>
  explicit Outline(const T &tree) {
    detail::walk(tree, [&](Tensor &) { ++numTensors; }, Visitor{*this});
  }

  size_t numTensors = 0;
  /// The keys that lead to tensors.
  std::vector<std::string> keys;
  /// The counts of tensors after which a container begins.
  std::vector<size_t> starts;
};

void checkOutlines(const Site &site, const Outline &first,
                   const Outline &second, bool haveOneType);
void checkConstants(const Site &site, const char *what, const Constants &first,
                    const Constants &second);

/// Throws if a tensor of `second` is not in the place of its fellow in `first`.
/// It is for the caller to compare how many there are.
template <typename First, typename Second>
void checkPaired(const Site &site, const First &first, const Second &second) {
  checkOutlines(site, Outline(first), Outline(second),
                std::is_same_v<First, Second>);
}

/// Throws unless these two, which are `what`, differ only in their tensors.
template <typename First, typename Second>
void checkAlike(const Site &site, const char *what, const First &first,
                const Second &second) {
  detail::checkPaired(site, first, second);
  checkConstants(site, what, Constants(first), Constants(second));
}

} // namespace tensorad::detail

#endif // TENSORAD_TRACER_TREEDEF_H
