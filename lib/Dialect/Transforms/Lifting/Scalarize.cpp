#include "Scalarize.h"
#include "tensorad/Dialect/Builders.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tad;

using Lanes = SmallVector<Value>;

/// Zero for a type that is not split.
static int64_t countLanes(Type type) {
  constexpr int64_t kMostLanes = 64;
  auto vector = dyn_cast<VectorType>(type);
  if (!vector || vector.getRank() != 1 || vector.isScalable() ||
      vector.getNumElements() > kMostLanes)
    return 0;
  return vector.getNumElements();
}

/// A scalar stands for itself in each lane.
static Value getLane(ImplicitLocOpBuilder &b, Value value, int64_t lane) {
  if (!isa<VectorType>(value.getType()))
    return value;
  return vector::ExtractOp::create(b, value, lane);
}

static Lanes mapLanes(Type type, function_ref<Value(int64_t)> create) {
  return llvm::map_to_vector(llvm::seq(countLanes(type)), create);
}

/// Poison in a lane that nobody reads could still reach a derivative.
static Value createZero(ImplicitLocOpBuilder &b, Type vector) {
  Type type = getElementTypeOrSelf(vector);
  if (type.isIntOrFloat())
    return createScalar(b, b.getLoc(), type, 0);
  return LLVM::ZeroOp::create(b, type);
}

/// Where a lane is, given the address of the vector or one for each lane.
static Value getAddress(ImplicitLocOpBuilder &b, Value address, Type vector,
                        int64_t lane) {
  if (isa<VectorType>(address.getType()) || lane == 0)
    return getLane(b, address, lane);
  return LLVM::GEPOp::create(b, address.getType(), getElementTypeOrSelf(vector),
                             address, LLVM::GEPArg(int32_t(lane)));
}

/// Lanes of other widths are packed more tightly than an array's elements.
static bool isLikeArray(Type vector) {
  Type type = getElementTypeOrSelf(vector);
  return countLanes(vector) &&
         (!type.isIntOrFloat() ||
          llvm::is_contained({8U, 16U, 32U, 64U},
                             type.getIntOrFloatBitWidth()));
}

/// `mask` and `others`, which has the lanes that are off, may be null.
static Lanes splitLoad(ImplicitLocOpBuilder &b, Type type, Value address,
                       Value mask, Value others) {
  Type element = getElementTypeOrSelf(type);
  return mapLanes(type, [&](int64_t lane) -> Value {
    auto load = [&]() -> Value {
      return LLVM::LoadOp::create(b, element,
                                  getAddress(b, address, type, lane));
    };
    if (!mask)
      return load();
    auto branch = scf::IfOp::create(b, element, getLane(b, mask, lane),
                                    /*withElseRegion=*/true);
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(branch.thenBlock());
    scf::YieldOp::create(b, load());
    b.setInsertionPointToStart(branch.elseBlock());
    scf::YieldOp::create(b, others ? getLane(b, others, lane)
                                   : createZero(b, type));
    return branch.getResult(0);
  });
}

static void splitStore(ImplicitLocOpBuilder &b, Value vector, Value address,
                       Value mask) {
  for (int64_t lane : llvm::seq(countLanes(vector.getType()))) {
    scf::IfOp branch = mask ? scf::IfOp::create(b, getLane(b, mask, lane),
                                                /*withElseRegion=*/false)
                            : nullptr;
    OpBuilder::InsertionGuard guard(b);
    if (branch)
      b.setInsertionPointToStart(branch.thenBlock());
    Value element = getLane(b, vector, lane);
    LLVM::StoreOp::create(b, element,
                          getAddress(b, address, vector.getType(), lane));
  }
}

/// The op with which a reduction combines two lanes, or nothing.
static StringRef getCombiner(Operation *op) {
  StringRef kind = op->getName().stripDialect();
  if (!kind.consume_front("intr.vector.reduce."))
    return "";
  return llvm::StringSwitch<StringRef>(kind)
      .Case("add", "arith.addi")
      .Case("mul", "arith.muli")
      .Case("and", "arith.andi")
      .Case("or", "arith.ori")
      .Case("xor", "arith.xori")
      .Case("smax", "arith.maxsi")
      .Case("smin", "arith.minsi")
      .Case("umax", "arith.maxui")
      .Case("umin", "arith.minui")
      .Case("fadd", "arith.addf")
      .Case("fmul", "arith.mulf")
      .Case("fmax", "arith.maxnumf")
      .Case("fmin", "arith.minnumf")
      .Case("fmaximum", "arith.maximumf")
      .Case("fminimum", "arith.minimumf")
      .Default("");
}

