// Reads and parses a program: its encoding, its line ends, and a limit on
// nesting.

#include "tensorad/Execution/Source.h"
#include "DialectAdvice.h"
#include "tensorad/Arrays/Files.h"
#include "tensorad/Execution/Errors.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/thread.h"

namespace mlir::tad {

/// Decodes UTF-16 and UTF-32. A program starts with an ASCII character, so the
/// zero bytes give the encoding away even without a byte-order mark.
static llvm::Expected<std::string> decode(StringRef bytes) {
  using namespace std::string_view_literals;
  struct Encoding {
    std::string_view mark;
    size_t asciiByte;
  };
  static constexpr Encoding encodings[] = {{"\xff\xfe\0\0"sv, 0},
                                           {"\0\0\xfe\xff"sv, 3},
                                           {"\xff\xfe"sv, 0},
                                           {"\xfe\xff"sv, 1}};
  for (auto [mark, asciiByte] : encodings) {
    size_t width = mark.size();
    StringRef first = bytes.take_front(width);
    bool startsWithAscii = first.size() == width && first[asciiByte] != 0 &&
                           first.count('\0') == width - 1;
    if (!bytes.consume_front(mark) && !startsWithAscii)
      continue;
    std::string marked = std::string(mark) + bytes.str();
    ArrayRef<char> units(marked.data(), marked.size());
    std::string text;
    if (marked.size() % width != 0 ||
        !(width == 2 ? llvm::convertUTF16ToUTF8String(units, text)
                     : llvm::convertUTF32ToUTF8String(units, text)))
      return makeError("it is not valid UTF-{0}", width * 8);
    return text;
  }
  bytes.consume_front("\xef\xbb\xbf");
  return bytes.str();
}

static void normalizeLineEnds(std::string &text) {
  size_t kept = std::min(text.find('\r'), text.size());
  for (size_t i = kept; i < text.size(); ++i)
    if (text[i] != '\r' || text[i + 1] != '\n')
      text[kept++] = text[i] == '\r' ? '\n' : text[i];
  text.resize(kept);
}

/// The offset of the first bracket that is nested too deep, if any.
static std::optional<size_t> findDeepBracket(StringRef text) {
  std::string open;
  for (size_t i = 0; i < text.size(); ++i) {
    char c = text[i];
    StringRef rest = text.drop_front(i);
    if (c == '"') {
      for (++i; i < text.size() && text[i] != '"' && text[i] != '\n'; ++i)
        i += text[i] == '\\' ? 1 : 0;
    } else if (rest.starts_with("//")) {
      i += rest.take_until([](char next) { return next == '\n'; }).size();
    } else if (rest.starts_with("->") || rest.starts_with("<=")) {
      ++i;
    } else if (c == '(' || c == '[' || c == '{' || c == '<') {
      open += c;
      if (open.size() > maxNestingDepth)
        return i;
    } else if (!open.empty() && (c == ')' || c == ']' || c == '}' ||
                                 (c == '>' && open.back() == '<'))) {
      open.pop_back();
    }
  }
  return std::nullopt;
}

/// Parses `source` in a scratch context without verifying it, and passes its
/// ops and its first error to `look`.
static void inspect(llvm::MemoryBufferRef source,
                    const DialectRegistry &registry,
                    function_ref<void(Block &, StringRef error)> look) {
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  std::string error;
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    if (error.empty())
      error = diagnostic.str();
  });
  Block block;
  (void)parseSourceString(source.getBuffer(), &block,
                          ParserConfig(&context, /*verifyAfterParse=*/false));
  look(block, error);
}

static bool isNestedTooDeep(Block &top) {
  SmallVector<std::pair<Block *, unsigned>> pending = {{&top, 0}};
  while (!pending.empty()) {
    auto [block, depth] = pending.pop_back_val();
    if (depth > maxNestingDepth)
      return true;
    for (Operation &op : *block)
      for (Region &region : op.getRegions())
        for (Block &inner : region)
          pending.emplace_back(&inner, depth + 1);
  }
  return false;
}

static llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
normalize(std::unique_ptr<llvm::MemoryBuffer> file,
          const DialectRegistry &registry) {
  if (isBytecode(*file)) {
    bool isTooDeep = false;
    inspect(*file, registry, [&](Block &block, StringRef) {
      isTooDeep = isNestedTooDeep(block);
    });
    if (isTooDeep)
      return makeError("nesting is deeper than the limit of {0}",
                       maxNestingDepth);
    return file;
  }

  std::string text;
  if (llvm::Error error = decode(file->getBuffer()).moveInto(text))
    return error;
  if (StringRef(text).contains('\0'))
    return makeError("it is neither MLIR text nor MLIR bytecode");
  normalizeLineEnds(text);
  if (std::optional<size_t> offset = findDeepBracket(text))
    return makeError("on line {0}, nesting is deeper than the limit of {1}",
                     StringRef(text).take_front(*offset).count('\n') + 1,
                     maxNestingDepth);
  if (text == file->getBuffer())
    return file;
  return llvm::MemoryBuffer::getMemBufferCopy(text,
                                              file->getBufferIdentifier());
}

static llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
readSource(std::unique_ptr<llvm::MemoryBuffer> file, StringRef name,
           const DialectRegistry &registry) {
  auto source = normalize(std::move(file), registry);
  if (!source)
    return prefixError("cannot read '" + name + "'", source.takeError());
  return source;
}

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
readSource(StringRef path, const DialectRegistry &registry) {
  auto file = readFile(path);
  if (!file)
    return file;
  return readSource(std::move(*file), path, registry);
}

std::string adviseOnDialects(llvm::MemoryBufferRef source,
                             const DialectRegistry &registry) {
  bool isUnlinked = false;
  inspect(source, registry, [&](Block &, StringRef error) {
    isUnlinked = isUnknownDialectError(error);
  });
  return isUnlinked ? "note: " + getDialectAdvice(source) : "";
}

/// Parses the main file of `sources`. An error about an unknown dialect gets
/// advice in place of MLIR's notes, which list every dialect. MLIR also
/// suggests `--allow-unregistered-dialect`, which is kept only if
/// `suggestsFlag`.
static llvm::Expected<OwningOpRef<ModuleOp>>
parse(llvm::SourceMgr &sources, MLIRContext &context, bool suggestsFlag) {
  DiagnosticCollector diagnostics(&context, &sources);
  ScopedDiagnosticHandler advise(&context, [&](Diagnostic &diagnostic) {
    if (std::string text = diagnostic.str(); isUnknownDialectError(text)) {
      if (!suggestsFlag)
        text = text.substr(0, text.find(". If this is intended"));
      diagnostic =
          Diagnostic(diagnostic.getLocation(), diagnostic.getSeverity());
      diagnostic << Twine(StringRef(text).rtrim());
      diagnostic.attachNote() << getDialectAdvice(
          *sources.getMemoryBuffer(sources.getMainFileID()));
    }
    // Failure passes the diagnostic on to the collector.
    return failure();
  });
  if (auto module = parseSourceFile<ModuleOp>(sources, &context))
    return module;
  return diagnostics.takeError();
}

llvm::Error checkDialects(llvm::MemoryBufferRef source,
                          const DialectRegistry &registry) {
  if (adviseOnDialects(source, registry).empty())
    return llvm::Error::success();
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(source), SMLoc());
  return parse(sources, context, /*suggestsFlag=*/true).takeError();
}

static llvm::Expected<OwningOpRef<ModuleOp>>
addAndParse(llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> source,
            MLIRContext &context, llvm::SourceMgr &sources) {
  if (!source)
    return source.takeError();
  sources.AddNewSourceBuffer(std::move(*source), SMLoc());
  return parse(sources, context, /*suggestsFlag=*/false);
}

llvm::Expected<OwningOpRef<ModuleOp>>
loadModule(StringRef path, MLIRContext &context, llvm::SourceMgr &sources) {
  return addAndParse(readSource(path, context.getDialectRegistry()), context,
                     sources);
}

llvm::Expected<OwningOpRef<ModuleOp>>
loadModule(std::unique_ptr<llvm::MemoryBuffer> file, MLIRContext &context,
           llvm::SourceMgr &sources) {
  std::string name = file->getBufferIdentifier().str();
  return addAndParse(
      readSource(std::move(file), name, context.getDialectRegistry()), context,
      sources);
}

void runOnDeepStack(function_ref<void()> body) {
  constexpr std::optional<unsigned> stackBytes = 256U << 20;
  llvm::thread(stackBytes, body).join();
}

} // namespace mlir::tad
