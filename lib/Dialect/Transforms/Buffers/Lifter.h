// Builds a function on values from one on memrefs, an op at a time.

#ifndef TENSORAD_LIB_DIALECT_TRANSFORMS_BUFFERS_LIFTER_H
#define TENSORAD_LIB_DIALECT_TRANSFORMS_BUFFERS_LIFTER_H

#include "Join.h"
#include "Program.h"
#include "tensorad/Dialect/Ops.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::tad::buffers {

struct LiftOptions {
  /// Whether memref arguments and results become tensors.
  bool signature = false;
  /// Whether pointer arguments do too.
  bool pointers = false;
  /// Whether a call is inlined even if all the memrefs that it takes are
  /// memory.
  bool inlineCallsOnMemory = false;
  /// Whether a call that has no buffer is lifted if it leads to a recursion
  /// that has.
  bool entersRecursions = false;
};

/// One attempt at lifting a function. What it builds is valid only if it added
/// no fact, and is erased with it otherwise.
///
/// Each memref of the original is either lifted to a `View` or stays memory.
/// To lift one more op, add a case to one of the `lift...` functions, and write
/// it with `load`, `store`, `read` and `write`, which take either.
class Lifter {
public:
  Lifter(Program &program, Facts &facts, LiftOptions options,
         MLIRContext *context)
      : program(program), facts(facts), options(options),
        b(UnknownLoc::get(context), context) {}
  Lifter(const Lifter &) = delete;
  Lifter &operator=(const Lifter &) = delete;
  ~Lifter();

  /// Adds the lifted function to the module, after `original`.
  TensorFunction run(func::FuncOp original);
  /// Leaves the functions that `run` added in the module.
  void commit() { added.clear(); }
  /// Whether any buffer was lifted, or any call or region inlined.
  bool hasLifted() const { return !buffers.empty() || hasInlined; }

private:
  /// What the values of one call of a function have become.
  struct Frame {
    IRMapping values;
    DenseMap<Value, View> views;
  };
  using Globals = llvm::MapVector<Operation *, View>;

  /// Builds at the end of a scope's region while it lives.
  class Within {
  public:
    Within(Lifter &lifter, Scope &scope);
    Within(const Within &) = delete;
    Within &operator=(const Within &) = delete;
    ~Within();

  private:
    Lifter &lifter;
    Scope *outer;
    Location loc;
    OpBuilder::InsertionGuard guard;
  };

  // Lifter.cpp. A `Value` that is called `memref` or `original` is one of the
  // original function.

  Value lookUp(Value original) {
    return frame->values.lookupOrDefault(original);
  }
  SmallVector<Value> lookUp(ValueRange originals);
  SmallVector<OpFoldResult> lookUp(ArrayRef<OpFoldResult> originals);
  bool isLifted(Value original) { return frame->views.contains(original); }
  /// Has no selector if the value of that is known here.
  View getView(Value memref);
  LiftedValues getLifted(ValueRange originals);
  void bind(Value original, Lifted lifted);
  void bind(ValueRange originals, const LiftedValues &lifted);

  /// Returns what the block's terminator takes.
  LiftedValues liftBlock(Block &block);
  void lift(Operation *op);
  void keep(Operation *op);
  void enterBatch(BatchOp op);
  /// An op like `op`, with empty regions.
  Operation *recreate(Operation *op, ValueRange operands, TypeRange types);
  void liftPayload(Operation *op, Operation *copy);

  /// Notes that `op` keeps a buffer from being lifted. `reason` follows the
  /// op's name in a message.
  void obstruct(Origin origin, Operation *op, const Twine &reason);
  void obstruct(const View &view, Operation *op, const Twine &reason);
  void obstructUses(Operation *op, const Twine &reason);
  void requireFlat(View &view);

  // Allocations.cpp

  bool liftAllocation(Operation *op);
  /// Whether the buffer that `op` makes is to be lifted.
  bool canLift(Origin origin, Type type, Operation *op);
  /// A new buffer that holds `tensor`, which may be null.
  View allocate(Origin origin, MemRefType type, ArrayRef<OpFoldResult> sizes,
                Value tensor);
  View allocate(Origin origin, MemRefType type, Value tensor);
  bool liftPoison(Operation *op);
  Buffer *addBuffer(Origin origin, ArrayRef<OpFoldResult> sizes, Type element);

  // ViewOps.cpp

  bool liftView(Operation *op);
  std::optional<View> liftReinterpretation(Operation *op, View view);
  std::optional<View> liftRetyping(memref::ViewOp op, View view);
  void liftMetadata(memref::ExtractStridedMetadataOp op, View view);
  bool liftQuery(Operation *op);

  // Accesses.cpp

  bool liftAccess(Operation *op);
  SmallVector<OpFoldResult> getSizes(Value memref);
  Value getContents(const View &view);
  void setContents(const View &view, Value contents);
  Value load(Value memref, ValueRange index);
  void store(Value memref, ValueRange index, Value element);
  /// All its elements, as a tensor of its `getContentsType`.
  Value read(Value memref);
  void write(Value memref, Value tensor);

