#include "Emitter.h"

#include "Lowering/CPU/Target.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <cassert>
#include <numeric>

namespace mlir::tad::cpu {

Type getLaneType(Type element, int64_t width) {
  if (width == 1)
    return element;
  if (auto complex = dyn_cast<ComplexType>(element))
    return VectorType::get({2, width}, complex.getElementType());
  return VectorType::get(width, element);
}

int64_t getNumLanes(Value value) {
  auto type = dyn_cast<VectorType>(value.getType());
  return type ? type.getShape().back() : 1;
}

Value Emitter::materialize(const Index &index) {
  Value sum;
  auto add = [&](Value term) {
    sum = sum ? arith::AddIOp::create(*this, sum, term) : term;
  };
  for (const auto &[coefficient, symbols] : index.getTerms()) {
    Value product = symbols.front().value;
    for (Variable symbol : llvm::drop_begin(symbols))
      product = arith::MulIOp::create(*this, product, symbol.value);
    if (coefficient != 1)
      product = arith::MulIOp::create(*this, product,
                                      materialize(int64_t(coefficient)));
    add(product);
  }
  if (!sum || index.getConstantTerm() != 0)
    add(arith::ConstantIndexOp::create(*this, index.getConstantTerm()));
  return sum;
}

Index Emitter::min(const Index &lhs, const Index &rhs) {
  if (std::optional<int64_t> difference = (lhs - rhs).getConstant())
    return *difference < 0 ? lhs : rhs;
  Value left = materialize(lhs);
  return Index::symbol(arith::MinSIOp::create(*this, left, materialize(rhs)));
}

Index Emitter::max(const Index &lhs, const Index &rhs) {
  if (std::optional<int64_t> difference = (lhs - rhs).getConstant())
    return *difference < 0 ? rhs : lhs;
  Value left = materialize(lhs);
  return Index::symbol(arith::MaxSIOp::create(*this, left, materialize(rhs)));
}

Index Emitter::divide(const Index &index, int64_t divisor) {
  assert(divisor > 0 && "expected a positive divisor");
  if (std::optional<int64_t> constant = index.getConstant())
    return *constant / divisor;
  if (divisor == 1)
    return index;
  Value dividend = materialize(index);
  return Index::symbol(
      arith::DivUIOp::create(*this, dividend, materialize(divisor)));
}

Value Emitter::compare(arith::CmpIPredicate predicate, const Index &lhs,
                       const Index &rhs) {
  Value left = materialize(lhs);
  return createOrFold<arith::CmpIOp>(predicate, left, materialize(rhs));
}

Values Emitter::loop(const Index &from, const Index &to, int64_t step,
                     ValueRange carried,
                     function_ref<Values(Index, ValueRange)> body) {
  assert(step > 0 && "expected a positive step");
  std::optional<int64_t> length = (to - from).getConstant();
  if (length && *length <= step)
    return *length > 0 ? body(from, carried) : Values(carried);
  Value lower = materialize(from);
  Value upper = materialize(to);
  auto build = [&](OpBuilder &, Location, Value position, ValueRange values) {
    scf::YieldOp::create(*this, body(Index::symbol(position), values));
  };
  return scf::ForOp::create(*this, lower, upper, materialize(step), carried,
                            build)
      .getResults();
}

void Emitter::loop(const Index &from, const Index &to, int64_t step,
                   function_ref<void(Index)> body) {
  loop(from, to, step, {}, [&](Index position, ValueRange) {
    body(std::move(position));
    return Values();
  });
}

void Emitter::loops(ArrayRef<Index> sizes,
                    function_ref<void(ArrayRef<Index>)> body) {
  if (sizes.empty()) {
    body({});
    return;
  }
  loops(sizes.drop_back(), [&](ArrayRef<Index> outer) {
    loop(0, sizes.back(), 1, [&](Index inner) {
      Indices position(outer);
      position.push_back(std::move(inner));
      body(position);
    });
  });
}

Values Emitter::branch(Value condition, function_ref<Values()> thenBody,
                       function_ref<Values()> elseBody) {
  if (std::optional<int64_t> known = getConstantIntValue(condition))
    return *known != 0 ? thenBody() : elseBody();
  return scf::IfOp::create(
             *this, condition,
             [&](OpBuilder &, Location) {
               scf::YieldOp::create(*this, thenBody());
             },
             [&](OpBuilder &, Location) {
               scf::YieldOp::create(*this, elseBody());
             })
      .getResults();
}

void Emitter::when(Value condition, function_ref<void()> body) {
  if (std::optional<int64_t> known = getConstantIntValue(condition)) {
    if (*known != 0)
      body();
    return;
  }
  scf::IfOp::create(*this, condition, [&](OpBuilder &, Location) {
    body();
    scf::YieldOp::create(*this);
  });
}

Value Emitter::constant(TypedAttr value) {
  return arith::ConstantOp::create(*this, value);
}

Value Emitter::zero(Type scalar) {
  auto complex = dyn_cast<ComplexType>(scalar);
  if (!complex)
    return constant(getZeroAttr(scalar));
  Value part = zero(complex.getElementType());
  return joinParts(part, part);
}

Value Emitter::broadcast(Value value, int64_t width) {
  if (width == 1 || isa<VectorType>(value.getType()))
    return value;
  if (isa<ComplexType>(value.getType())) {
    Value real = broadcast(getPart(value, false), width);
    return joinParts(real, broadcast(getPart(value, true), width));
  }
  auto type = VectorType::get(width, value.getType());
  if (auto known = value.getDefiningOp<arith::ConstantOp>())
    return constant(DenseElementsAttr::get(type, Attribute(known.getValue())));
  return vector::BroadcastOp::create(*this, type, value);
}

Value Emitter::iota(Type type, int64_t width, int64_t step) {
  SmallVector<Attribute> values;
  for (int64_t lane = 0; lane < width; ++lane)
    values.push_back(getIntegerAttr(type, lane * step));
  return constant(DenseElementsAttr::get(VectorType::get(width, type), values));
}

Lanes Emitter::firstLanes(const Index &count, int64_t width) {
  if (std::optional<int64_t> known = count.getConstant()) {
    if (*known >= width)
      return {width};
    assert(*known >= 0 && "expected a count of lanes");
    SmallVector<bool> mask(width, false);
    std::fill_n(mask.begin(), *known, true);
    return {width, constant(cast<TypedAttr>(getBoolVectorAttr(mask)))};
  }
  Value limit = arith::IndexCastOp::create(*this, getI32Type(),
                                           materialize(min(count, width)));
  Value lanes = iota(getI32Type(), width);
  return {width, arith::CmpIOp::create(*this, arith::CmpIPredicate::slt, lanes,
                                       broadcast(limit, width))};
}

/// The type that an element has in memory. An `i1` takes a byte, whereas LLVM
/// would pack a vector of them into bits. The LLVM dialect has no `index` and
/// no `complex`.
static Type getStorageType(Type type) {
  if (auto complex = dyn_cast<ComplexType>(type))
    return LLVM::LLVMArrayType::get(complex.getElementType(), 2);
  if (type.isIndex() || type.isInteger(1))
    return IntegerType::get(type.getContext(), 8 * getByteSize(type));
  return type;
}

Type Emitter::getPointerType() { return LLVM::LLVMPointerType::get(context); }

Value Emitter::getPointers(Type type, Value pointer, Value offsets) {
  int64_t width = getNumLanes(offsets);
  if (getElementTypeOrSelf(offsets).isIndex())
    offsets = arith::IndexCastOp::create(
        *this, getLaneType(getI64Type(), width), offsets);
  return LLVM::GEPOp::create(*this, getLaneType(getPointerType(), width),
                             getStorageType(type), pointer, offsets);
}

Value Emitter::advance(const Address &address) {
  if (address.offset == 0)
    return address.pointer;
  return getPointers(address.type, address.pointer,
                     materialize(address.offset));
}

Value Emitter::getLaneOffsets(const Index &stride, int64_t width) {
  // An x86 gather takes twice as many lanes with 32-bit offsets. A stride of 24
  // bits leaves room for the number of any lane.
  if (std::optional<int64_t> known = stride.getConstant())
    return iota(llvm::isInt<24>(*known) ? getI32Type() : getI64Type(), width,
                *known);
  Value lanes = iota(getIndexType(), width);
  return arith::MulIOp::create(*this, lanes,
                               broadcast(materialize(stride), width));
}

Value Emitter::getMask(Lanes lanes) {
  return lanes.mask ? lanes.mask
                    : broadcast(constant(getBoolAttr(true)), lanes.width);
}

Value Emitter::fromStorage(Value value, Type type) {
  if (type.isIndex())
    return arith::IndexCastOp::create(
        *this, getLaneType(type, getNumLanes(value)), value);
  if (type.isInteger(1))
    return arith::CmpIOp::create(*this, arith::CmpIPredicate::ne, value,
                                 constant(getZeroAttr(value.getType())));
  return value;
}

/// `vector` with its lanes in reverse order. An absent mask stays absent.
static Value reverse(Emitter &b, Value vector) {
  if (!vector)
    return nullptr;
  auto order = llvm::to_vector(llvm::reverse(llvm::seq(getNumLanes(vector))));
  return vector::ShuffleOp::create(b, vector, vector, order);
}

/// The same elements as `address`, which runs backwards, in ascending order.
static Address getAscending(const Address &address, int64_t width) {
  return {address.type, address.pointer, address.offset - (width - 1)};
}

/// Whether a few loads and shuffles beat a gather, which reads lane by lane.
static bool isDense(const Address &address, Lanes lanes) {
  int64_t stride = address.stride.getConstant().value_or(0);
  return !lanes.mask && stride >= 2 && stride <= 8 &&
         2 * stride <= lanes.width && stride * getByteSize(address.type) <= 32;
}

/// Loads all that lies between the first lane and the last, and picks the lanes
/// out of it. The last load ends at the last lane, so it reads nothing beyond.
/// For 4 lanes with a stride of 2:
///
///   %low = load [0 : 4]     %high = load [3 : 7]
///   vector.shuffle %low, %high [0, 2, 5, 7]
static Value loadAndShuffle(Emitter &b, const Address &address, int64_t width) {
  int64_t stride = address.stride.getConstantTerm();
  auto loadFrom = [&](int64_t first) {
    return b.load({address.type, address.pointer, address.offset + first},
                  {width});
  };
  Value picked = loadFrom(0);
  SmallVector<int64_t> order = llvm::map_to_vector(
      llvm::seq(width), [&](int64_t lane) { return lane * stride % width; });
  for (int64_t part = 1; part < stride; ++part) {
    int64_t first = std::min(part * width, (width - 1) * (stride - 1));
    for (int64_t lane = 0; lane < width; ++lane)
      if (lane * stride / width == part)
        order[lane] = width + (lane * stride) - first;
    picked = vector::ShuffleOp::create(b, picked, loadFrom(first), order);
    std::iota(order.begin(), order.end(), 0);
  }
  return picked;
}

Value Emitter::load(const Address &address, Lanes lanes) {
  if (isa<ComplexType>(address.type))
    return loadComplex(address, lanes);
  if (lanes.width > 1 && address.stride == -1)
    return reverse(*this, load(getAscending(address, lanes.width),
                               {lanes.width, reverse(*this, lanes.mask)}));
  if (isDense(address, lanes))
    return loadAndShuffle(*this, address, lanes.width);
  Value pointer = advance(address);
  if (lanes.width > 1 && address.stride != 1)
    return gather(address.type, pointer,
                  getLaneOffsets(address.stride, lanes.width), lanes);

  Type type = getLaneType(getStorageType(address.type), lanes.width);
  unsigned alignment = getByteSize(address.type);
  if (!lanes.mask)
    return fromStorage(LLVM::LoadOp::create(*this, type, pointer, alignment),
                       address.type);
  return fromStorage(
      LLVM::MaskedLoadOp::create(*this, type, pointer, lanes.mask,
                                 constant(getZeroAttr(type)), alignment),
      address.type);
}

Value Emitter::gather(Type type, Value pointer, Value offsets, Lanes lanes) {
  if (isa<ComplexType>(type))
    return gatherComplex(type, pointer, offsets, lanes);
  Type stored = getLaneType(getStorageType(type), lanes.width);
  Value pointers = getPointers(type, pointer, offsets);
  Value mask = getMask(lanes);
  return fromStorage(LLVM::masked_gather::create(*this, stored, pointers, mask,
                                                 constant(getZeroAttr(stored)),
                                                 getByteSize(type)),
                     type);
}

void Emitter::store(Value value, const Address &address, Lanes lanes) {
  value = broadcast(value, lanes.width);
  if (isa<ComplexType>(address.type))
    return storeComplex(value, address, lanes);
  if (lanes.width > 1 && address.stride == -1) {
    value = reverse(*this, value);
    store(value, getAscending(address, lanes.width),
          {lanes.width, reverse(*this, lanes.mask)});
    return;
  }
  Type stored = getLaneType(getStorageType(address.type), lanes.width);
  if (address.type.isIndex())
    value = arith::IndexCastOp::create(*this, stored, value);
  else if (address.type.isInteger(1))
    value = arith::ExtUIOp::create(*this, stored, value);

  Value pointer = advance(address);
  unsigned alignment = getByteSize(address.type);
  if (lanes.width > 1 && address.stride != 1) {
    Value pointers = getPointers(address.type, pointer,
                                 getLaneOffsets(address.stride, lanes.width));
    LLVM::masked_scatter::create(*this, value, pointers, getMask(lanes),
                                 alignment);
  } else if (lanes.mask) {
    LLVM::MaskedStoreOp::create(*this, value, pointer, lanes.mask, alignment);
  } else {
    LLVM::StoreOp::create(*this, value, pointer, alignment);
  }
}

static constexpr StringLiteral allocateName = "aligned_alloc";
static constexpr StringLiteral freeName = "free";

Value Emitter::allocate(const Index &bytes) {
  // `aligned_alloc` requires a multiple of the alignment. For a size of zero it
  // may return null, which would look like a failure.
  Index blocks = max(divide(bytes + (bufferAlignment - 1), bufferAlignment), 1);
  Value alignment = constant(getI64IntegerAttr(bufferAlignment));
  Value size = createOrFold<arith::IndexCastOp>(
      getI64Type(), materialize(blocks * bufferAlignment));
  return LLVM::CallOp::create(*this, getPointerType(), allocateName,
                              ValueRange{alignment, size})
      .getResult();
}

Operation *Emitter::free(Value pointer) {
  return LLVM::CallOp::create(*this, TypeRange(), freeName, pointer);
}

Value Emitter::allocateOnStack(int64_t bytes) {
  return LLVM::AllocaOp::create(*this, getPointerType(), getI8Type(),
                                constant(getI64IntegerAttr(bytes)),
                                bufferAlignment);
}

void declareAllocator(ModuleOp module) {
  auto b = Emitter::atBlockBegin(module.getLoc(), module.getBody());
  auto declare = [&](StringRef name, Type result, ArrayRef<Type> arguments) {
    if (!module.lookupSymbol(name))
      LLVM::LLVMFuncOp::create(b, name,
                               LLVM::LLVMFunctionType::get(result, arguments));
  };
  Type pointer = LLVM::LLVMPointerType::get(b.getContext());
  declare(allocateName, pointer, {b.getI64Type(), b.getI64Type()});
  declare(freeName, LLVM::LLVMVoidType::get(b.getContext()), pointer);
}

} // namespace mlir::tad::cpu
