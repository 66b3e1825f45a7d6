// Reads the options of `--tad-derive`.

#include "DeriveModes.h"
#include "tensorad/Pipelines/Derive.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace mlir::tad;

static llvm::Error parsePositions(StringRef key, StringRef text,
                                  SmallVectorImpl<unsigned> &positions) {
  for (StringRef item : llvm::split(text, ',')) {
    unsigned position = 0;
    if (item.trim().getAsInteger(10, position))
      return llvm::createStringError("'" + key +
                                     "' takes positions of arguments, such as "
                                     "0,2, and got '" +
                                     text + "'");
    positions.push_back(position);
  }
  return llvm::Error::success();
}

template <typename Enum, size_t Count>
static llvm::Error parseChoice(StringRef key, StringRef text,
                               const std::array<StringLiteral, Count> &names,
                               Enum &choice) {
  const auto *found = llvm::find(names, text);
  if (found == names.end())
    return llvm::createStringError("'" + key + "' is one of " +
                                   llvm::join(names, ", ") + ", and got '" +
                                   text + "'");
  choice = Enum(found - names.begin());
  return llvm::Error::success();
}

static llvm::Error parseOption(StringRef key, StringRef value,
                               DeriveOptions &options) {
  constexpr std::array<StringLiteral, 3> kStrongZeros = {"on", "off", "check"};
  constexpr std::array<StringLiteral, 2> kBooleans = {"false", "true"};
  if (key == "shadows")
    return parseChoice(key, value, kBooleans, options.shadows);
  if (key == "complex")
    return parseChoice(key, value, kBooleans, options.complex);
  if (key == "mode")
    return parseChoice(key, value, kDeriveModeNames, options.mode);
  if (key == "strong-zeros")
    return parseChoice(key, value, kStrongZeros, options.strongZeros);
  if (key == "wrt" || key == "sparse")
    return parsePositions(key, value,
                          key == "wrt" ? options.wrt : options.sparse);
  if (key != "function" && key != "name")
    return llvm::createStringError(
        "unknown option '" + key +
        "'; there are function, mode, wrt, sparse, name and strong-zeros, and "
        "for memrefs shadows, and for complex numbers complex");
  value.consume_front("@");
  if (value.empty())
    return llvm::createStringError("'" + key + "' needs a function's name");
  (key == "name" ? options.name : options.function) = value.str();
  return llvm::Error::success();
}

/// The position after the last quoted name in a reference that starts `text`,
/// such as `@outer::@"a name"`.
static size_t skipQuotedNames(StringRef text) {
  SmallVector<StringRef> match;
  static const llvm::Regex kQuoted(R"re(^([^[:space:]"]*@"([^"\\]|\\.)*")+)re");
  return kQuoted.match(text, &match) ? match.front().size() : 0;
}

/// Takes the next option's value off `text`. It ends at a space, unless that is
/// quoted or next to a comma.
static StringRef takeValue(StringRef &text) {
  if (text.starts_with("\"") || text.starts_with("'") ||
      text.starts_with("{")) {
    auto [value, rest] =
        text.drop_front().split(text[0] == '{' ? '}' : text[0]);
    text = rest;
    return value;
  }
  size_t end = text.find_first_of(" \t\r\n", skipQuotedNames(text));
  while (end != StringRef::npos && !text.substr(end).ltrim().empty() &&
         (text.take_front(end).rtrim().ends_with(",") ||
          text.substr(end).ltrim().starts_with(",")))
    end = text.find_first_of(" \t\r\n", end + 1);
  StringRef value = text.take_front(end);
  text = text.substr(value.size());
  return value;
}

llvm::Expected<DeriveOptions> tad::parseDeriveOptions(StringRef text) {
  DeriveOptions options;
  llvm::StringSet<> seen;
  while (!(text = text.ltrim()).empty()) {
    StringRef key =
        text.take_until([](char c) { return c == '=' || llvm::isSpace(c); });
    text = text.drop_front(key.size());
    if (!text.consume_front("="))
      return llvm::createStringError(
          "expected options such as 'mode=grad wrt=0', and got '" + key + "'");
    if (!seen.insert(key).second)
      return llvm::createStringError("'" + key + "' is given twice");
    if (llvm::Error error = parseOption(key, takeValue(text), options))
      return error;
  }
  return options;
}
