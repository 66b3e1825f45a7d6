// Functions with derivative rules of their own. A rule for either mode serves
// both, at every order, and may call the function again.

#ifndef TENSORAD_TRACER_CUSTOM_H
#define TENSORAD_TRACER_CUSTOM_H

#include "tensorad/Tracer/Callables.h"

namespace tensorad {
namespace detail {

struct CustomRules {
  /// From the inputs, outputs and inputs' tangents to the outputs' tangents.
  Body jvp = {};
  /// From the inputs to the outputs and residuals.
  Body forward = {};
  /// From the cotangents and residuals to the gradients.
  Body backward = {};
};
/// `identity` and `signature` tell when a rule calls its own function.
Leaves customCall(const Site &site, const void *identity,
                  const Signature &signature, Body f, const CustomRules &rules);

/// The address by which a custom function is recognized when its rule calls it.
/// If nothing is captured, all copies are equal and their types are enough.
template <typename... Functions>
const void *identify(const void *shared) {
  static char types = 0;
  return (std::is_empty_v<Functions> && ...) ? &types : shared;
}

/// A tuple of the argument, or an empty one for a plain number.
template <typename T>
auto unlessNumber(const T &argument) {
  if constexpr (Arithmetic<T>)
    return std::tuple();
  else
    return std::tuple<T>(argument);
}

template <typename F, typename Tuple>
inline constexpr bool takes = false;
template <typename F, typename... Ts>
inline constexpr bool takes<F, std::tuple<Ts...>> =
    std::is_invocable_v<F &, Ts &...>;

/// The first of the results of `forward`, as a function with its parameters.
template <typename Forward>
auto firstOf(Forward forward) {
  return Transformed(std::move(forward),
                     [](Forward &forward, const auto &...arguments) {
                       return std::get<0>(forward(arguments...));
                     });
}
} // namespace detail

/// `f`, whose tangent is `rule(arguments..., result, tangents...)`. The rule
/// may leave out the result, and must be linear in the tangents.
template <typename F, typename Rule>
auto custom_jvp(F f, Rule rule, Location at = {}) {
  auto shared = std::make_shared<Rule>(std::move(rule));
  return detail::Transformed(std::move(f), [=](F &f, const auto &...arguments) {
    auto flat = detail::flatten(f, arguments...);
    size_t count = flat.inputs().size();
    auto jvp = [&](const detail::Leaves &leaves) {
      auto primals = flat.argumentsWith(leaves);
      auto tangents = std::apply(
          [](const auto &...each) {
            return std::tuple_cat(detail::unlessNumber(each)...);
          },
          flat.argumentsWith(leaves, leaves.size() - count));
      auto all = std::tuple_cat(
          primals, std::make_tuple(flat.resultWith(leaves, count)), tangents);
      auto apply = [&](auto &given) {
        auto tangent = std::apply(*shared, given);
        detail::checkPaired({"custom_jvp", at}, flat.lastResult(), tangent);
        return tree_leaves(tangent);
      };
      if constexpr (detail::takes<Rule, decltype(all)>) {
        return apply(all);
      } else {
        auto fewer = std::tuple_cat(primals, tangents);
        return apply(fewer);
      }
    };
    return flat.resultWith(detail::customCall(
        {"custom_jvp", at}, detail::identify<F, Rule>(shared.get()),
        detail::Signature(arguments...), flat, {.jvp = jvp}));
  });
}

/// `f`, with `forward(arguments...)` giving the pair of its result and a tree
/// of residuals, and `backward(residuals, cotangent)` giving the gradient of
/// each tensor argument. An undefined gradient is zero.
template <typename F, typename Forward, typename Backward>
auto custom_vjp(F f, Forward forward, Backward backward, Location at = {}) {
  auto shared = std::make_shared<std::pair<Forward, Backward>>(
      std::move(forward), std::move(backward));
  return detail::Transformed(std::move(f), [=](F &f, const auto &...arguments) {
    auto flat = detail::flatten(f, arguments...);
    auto saving = detail::flatten(shared->first, arguments...);
    auto transposed = [&](const detail::Leaves &leaves) {
      auto [cotangent, residuals] = saving.resultWith(leaves);
      auto gradients = shared->second(residuals, cotangent);
      detail::checkPaired({"custom_vjp", at}, flat.argumentsWith(flat.inputs()),
                          gradients);
      return tree_leaves(gradients);
    };
    return flat.resultWith(detail::customCall(
        {"custom_vjp", at}, detail::identify<Forward, Backward>(shared.get()),
        detail::Signature(arguments...), flat,
        {.forward = saving, .backward = transposed}));
  });
}

/// The same, where the function is the first result of `forward`.
template <typename Forward, typename Backward>
auto custom_vjp(Forward forward, Backward backward, Location at = {}) {
  return custom_vjp(detail::firstOf(forward), forward, std::move(backward), at);
}

} // namespace tensorad

#endif // TENSORAD_TRACER_CUSTOM_H