  // Pointers/

  /// The innermost type of nested arrays, and how many of it they hold.
  static std::pair<Type, int64_t> flatten(Type type);
  Type getPointee(Origin origin);
  View liftPointerArgument(BlockArgument argument, Block &entry);
  void notePointee(Value pointer, Type element);
  bool liftPointerOp(Operation *op);
  std::optional<View> getRun(Value pointer, Value bytes);
  bool liftMemset(LLVM::MemsetOp op);
  bool liftMemmove(Value target, Value source, Value bytes);
  bool liftOffset(LLVM::GEPOp op);
  /// What to add to the message for an op that uses a pointer and is not
  /// lifted.
  std::string explainPointerOp(Operation *op);
  bool allocateBytes(Value pointer, OpFoldResult bytes, bool isZeroed);
  bool liftHeapCall(Operation *op);
  /// An `i64` that is good only for comparing with others.
  Value getAddress(Value pointer);
  bool liftAddressOp(Operation *op);
  /// The `count` elements at `pointer`, which stays memory, as a tensor.
  Value readMemory(Value pointer, OpFoldResult count, Type element);
  void readGlobal(LLVM::GlobalOp global);
  void writeGlobal(LLVM::GlobalOp global, View view, bool isWritten);

  // Vectors.cpp

  struct Transfer;
  bool liftVectorAccess(Operation *op);
  std::optional<Transfer> matchTransfer(Operation *op);
  void narrow(Transfer &transfer);

  // LinalgOps.cpp

  bool liftLinalg(Operation *op);
  bool seesOwnWrites(linalg::LinalgOp op);
  void liftAsLoops(linalg::LinalgOp op, ArrayRef<OpFoldResult> sizes,
                   SmallVector<Value> point);

  // ControlFlow.cpp

  using CreateOp = function_ref<Operation *(ValueRange, TypeRange)>;
  using LoopBody = function_ref<LiftedValues(Value, const LiftedValues &)>;

  bool liftControlFlow(Operation *op);
  bool liftSelect(arith::SelectOp op);
  bool liftByCases(Operation *op);
  bool liftBranches(Operation *op);
  bool liftWhile(scf::WhileOp op);
  FailureOr<bool> addToJoin(Join &join, const LiftedValues &values, Scope *from,
                            Operation *op);
  bool buildBranches(Operation *op, unsigned count,
                     function_ref<LiftedValues(unsigned)> buildBranch,
                     CreateOp create);
  std::optional<LiftedValues> buildFor(Operation *op, Type counter,
                                       const LiftedValues &inits, LoopBody body,
                                       CreateOp create);
  void buildYield(OperationName name, SmallVector<Value> values,
                  const SetVector<Buffer *> &carried);
  Operation *buildCarrying(CreateOp create, SmallVector<Value> inits,
                           SmallVector<Type> types,
                           const SetVector<Buffer *> &carried);

  // Functions.cpp

  struct Specialization;
  bool liftCall(func::CallOp op);
  void inlineCall(func::CallOp op, func::FuncOp body);
  SetVector<Buffer *> getBuffersToPass(const LiftedValues &operands);
  void callSpecialization(func::CallOp op, func::FuncOp callee);
  void buildSpecialization(func::CallOp op, const Specialization &plan,
                           func::FuncOp function);
  Value returnFromSpecialization(Operation *op, Value original,
                                 DenseSet<Buffer *> &returned);
  void returnView(Operation *op, Value original, Buffer *buffer,
                  SmallVectorImpl<Value> &results);
  func::FuncOp addFunction(func::FuncOp original);
  void finishFunction(func::FuncOp function, Scope &body, ValueRange results);
  Value readAnyCase(Value memref, unsigned first = 0);
  void readGlobals(func::FuncOp original);
  void writeGlobals(const Scope &body);

  Program &program;
  Facts &facts;
  LiftOptions options;
  ImplicitLocOpBuilder b;

  std::deque<Buffer> buffers;
  SmallVector<func::FuncOp> added;
  DenseMap<Attribute, func::FuncOp> specializations;
  bool hasInlined = false, isInSpecialization = false;

  /// The op of the original that is being lifted.
  Operation *current = nullptr;
  Frame *frame = nullptr;
  Scope *scope = nullptr;
  Globals *globals = nullptr;
  /// The values of the selectors that the enclosing branches have tested.
  DenseMap<Value, unsigned> assumed;
  /// For each batch level that is open, by its last exit: the buffers that its
  /// examples share.
  DenseMap<Operation *, DenseSet<Buffer *>> sharedUntil;
  /// The loop indices of the `linalg` ops that are being lifted as loops.
  DenseMap<Operation *, SmallVector<Value>> points;
};

} // namespace mlir::tad::buffers

#endif // TENSORAD_LIB_DIALECT_TRANSFORMS_BUFFERS_LIFTER_H
