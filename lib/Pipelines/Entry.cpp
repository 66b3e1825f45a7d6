// Finds the function that `function=` names, or that is meant without it.

#include "tensorad/Pipelines/Derive.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::tad;

using Functions = SmallVector<FunctionOpInterface>;
using Names = SmallVector<std::string, 2>;

/// The names of `function` and of the symbols round it that stand in `scope`,
/// the outermost first.
static Names getPath(FunctionOpInterface function, Operation *scope) {
  Names path;
  for (Operation *op = function; op != scope; op = op->getParentOp())
    if (auto name =
            op->getAttrOfType<StringAttr>(SymbolTable::getSymbolAttrName()))
      path.insert(path.begin(), name.str());
  return path;
}

/// Takes a string off `text`, with MLIR's escapes `\"`, `\\` and `\0A`.
static std::string takeQuoted(StringRef &text) {
  std::string name;
  for (text = text.drop_front(); !text.empty() && !text.consume_front("\"");) {
    uint8_t byte = 0;
    bool isHex = text.consume_front("\\") && text.size() >= 2 &&
                 llvm::tryGetHexFromNibbles(text[0], text[1], byte);
    name += isHex ? std::string(1, char(byte)) : text.take_front().str();
    text = text.substr(isHex ? 2 : 1);
  }
  return name;
}

/// The parts of a reference such as `@outer::@"a name"`. Each `@` is optional.
static Names parsePath(StringRef text) {
  Names path;
  do {
    text.consume_front("@");
    std::string name = text.starts_with("\"") ? takeQuoted(text) : "";
    StringRef rest = text.substr(0, text.find("::"));
    path.push_back(name + rest.str());
    text = text.drop_front(rest.size());
  } while (text.consume_front("::"));
  return path;
}

/// The functions that `name` may mean. A reference may leave out outer symbols,
/// or start with the name of `module` itself, if nothing fits it as it is.
static Functions findNamed(ModuleOp module, const Functions &all,
                           StringRef name) {
  if (auto function = module.lookupSymbol<FunctionOpInterface>(name))
    return {function};
  Names wanted = parsePath(name);
  Functions exact, partial;
  for (FunctionOpInterface function : all) {
    Names path = getPath(function, /*scope=*/nullptr);
    if (getPath(function, module) == wanted)
      exact.push_back(function);
    else if (function.getName() == name ||
             ArrayRef(path).take_back(wanted.size()) == ArrayRef(wanted))
      partial.push_back(function);
  }
  if (!exact.empty())
    return exact;
  Functions defined = partial;
  llvm::erase_if(defined, [](auto function) { return function.isExternal(); });
  return defined.empty() ? partial : defined;
}

static bool isExported(FunctionOpInterface function) {
  auto linked = dyn_cast<LLVM::LLVMFuncOp>(*function);
  return !function.isExternal() && function.isPublic() &&
         (!linked || linked.getLinkage() == LLVM::Linkage::External);
}

/// The function that is meant where none is named, or null. The module's own
/// `func.func`s come first, and then its own functions of any kind.
static FunctionOpInterface findDefault(ModuleOp module, const Functions &all) {
  Functions plain(module.getOps<func::FuncOp>());
  Functions own(module.getOps<FunctionOpInterface>());
  for (const Functions &functions : {plain, own, all}) {
    auto mains = llvm::filter_to_vector(
        functions, [](auto function) { return function.getName() == "main"; });
    auto found =
        mains.empty() ? llvm::filter_to_vector(functions, isExported) : mains;
    if (found.size() == 1)
      return found.front();
  }
  return nullptr;
}

/// A module that the file does not spell out stands at line 0.
static Location findPlace(ModuleOp module, const Functions &functions) {
  auto place = dyn_cast<FileLineColLoc>(module.getLoc());
  if (!place || place.getLine() > 0)
    return module.getLoc();
  if (functions.empty())
    return FileLineColLoc::get(place.getFilename(), 1, 1);
  return functions.front()->getLoc();
}

static LogicalResult reportNoEntry(ModuleOp module, Functions listed,
                                   StringRef name, bool isAmbiguous) {
  llvm::erase_if(listed, [](auto function) { return function.isExternal(); });
  InFlightDiagnostic error = emitError(findPlace(module, listed));
  if (listed.empty())
    return error << "the module has no functions";
  if (name.empty())
    error
        << "name a function, since there is no @main and no single public one";
  else if (isAmbiguous)
    error << "@" << name << " may mean several functions";
  else
    error << "there is no function @" << name;
  error << "; the module has ";
  llvm::interleaveComma(listed, error, [&](FunctionOpInterface function) {
    error << "@" << llvm::join(getPath(function, module), "::@");
  });
  return error;
}

FailureOr<FunctionOpInterface> tad::findEntry(ModuleOp module, StringRef name) {
  Functions all, found;
  module.walk<WalkOrder::PreOrder>([&](FunctionOpInterface function) {
    all.push_back(function);
    return WalkResult::skip();
  });
  if (!name.empty())
    found = findNamed(module, all, name);
  else if (FunctionOpInterface function = findDefault(module, all))
    found = {function};
  if (!found.empty() && found.front().isExternal())
    return emitError(found.front().getLoc())
           << "@" << found.front().getName() << " is external: it has no body";
  if (found.size() == 1)
    return found.front();
  return reportNoEntry(module, found.empty() ? all : found, name,
                       /*isAmbiguous=*/!found.empty());
}

FailureOr<func::FuncOp> tad::findEntryFunction(ModuleOp module,
                                               StringRef name) {
  FailureOr<FunctionOpInterface> entry = findEntry(module, name);
  if (failed(entry))
    return failure();
  if (auto function = dyn_cast<func::FuncOp>(entry->getOperation()))
    return function;
  return entry->emitOpError("is not a func.func");
}
