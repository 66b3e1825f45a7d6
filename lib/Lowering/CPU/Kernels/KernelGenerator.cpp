#include "KernelGenerator.h"

#include "Lowering/CPU/Bodies.h"
#include "tensorad/Dialect/Calls.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

namespace mlir::tad::cpu {

namespace {
/// Describes a nest, with its SSA values numbered in order of appearance, so
/// that nests which differ only in those have one description.
class Describer {
public:
  KernelKey describe(const LoopNest &nest) && {
    for (const Loop &loop : nest.loops) {
      add(loop.size);
      key.AddBoolean(loop.overlaps);
    }
    for (ArrayRef<Access> accesses :
         {ArrayRef(nest.inputs), ArrayRef(nest.outputs),
          ArrayRef(nest.linalgIndices)}) {
      key.AddInteger(accesses.size());
      for (const Access &access : accesses)
        add(access);
    }
    for (auto [captured, value] : nest.capturedScalars) {
      addNumber(captured);
      add(value);
    }
    for (const auto &[captured, table] : nest.capturedTensors) {
      addNumber(captured);
      add(table);
    }
    add(*nest.body);
    return std::move(key);
  }

private:
  void addNumber(Value value) {
    key.AddInteger(numbers.try_emplace(value, numbers.size()).first->second);
    key.AddPointer(value.getType().getAsOpaquePointer());
  }

  void add(Value value) {
    key.AddBoolean(value != nullptr);
    if (!value)
      return;
    auto constant = value.getDefiningOp<arith::ConstantOp>();
    key.AddBoolean(constant != nullptr);
    if (constant)
      key.AddPointer(constant.getValue().getAsOpaquePointer());
    else
      addNumber(value);
  }

  void add(const Index &index) {
    key.AddInteger(index.getConstantTerm());
    key.AddInteger(index.getTerms().size());
    for (const Index::Term &term : index.getTerms()) {
      key.AddInteger(term.factor);
      key.AddInteger(term.symbols.size());
      for (Value symbol : term.symbols)
        add(symbol);
    }
  }

  void add(const Access &access) {
    key.AddPointer(access.type.getAsOpaquePointer());
    add(access.pointer);
    add(access.splat);
    add(access.offset);
    for (const Index &stride : access.strides)
      add(stride);
  }

  void add(Block &block) {
    for (Value argument : block.getArguments())
      addNumber(argument);
    for (Operation &op : block) {
      key.AddPointer(op.getName().getAsOpaquePointer());
      key.AddPointer(op.getAttrDictionary().getAsOpaquePointer());
      // A failed check reports its place in the source.
      if (!isMemoryEffectFree(&op))
        key.AddPointer(op.getLoc().getAsOpaquePointer());
      for (Value operand : op.getOperands())
        addNumber(operand);
      for (Value result : op.getResults())
        addNumber(result);
      for (Region &region : op.getRegions())
        for (Block &nested : region)
          add(nested);
    }
  }

