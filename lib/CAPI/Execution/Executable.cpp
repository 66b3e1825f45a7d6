// Compiles and calls for the C API, and turns each error into a diagnostic.

#include "Borrowing.h"
#include "CAPI/Derive.h"
#include "Options.h"
#include "tensorad/Execution/Errors.h"
#include "tensorad/Pipelines/Compilable.h"
#include "tensorad/Pipelines/Pipelines.h"
#include "tensorad/Runtime/Fork.h"
#include "tensorad/Runtime/Runtime.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/CAPI/Wrap.h"
#include "mlir/Dialect/LLVMIR/LLVMTypes.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;
using namespace mlir::tad;

namespace {
/// What an `MlirTadExecutable` holds.
struct HostExecutable {
  Executable executable;
  FunctionType type;
  Location loc;
  /// The places that an error at run time may name. They are kept because
  /// making one is not thread-safe in a context without multithreading.
  std::vector<FileLineColLoc> places;
  /// The memref arguments that the function stores to.
  SmallVector<unsigned> written;
  SmallVector<BorrowedResult> borrowed;
};
} // namespace

DEFINE_C_API_PTR_METHODS(MlirTadExecutable, HostExecutable)

static std::vector<FileLineColLoc> collectPlaces(Operation *root) {
  DenseSet<Location> seen;
  std::vector<FileLineColLoc> places;
  root->walk([&](Operation *op) {
    auto place = op->getLoc()->findInstanceOf<FileLineColLoc>();
    if (place && seen.insert(place).second)
      places.push_back(place);
  });
  return places;
}

/// Emits `error` at the one of `places` that it starts with, or else at `loc`.
/// An error without a message has been emitted already.
static LogicalResult emit(llvm::Error error, Location loc,
                          ArrayRef<FileLineColLoc> places = {}) {
  if (!error)
    return success();
  std::string text = toString(std::move(error));
  StringRef message = text;
  for (FileLineColLoc place : places) {
    StringRef rest = message;
    if (rest.consume_front(place.getFilename()) &&
        rest.consume_front(
            llvm::formatv(":{0}:{1}: ", place.getLine(), place.getColumn())
                .str()))
      return emit(llvm::createStringError(rest), place);
  }
  message.consume_front("error: ");
  return message.empty() ? failure() : emitError(loc, Twine(message));
}

/// Adds the derivatives of `options` beside `function`, and returns the last.
/// They are still levels, so their arguments' sizes get compared.
static FailureOr<FunctionOpInterface>
addDerivatives(FunctionOpInterface function, const HostOptions &options,
               BackEndOptions &backEnd) {
  for (StringRef text : options.derivatives) {
    FailureOr<DeriveOptions> derive = parseDeriveOptionsFor(function, text);
    if (failed(derive))
      return failure();
    if (derive->mode == DeriveMode::Split)
      return emitError(function.getLoc(),
                       "mode=split gives two functions: compile each of those "
                       "that mlirTadDifferentiateSplit returns");
    if (derive->strongZeros != StrongZeros::On)
      backEnd.strongZeros = derive->strongZeros;
    FailureOr<func::FuncOp> derivative = addDerivative(function, *derive);
    if (failed(derivative))
      return failure();
    function = *derivative;
  }
  return function;
}