/// A sum or a product of floats has its first term as an operand.
static Value splitReduction(ImplicitLocOpBuilder &b, Operation *op) {
  Value vector = op->getOperands().back();
  Lanes terms(op->getOperands().drop_back());
  for (int64_t lane : llvm::seq(countLanes(vector.getType())))
    terms.push_back(getLane(b, vector, lane));
  Value total = terms.front();
  for (Value term : llvm::drop_begin(terms))
    total = b.OpBuilder::create(b.getLoc(), b.getStringAttr(getCombiner(op)),
                                {total, term}, total.getType())
                ->getResult(0);
  return total;
}

/// `ifSame` if `position` is `lane`, and `otherwise` if not.
static Value selectAt(ImplicitLocOpBuilder &b, Value position, int64_t lane,
                      Value ifSame, Value otherwise) {
  if (APInt known; matchPattern(position, m_ConstantInt(&known)))
    return known == uint64_t(lane) ? ifSame : otherwise;
  Value number = createScalar(b, b.getLoc(), position.getType(), double(lane));
  Value isSame =
      arith::CmpIOp::create(b, arith::CmpIPredicate::eq, position, number);
  return arith::SelectOp::create(b, isSame, ifSame, otherwise);
}

/// The lanes of the result of `op`, or that itself if it is a scalar. Fails,
/// having built nothing, if `op` is not split.
static FailureOr<Lanes> split(ImplicitLocOpBuilder &b, Operation *op,
                              bool isElementwise) {
  Type type = op->getNumResults() ? op->getResult(0).getType() : nullptr;
  if (isElementwise)
    return mapLanes(type, [&](int64_t lane) {
      Lanes operands = llvm::map_to_vector(
          op->getOperands(), [&](Value x) { return getLane(b, x, lane); });
      Operation *copy = b.clone(*op);
      copy->setOperands(operands);
      copy->getResult(0).setType(getElementTypeOrSelf(type));
      return copy->getResult(0);
    });
  if (!getCombiner(op).empty())
    return Lanes{splitReduction(b, op)};

  using Result = FailureOr<Lanes>;
  auto load = [&](Value address, Value mask, ValueRange others) -> Result {
    if (!isLikeArray(type))
      return failure();
    return splitLoad(b, type, address, mask,
                     others.empty() ? Value() : others.front());
  };
  auto store = [&](Value vector, Value address, Value mask) -> Result {
    if (!isLikeArray(vector.getType()))
      return failure();
    splitStore(b, vector, address, mask);
    return Lanes();
  };
  return TypeSwitch<Operation *, Result>(op)
      .Case<LLVM::PoisonOp, LLVM::UndefOp, LLVM::ZeroOp>(
          [&](auto) { return Lanes(countLanes(type), createZero(b, type)); })
      .Case([&](LLVM::ConstantOp constant) -> Result {
        auto lanes = dyn_cast<DenseElementsAttr>(constant.getValue());
        if (!lanes || lanes.getType() != type)
          return failure();
        return mapLanes(type, [&](int64_t lane) -> Value {
          return arith::ConstantOp::create(b,
                                           lanes.getValues<TypedAttr>()[lane]);
        });
      })
      .Case([&](LLVM::ExtractElementOp extract) {
        Value vector = extract.getVector(), found = getLane(b, vector, 0);
        for (int64_t lane : llvm::seq<int64_t>(1, countLanes(vector.getType())))
          found = selectAt(b, extract.getPosition(), lane,
                           getLane(b, vector, lane), found);
        return Lanes{found};
      })
      .Case([&](LLVM::InsertElementOp insert) {
        return mapLanes(type, [&](int64_t lane) {
          return selectAt(b, insert.getPosition(), lane, insert.getValue(),
                          getLane(b, insert.getVector(), lane));
        });
      })
      .Case([&](LLVM::ShuffleVectorOp shuffle) {
        int64_t count = countLanes(shuffle.getV1().getType());
        return mapLanes(type, [&](int64_t lane) {
          int64_t from = shuffle.getMask()[lane];
          return from < 0
                     ? createZero(b, type)
                     : getLane(b, op->getOperand(from / count), from % count);
        });
      })
      .Case([&](LLVM::LoadOp plain) -> Result {
        if (plain.getVolatile_())
          return failure();
        return load(plain.getAddr(), nullptr, {});
      })
      .Case([&](LLVM::StoreOp plain) -> Result {
        if (plain.getVolatile_())
          return failure();
        return store(plain.getValue(), plain.getAddr(), nullptr);
      })
      .Case<LLVM::MaskedLoadOp, LLVM::masked_gather>([&](auto masked) {
        return load(op->getOperand(0), masked.getMask(),
                    op->getOperands().drop_front(2));
      })
      .Case<LLVM::MaskedStoreOp, LLVM::masked_scatter>([&](auto masked) {
        return store(masked.getValue(), op->getOperand(1), masked.getMask());
      })
      .Default([](Operation *) { return failure(); });
}

