#include "Values.h"
#include "tensorad/Arrays/ArrayFiles.h"
#include "tensorad/Arrays/Text.h"
#include "tensorad/Execution/Errors.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

#include <variant>

namespace mlir::tad {

static bool isArchive(StringRef path) {
  return path.ends_with_insensitive(".npz");
}

/// The position of the colon in `file:name`, either of which may hold colons
/// too.
static size_t findNameSeparator(StringRef text) {
  if (llvm::sys::fs::exists(text))
    return StringRef::npos;
  for (size_t colon = text.rfind(':'); colon != StringRef::npos;
       colon = text.rfind(':', colon)) {
    StringRef file = text.take_front(colon);
    if (file == "-" || isArchive(file) ||
        file.ends_with_insensitive(".safetensors") ||
        llvm::sys::fs::is_regular_file(file))
      return colon;
  }
  return StringRef::npos;
}

/// The arrays of `file`, or the one of `file:name`.
static llvm::Expected<std::vector<NamedArray>> readNamed(StringRef text) {
  size_t colon = findNameSeparator(text);
  if (colon == StringRef::npos)
    return readArrays(text);
  StringRef name = text.drop_front(colon + 1);
  llvm::Expected<Array> array = readNamedArray(text.take_front(colon), name);
  if (!array)
    return array.takeError();
  return std::vector<NamedArray>{{name.str(), std::move(*array)}};
}

/// A literal, or the raw bytes of `2x2xf32=@file`.
static llvm::Expected<Array> parseValue(StringRef text, DType dtype) {
  auto [prefix, path] = text.split('=');
  if (!path.consume_front("@"))
    return parseLiteral(text, dtype);
  llvm::Expected<ArrayType> type = parseArrayType(prefix);
  if (!type)
    return type.takeError();
  return readRawArray(path, *type);
}

/// Prefixes `error` with the argument's index and type.
static llvm::Error nameArgument(const Signature &signature, size_t index,
                                llvm::Error error) {
  return prefixError(llvm::formatv("argument {0} of @{1} needs {2}", index,
                                   signature.name,
                                   signature.arguments[index].type.str()),
                     std::move(error));
}

static llvm::Expected<Array>
parseArgument(StringRef text, const Signature &signature, size_t index) {
  llvm::Expected<Array> array =
      parseValue(text, signature.arguments[index].type.dtype);
  if (array)
    return array;
  if (llvm::sys::fs::is_regular_file(text)) {
    llvm::consumeError(array.takeError());
    array = makeError("to read a file, write --input=@{0}", text);
  }
  return nameArgument(signature, index, array.takeError());
}

llvm::Expected<SmallVector<Array>> readInputs(ArrayRef<std::string> flags,
                                              const Signature &signature) {
  // A literal is parsed with the element type of its argument. Which argument
  // that is depends on the sizes of the archives before it, so files come
  // first.
  std::vector<std::variant<StringRef, Array>> inputs;
  for (StringRef flag : flags) {
    if (!flag.consume_front("@")) {
      inputs.emplace_back(flag);
      continue;
    }
    auto arrays = readNamed(flag);
    // The error of a whole archive names a member, and not an argument.
    if (!arrays &&
        (isArchive(flag) || inputs.size() >= signature.arguments.size()))
      return arrays.takeError();
    if (!arrays)
      return nameArgument(signature, inputs.size(), arrays.takeError());
    for (NamedArray &named : *arrays)
      inputs.emplace_back(std::move(named.array));
  }
  if (llvm::Error error = signature.checkArgumentCount(inputs.size()))
    return error;

  SmallVector<Array> arguments;
  std::string notes;
  for (auto [i, input] : llvm::enumerate(inputs)) {
    const auto *literal = std::get_if<StringRef>(&input);
    llvm::Expected<Array> given = literal
                                      ? parseArgument(*literal, signature, i)
                                      : std::get<Array>(std::move(input));
    if (!given)
      return given.takeError();
    std::string note;
    if (llvm::Error error = signature.convertArgument(i, *given, note)
                                .moveInto(arguments.emplace_back()))
      return error;
    if (!note.empty())
      notes += "tensor-run: note: " + note + "\n";
  }
  llvm::errs() << notes;
  return arguments;
}

llvm::Error checkOutputs(ArrayRef<std::string> flags,
                         const Signature &signature) {
  for (StringRef flag : flags)
    if (!flag.empty() && flag != "-" && (flag == "@" || flag.front() != '@'))
      return makeError("--output={0} is none of @FILE, '-' to print, or "
                       "nothing to discard",
                       flag);
  size_t count = signature.results.size();
  if (flags.empty() || flags.size() == count ||
      (flags.size() == 1 && isArchive(flags.front())))
    return llvm::Error::success();
  return makeError("@{0} has {1}, but got {2} --output; give one for "
                   "each, or one .npz file for all",
                   signature.name, pluralize(count, "result"), flags.size());
}

void warnOfMisleadingNames(ArrayRef<std::string> flags) {
  for (StringRef flag : flags) {
    StringRef extension = llvm::sys::path::extension(flag.substr(1));
    if (llvm::any_of(extension, llvm::isAlpha) && !isArchive(flag) &&
        !extension.equals_insensitive(".npy"))
      llvm::errs() << llvm::formatv(
          "tensor-run: warning: '{0}' holds NumPy's .npy format, despite its "
          "name; read it with numpy.load\n",
          flag.substr(1));
  }
}

static llvm::Error addFile(StringRef flag, ArrayRef<Array> arrays,
                           OutputFiles &files) {
  return files.add(flag.drop_front(), [&](raw_ostream &os) {
    if (!isArchive(flag))
      return writeNpy(os, arrays.front());
    // These are the names that `numpy.savez` gives.
    std::vector<NamedArray> members;
    for (auto [i, array] : llvm::enumerate(arrays))
      members.push_back({"arr_" + std::to_string(i), array});
    return writeNpz(os, members);
  });
}

llvm::Error addOutputs(ArrayRef<std::string> flags, ArrayRef<Array> results,
                       OutputFiles &files, raw_ostream &printed) {
  if (flags.size() == 1 && isArchive(flags.front()))
    return addFile(flags.front(), results, files);
  for (auto [i, result] : llvm::enumerate(results)) {
    if (flags.empty() || flags[i] == "-")
      printed << formatArray(result) << "\n";
    else if (flags[i].empty())
      continue;
    else if (llvm::Error error = addFile(flags[i], result, files))
      return error;
  }
  return llvm::Error::success();
}

} // namespace mlir::tad