/// Returns null on failure. `noexcept` keeps `std::bad_alloc` from unwinding
/// into the host.
static std::unique_ptr<HostExecutable>
compile(Operation *op, const HostOptions &host) noexcept {
  tensorad::runtime::ForkGuard guard;
  auto fail = [&](llvm::Error error) {
    (void)emit(std::move(error), op->getLoc());
    return nullptr;
  };
  Operation *table = op->getParentWithTrait<OpTrait::SymbolTable>();
  if (!isa<FunctionOpInterface>(op) || !table)
    return fail(makeError("'{0}' op cannot be compiled: it is not a function "
                          "in a module",
                          op->getName()));
  llvm::Expected<CompileOptions> options = host.getCompileOptions();
  if (!options)
    return fail(options.takeError());
  registerTensorAD(*op->getContext());
  if (failed(verify(table)))
    return nullptr;

  IRMapping copies;
  OwningOpRef<Operation *> copy = table->clone(copies);
  FailureOr<FunctionOpInterface> last = addDerivatives(
      cast<FunctionOpInterface>(copies.lookup(op)), host, options->backEnd);
  if (failed(last))
    return nullptr;
  FailureOr<CompilableFunction> compilable = makeCompilable(*last);
  if (failed(compilable))
    return nullptr;
  func::FuncOp function = compilable->function;
  SmallVector<unsigned> &written = compilable->written;
  // A pointer is passed as a memref, which has its size.
  SmallVector<Type> arguments(last->getArgumentTypes());
  for (auto [type, lifted] :
       llvm::zip_equal(arguments, function.getArgumentTypes()))
    if (isa<LLVM::LLVMPointerType>(type))
      type =
          MemRefType::get(ShapedType::kDynamic, getElementTypeOrSelf(lifted));
  auto type =
      FunctionType::get(op->getContext(), arguments,
                        function.getResultTypes().drop_back(written.size()));
  SmallVector<BorrowedResult> borrowed;
  if (host.borrowsResults)
    borrowed = removeBorrowedResults(function, written);
  auto executable = Executable::compile(function, *options);
  if (!executable)
    return fail(executable.takeError());
  return std::make_unique<HostExecutable>(HostExecutable{
      std::move(*executable), type, op->getLoc(), collectPlaces(table),
      std::move(written), std::move(borrowed)});
}

static LogicalResult invoke(const HostExecutable &host, intptr_t numArguments,
                            void *const *arguments, intptr_t numResults,
                            void *const *results) noexcept {
  const Signature &signature = host.executable.getSignature();
  if (numArguments != std::ssize(signature.arguments) ||
      numResults != host.type.getNumResults())
    return emitError(host.loc, "@")
           << signature.name << " needs "
           << pluralize(signature.arguments.size(), "argument") << " and "
           << pluralize(host.type.getNumResults(), "result") << ", but got "
           << numArguments << " and " << numResults;
  if ((numArguments > 0 && !arguments) || (numResults > 0 && !results))
    return emitError(host.loc, "the array of arguments or of results is null");
  return emit(callWithBorrowing(host.executable, host.written, host.borrowed,
                                arguments, ArrayRef(results, numResults)),
              host.loc, host.places);
}

MlirTadExecutable mlirTadExecutableCreate(MlirOperation function,
                                          MlirTadCompileOptions options) {
  if (mlirOperationIsNull(function))
    return {nullptr};
  return wrap(compile(unwrap(function), options.ptr
                                            ? HostOptions::unwrap(options)
                                            : HostOptions())
                  .release());
}

void mlirTadExecutableDestroy(MlirTadExecutable executable) {
  delete unwrap(executable);
}

MlirType mlirTadExecutableGetType(MlirTadExecutable executable) {
  return wrap(executable.ptr ? unwrap(executable)->type : Type());
}

bool mlirTadExecutableIsArgumentDonated(MlirTadExecutable executable,
                                        intptr_t pos) {
  if (mlirTadExecutableIsNull(executable))
    return false;
  const auto &slots = unwrap(executable)->executable.getSignature().arguments;
  return pos >= 0 && pos < std::ssize(slots) && slots[pos].isDonated;
}

MlirLogicalResult mlirTadExecutableInvoke(MlirTadExecutable executable,
                                          intptr_t numArguments,
                                          void *const *arguments,
                                          intptr_t numResults,
                                          void *const *results) {
  if (mlirTadExecutableIsNull(executable))
    return mlirLogicalResultFailure();
  return wrap(invoke(*unwrap(executable), numArguments, arguments, numResults,
                     results));
}

void mlirTadFree(void *allocated) { tensorad_pool_free(allocated); }

void mlirTadTrimMemory() { tensorad_pool_trim(); }