  KernelKey key;
  DenseMap<Value, unsigned> numbers;
};
} // namespace

/// Moves offsets into pointers, and reduces each dynamic offset of a counter
/// to one value, so that a kernel does not depend on where its operands are.
/// Accesses that start at one place, as an update in place does, share a
/// pointer.
static void applyOffsets(Emitter &b, LoopNest &nest) {
  SmallVector<std::pair<Address, Value>> starts;
  auto apply = [&](Access &access) {
    if (!access.pointer || access.offset == 0)
      return;
    auto *known = llvm::find_if(starts, [&](const auto &start) {
      return start.first.pointer == access.pointer &&
             start.first.type == access.type &&
             start.first.offset == access.offset;
    });
    Address address{access.type, access.pointer, access.offset};
    access.pointer =
        known != starts.end()
            ? known->second
            : starts.emplace_back(address, b.advance(address)).second;
    access.offset = 0;
  };
  llvm::for_each(nest.getAccesses(), apply);
  llvm::for_each(llvm::make_second_range(nest.capturedTensors), apply);
  for (Access &counter : nest.linalgIndices)
    if (!counter.offset.isConstant())
      counter.offset = Index::symbol(b.materialize(counter.offset));
}

static StringRef getKind(const LoopNest &nest) {
  if (isCopy(*nest.body))
    return nest.inputs[0].splat ? "fill" : "copy";
  if (matchMultiplyAdd(*nest.body))
    return "contract";
  bool isParallel =
      llvm::all_of(llvm::seq<unsigned>(nest.loops.size()),
                   [&](unsigned loop) { return nest.isParallel(loop); });
  return isParallel ? "map" : "reduce";
}

/// As in `reduce_8xNxf32`.
static std::string getKernelName(const LoopNest &nest) {
  std::string name;
  llvm::raw_string_ostream os(name);
  os << getKind(nest);
  StringRef separator = "_";
  for (const Loop &loop : nest.loops) {
    std::optional<int64_t> size = loop.size.getConstant();
    os << std::exchange(separator, "x") << (size ? std::to_string(*size) : "N");
  }
  if (!nest.outputs.empty())
    os << separator << nest.outputs[0].type;
  return name;
}

void KernelGenerator::emitCall(Emitter &b, LoopNest nest) {
  nest.simplify();
  if (target.threads == 1 || failed(emitTasks(b, *this, nest)))
    emitSerialCall(b, std::move(nest));
}

void KernelGenerator::emitSerialCall(Emitter &b, LoopNest nest) {
  nest.simplify();
  if (llvm::is_contained(nest.getSizes(), Index(0))) {
    for (const Access &output : nest.outputs) {
      LoopNest fill = getFill(nest, output);
      if (output.splat && !llvm::is_contained(fill.getSizes(), Index(0)))
        emitSerialCall(b, std::move(fill));
    }
    return;
  }
  if (nest.loops.empty()) {
    emitLoops(b, *this, std::move(nest));
    return;
  }

  applyOffsets(b, nest);
  SetVector<Value> arguments;
  nest.replaceValues([&](Value value) {
    if (!value.getDefiningOp<arith::ConstantOp>())
      arguments.insert(value);
    return value;
  });
  auto emit = [&](Emitter &b, ValueRange parameters) {
    IRMapping inside;
    inside.map(arguments, parameters);
    nest.replaceValues([&](Value value) {
      if (!inside.contains(value))
        b.clone(*value.getDefiningOp(), inside);
      return inside.lookup(value);
    });
    if (failed(emitContraction(b, *this, nest)) &&
        failed(emitTranspose(b, *this, nest)))
      emitLoops(b, *this, nest);
  };
  call(b, getKernelName(nest), Describer().describe(nest),
       arguments.getArrayRef(), emit);
}

void KernelGenerator::call(Emitter &b, StringRef name, const KernelKey &key,
                           ValueRange arguments,
                           function_ref<void(Emitter &, ValueRange)> emit) {
  StringAttr &symbol = functions[key];
  if (!symbol) {
    auto function = func::FuncOp::create(
        b.getLoc(), (kernelPrefix + name + "." + Twine(functions.size())).str(),
        b.getFunctionType(arguments.getTypes(), {}));
    function.setPrivate();
    for (auto [number, type] : llvm::enumerate(arguments.getTypes()))
      if (isa<LLVM::LLVMPointerType>(type))
        function.setArgAttr(number, LLVM::LLVMDialect::getNoAliasAttrName(),
                            b.getUnitAttr());
    symbol = symbols.insert(function);

    Emitter body(b.getLoc(), b.getContext());
    body.setInsertionPointToEnd(function.addEntryBlock());
    emit(body, function.getArguments());
    func::ReturnOp::create(body);
    if (target.isa != Target::Isa::Avx512)
      splitMaskedStores(function);
    function.walk([](LoopLikeOpInterface loop) { hoistIf(loop, isHarmless); });
  }
  func::CallOp::create(b, symbol, TypeRange(), arguments);
}

LoopNest KernelGenerator::getTransfer(std::optional<vector::CombiningKind> kind,
                                      ArrayRef<Index> sizes, Access from,
                                      Access to) {
  std::unique_ptr<Block> &body =
      transfers[{to.type, kind ? static_cast<int>(*kind) : -1}];
  if (!body) {
    body = std::make_unique<Block>();
    Location loc = UnknownLoc::get(to.type.getContext());
    Value value = body->addArgument(to.type, loc);
    Value old = body->addArgument(to.type, loc);
    OpBuilder b(loc.getContext());
    b.setInsertionPointToEnd(body.get());
    linalg::YieldOp::create(
        b, loc,
        kind ? vector::makeArithReduction(b, loc, *kind, old, value) : value);
  }
  LoopNest nest;
  nest.body = body.get();
  for (const Index &size : sizes)
    nest.loops.push_back({size});
  nest.inputs.push_back(std::move(from));
  nest.outputs.push_back(std::move(to));
  return nest;
}

LoopNest KernelGenerator::getCopy(ArrayRef<Index> sizes, Access from,
                                  Access to) {
  return getTransfer(std::nullopt, sizes, std::move(from), std::move(to));
}

LoopNest KernelGenerator::getReduction(vector::CombiningKind kind,
                                       ArrayRef<Index> sizes, Access from,
                                       Access to) {
  return getTransfer(kind, sizes, std::move(from), std::move(to));
}

LoopNest KernelGenerator::getFill(const LoopNest &nest, const Access &output) {
  Indices sizes = nest.getSizes(output);
  Access to = output;
  Access from{.type = to.type,
              .strides = Indices(sizes.size()),
              .splat = std::exchange(to.splat, nullptr)};
  return getCopy(sizes, std::move(from), std::move(to));
}

} // namespace mlir::tad::cpu
