#include "StructuralKey.h"
#include "Tracer/Emit/SplitCode.h"
#include "tensorad/Tracer/Walk.h"

#include <type_traits>
#include <unordered_map>

namespace tensorad::detail {

namespace {
/// Encodes values unambiguously: a list is preceded by its length, and
/// attributes by their index in the variant.
class KeyEncoder {
public:
  void add(const Function &function) {
    checkStack(InOperation::outermost());
    // The structured bindings in this class make a new field a compile error
    // until it is encoded or known not to matter. The last two fields here are
    // computed from the body.
    [[maybe_unused]] const auto &[parameters, body, results, weight,
                                  hasSparseGradient] = function;
    add(parameters);
    add(body);
    add(results);
  }

  std::string key;

private:
  void add(const Function::Instruction &instruction) {
    [[maybe_unused]] const auto &[op, inputs, number, type, at] = instruction;
    add(inputs);
    add(number);
    add(type);
    add(op != nullptr);
    if (!op)
      return;
    const auto &[opcode, attributes] = *op;
    add(opcode);
    add(attributes.index());
    auto addAttributes = [&]<typename Attrs>(const Attrs &attrs) {
      // A literal is encoded by its bits, so that -0.0 differs from 0.0 and a
      // NaN equals itself.
      if constexpr (std::is_same_v<Attrs, LiteralAttrs>)
        key.append(static_cast<const char *>(attrs.data.data()),
                   instruction.type.bytes());
      else if constexpr (!std::is_empty_v<Attrs>)
        add(attrs);
    };
    std::visit(addAttributes, attributes);
  }

  /// In LEB128: seven bits in each byte, and the eighth set if more follow.
  template <typename T>
    requires std::is_integral_v<T> || std::is_enum_v<T>
  void add(T number) {
    auto bits = static_cast<uint64_t>(number);
    for (; bits >= 0x80; bits >>= 7)
      key.push_back(static_cast<char>(bits | 0x80));
    key.push_back(static_cast<char>(bits));
  }

  void add(const std::string &text) {
    add(text.size());
    key += text;
  }

  void add(const SplitCode &code) { add(code.prefix); }

  template <typename T>
  void add(const std::vector<T> &items) {
    add(items.size());
    for (const T &item : items)
      add(item);
  }

  /// Takes a struct apart by a structured binding, so no field can be left out.
  /// A field of a type that has no `add` is a compile error.
  template <typename T>
    requires std::is_aggregate_v<T>
  void add(const T &record) {
    static_assert(countFields<T>() > 0);
    withFields(record, [&](const auto &...fields) { (add(fields), ...); });
  }

  /// Functions are numbered as they are met, and only the first use of one
  /// spells it out. That ends a recursion through custom rules, keeps the key
  /// linear in size, and tells one custom function from two equal ones.
  template <typename T>
  void add(const std::shared_ptr<const T> &function) {
    if (!function)
      return add(0);
    auto [entry, isNew] =
        numbers.try_emplace(function.get(), numbers.size() + 1);
    add(entry->second);
    if (isNew)
      add(*function);
  }

  template <typename T>
  void add(const std::weak_ptr<const T> &function) {
    add(function.lock());
  }

  std::unordered_map<const void *, size_t> numbers;
};
} // namespace

std::string getStructuralKey(const Function &function) {
  KeyEncoder encoder;
  encoder.add(function);
  return std::move(encoder.key);
}

} // namespace tensorad::detail
