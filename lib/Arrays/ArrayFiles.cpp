// Detects a file's format, and says how to convert one that is not read.

#include "tensorad/Arrays/ArrayFiles.h"
#include "tensorad/Arrays/Errors.h"
#include "tensorad/Arrays/Files.h"
#include "tensorad/Arrays/Safetensors.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Path.h"

namespace mlir::tad {
using llvm::StringRef;

namespace {
enum class Format : uint8_t { Unknown, Npy, Npz, Safetensors, Table, Json };
} // namespace

static Format getFormatByName(StringRef path) {
  return llvm::StringSwitch<Format>(llvm::sys::path::extension(path))
      .CasesLower({".csv", ".tsv", ".txt"}, Format::Table)
      .CaseLower(".json", Format::Json)
      .Default(Format::Unknown);
}

static Format getFormat(StringRef path, StringRef bytes) {
  if (isSafetensors(bytes))
    return Format::Safetensors;
  if (bytes.starts_with("PK\3\4") || bytes.starts_with("PK\5\6"))
    return Format::Npz;
  // The parser of `.npy` also explains an empty file and a pickle.
  if (bytes.empty() || bytes.starts_with("\x93") || bytes.starts_with("\x80"))
    return Format::Npy;
  if (Format named = getFormatByName(path); named != Format::Unknown)
    return named;
  constexpr size_t sampleBytes = 256;
  if (!llvm::all_of(bytes.take_front(sampleBytes), [](char c) {
        return llvm::isPrint(c) || llvm::isSpace(c);
      }))
    return Format::Unknown;
  return bytes.ltrim().find_first_of("[{") == 0 ? Format::Json : Format::Table;
}

/// The error for a file in a format that has no parser.
static llvm::Error adviseConversion(Format format) {
  constexpr const char *refusal =
      "it is {0}not an .npy or .npz file, nor safetensors; {1}";
  if (format == Format::Table)
    return makeError(refusal, "text, such as CSV, and ",
                     "convert it with numpy.save('x.npy', numpy.loadtxt(FILE, "
                     "delimiter=','))");
  if (format == Format::Json)
    return makeError(refusal, "JSON, and ",
                     "convert it with numpy.save('x.npy', "
                     "json.load(open(FILE)))");
  return makeError(refusal, "",
                   "raw bytes need their type, as in 2x2xf32=@x.bin");
}

static llvm::Expected<std::vector<NamedArray>> parseArrays(StringRef bytes,
                                                           Format format) {
  if (format == Format::Npz)
    return parseNpz(bytes);
  if (format != Format::Npy && format != Format::Safetensors)
    return adviseConversion(format);
  llvm::Expected<Array> array = format == Format::Npy
                                    ? parseNpy(bytes)
                                    : parseSafetensors(bytes, std::nullopt);
  if (!array)
    return array.takeError();
  return std::vector<NamedArray>{{"", std::move(*array)}};
}

/// Calls `parse` on a file's bytes and format, and names the file in an error.
template <typename Parse>
static auto parseFile(StringRef path, Parse parse)
    -> std::invoke_result_t<Parse, StringRef, Format> {
  auto file = readFile(path);
  if (!file)
    return file.takeError();
  StringRef bytes = (*file)->getBuffer();
  auto result = parse(bytes, getFormat(path, bytes));
  if (!result)
    return prefixError("cannot read '" + path + "'", result.takeError());
  return result;
}

llvm::Expected<std::vector<NamedArray>> readArrays(StringRef path) {
  return parseFile(path, parseArrays);
}

llvm::Expected<Array> readNamedArray(StringRef path, StringRef name) {
  return parseFile(
      path, [&](StringRef bytes, Format format) -> llvm::Expected<Array> {
        if (format == Format::Npz)
          return parseNpzMember(bytes, name);
        if (format == Format::Safetensors)
          return parseSafetensors(bytes, name);
        if (format == Format::Table || format == Format::Json)
          return adviseConversion(format);
        return makeError("it is neither an .npz file nor safetensors, so it "
                         "has no array '{0}'",
                         name);
      });
}

llvm::Expected<Array> readRawArray(StringRef path, const ArrayType &type) {
  // Raw elements may look like any format by chance. So a file is refused only
  // if its name or its size also speaks against it, or it has NumPy's magic.
  return parseFile(
      path, [&](StringRef bytes, Format format) -> llvm::Expected<Array> {
        if (format == getFormatByName(path) && format != Format::Unknown)
          return adviseConversion(format);
        if (bytes.starts_with("\x93NUMPY") ||
            (type.getNumBytes() != bytes.size() &&
             (format == Format::Npz || format == Format::Safetensors)))
          return makeError("it has a type of its own; leave out '{0}='",
                           type.str());
        return Array::fromBytes(type, bytes);
      });
}

} // namespace mlir::tad