/// Whether `op` has a vector, and each of them can be split.
static bool isOnShortVectors(Operation *op) {
  SmallVector<Type> types(op->getOperandTypes());
  llvm::append_range(types, op->getResultTypes());
  llvm::erase_if(types, [](Type type) { return !isa<VectorType>(type); });
  return !types.empty() && llvm::all_of(types, countLanes);
}

static void splitArguments(Block &block) {
  if (block.isEntryBlock() ||
      !llvm::all_of(block.getUsers(),
                    llvm::IsaPred<LLVM::BrOp, LLVM::CondBrOp, LLVM::SwitchOp>))
    return;
  for (unsigned number : llvm::reverse(llvm::seq(block.getNumArguments()))) {
    BlockArgument whole = block.getArgument(number);
    Type type = whole.getType();
    if (!countLanes(type))
      continue;
    ImplicitLocOpBuilder b(whole.getLoc(), whole.getContext());
    for (BlockOperand &edge : block.getUses()) {
      auto branch = cast<BranchOpInterface>(edge.getOwner());
      SuccessorOperands passed =
          branch.getSuccessorOperands(edge.getOperandNumber());
      b.setInsertionPoint(branch);
      passed.append(mapLanes(type, [&](int64_t lane) {
        return getLane(b, passed[number], lane);
      }));
      passed.erase(number);
    }
    Lanes lanes = mapLanes(type, [&](int64_t) {
      return block.addArgument(getElementTypeOrSelf(type), b.getLoc());
    });
    b.setInsertionPointToStart(&block);
    whole.replaceAllUsesWith(vector::FromElementsOp::create(b, type, lanes));
    block.eraseArgument(number);
  }
}

/// Hands each lane straight from where it is made to where it is used.
static void forwardLanes(vector::FromElementsOp whole) {
  for (Operation *user : llvm::make_early_inc_range(whole->getUsers())) {
    auto extract = dyn_cast<vector::ExtractOp>(user);
    if (!extract || !countLanes(whole.getType()) ||
        extract.getNumIndices() != 1 || extract.getStaticPosition()[0] < 0)
      continue;
    extract.replaceAllUsesWith(
        whole.getElements()[extract.getStaticPosition()[0]]);
    extract.erase();
  }
  if (whole->use_empty())
    whole.erase();
}

void tad::scalarizeLLVMVectors(FunctionOpInterface function,
                               function_ref<bool(Operation *)> isElementwise) {
  SmallVector<Operation *> ops;
  function.walk([&](Operation *op) {
    if (isa_and_present<LLVM::LLVMDialect>(op->getDialect()) &&
        isOnShortVectors(op))
      ops.push_back(op);
  });
  if (ops.empty())
    return;
  for (Operation *op : ops) {
    ImplicitLocOpBuilder b(op->getLoc(), op);
    FailureOr<Lanes> results = split(b, op, isElementwise(op));
    if (failed(results))
      continue;
    if (op->getNumResults() && isa<VectorType>(op->getResult(0).getType()))
      op->replaceAllUsesWith(vector::FromElementsOp::create(
          b, op->getResult(0).getType(), *results));
    else
      op->replaceAllUsesWith(*results);
    op->erase();
  }
  llvm::for_each(function.getFunctionBody(), splitArguments);
  SmallVector<vector::FromElementsOp> wholes;
  function.walk([&](vector::FromElementsOp op) { wholes.push_back(op); });
  llvm::for_each(wholes, forwardLanes);
}
