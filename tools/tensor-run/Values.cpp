#include "Values.h"
#include "tensorad/Execution/ArrayText.h"
#include "tensorad/Execution/Errors.h"
#include "tensorad/Execution/Npy.h"

#include <variant>

namespace mlir::tad {

static bool isArchive(StringRef path) {
  return path.ends_with_insensitive(".npz");
}

/// The arrays of `file`, or the one of `file.npz:member`.
static llvm::Expected<std::vector<NamedArray>> readNamed(StringRef path) {
  auto [archive, member] = path.rsplit(':');
  if (member.empty() || llvm::sys::fs::exists(path) || !isArchive(archive))
    return readArrays(path);
  auto file = readFile(archive);
  if (!file)
    return file.takeError();
  llvm::Expected<Array> array = parseNpzMember((*file)->getBuffer(), member);
  if (!array)
    return prefixError("cannot read '" + archive + "'", array.takeError());
  return std::vector<NamedArray>{{member.str(), std::move(*array)}};
}

/// `error`, after the argument that it concerns and what that needs.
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
      parseLiteral(text, signature.arguments[index].type.dtype);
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
  // A literal takes its type from its position, which archives shift.
  std::vector<std::variant<StringRef, Array>> inputs;
  for (StringRef flag : flags) {
    if (!flag.consume_front("@")) {
      inputs.emplace_back(flag);
      continue;
    }
    auto arrays = readNamed(flag);
    // A whole archive stands for several arguments, so its error names a
    // member.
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
