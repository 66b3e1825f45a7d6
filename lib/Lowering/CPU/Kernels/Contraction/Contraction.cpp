// Emits the loops around the microkernel, as `Blocking` has chosen them:
//
//   for each iteration of the other loops that index rhs (a batch, or outer K)
//     for each block of K
//       for each block of M, if lhs is packed: pack it
//         for each panel of N: pack it, if rhs is packed
//           for each iteration of the other loops that do not index rhs
//             call the microkernel, which loops over the tiles of M

#include "Contraction.h"

#include "Blocking.h"
#include "Lowering/CPU/Bodies.h"
#include "Microkernel.h"

#include <cassert>

namespace mlir::tad::cpu {
namespace {

class ContractionEmitter {
public:
  ContractionEmitter(Emitter &b, KernelGenerator &kernels, const LoopNest &nest,
                     const Blocking &blocking)
      : b(b), kernels(kernels), nest(nest), blocking(blocking),
        dims(blocking.dims), lhs(*dims.lhs), rhs(*dims.rhs), out(*dims.out) {}

  void emit();

private:
  void allocateBuffers();
  void emitBlock(ArrayRef<Index> position, const Index &depth,
                 Value accumulates);
  void emitPanels(const Matmul &block);
  void emitPanel(Matmul panel, bool isRemainder);
  void packLhs(Matmul &block);
  void packRhs(Matmul &panel);
  void multiplyInBuffer(const Matmul &panel, bool isRemainder);
  void multiply(const Matmul &panel, bool isRemainder);

  Emitter &b;
  KernelGenerator &kernels;
  const LoopNest &nest;
  const Blocking &blocking;
  const ContractionDims &dims;
  const Access &lhs, &rhs, &out;
  /// Null for an operand that is used where it is.
  Value lhsBuffer, rhsBuffer, outBuffer;
};

} // namespace

void ContractionEmitter::allocateBuffers() {
  int64_t elementBytes = getByteSize(out.type);
  if (const auto &rows = blocking.bufferedRows)
    outBuffer =
        b.allocateOnStack(*rows * blocking.getPanelWidth() * elementBytes);
  if (const auto &packed = blocking.packedLhs)
    lhsBuffer = b.allocateOnStack(packed->rows * packed->depth * elementBytes);
  if (const auto &packed = blocking.packedRhs)
    rhsBuffer = packed->isOnStack
                    ? b.allocateOnStack(packed->bytes.getConstantTerm())
                    : b.allocate(packed->bytes);
}

void ContractionEmitter::emit() {
  allocateBuffers();
  const Index &depth = nest.loops[dims.k.front()].size;
  int64_t block = blocking.blockDepth;
  b.loops(blocking.getOuterSizes(), [&](ArrayRef<Index> outer) {
    // Even if K is empty, one block runs to write the initial value.
    b.loop(0, b.max(depth, 1), block, [&](const Index &first) {
      Indices position(outer);
      position[dims.k.front()] = first;
      std::optional<int64_t> size = depth.getConstant();
      Index count =
          size && *size % block == 0 ? block : b.min(depth - first, block);
      // If `out` is uniform on entry, the first block starts from that scalar,
      // so that `out` need not be filled first.
      Index progress = first;
      for (unsigned loop : blocking.outerK)
        progress += outer[loop];
      Value accumulates = out.splat
                              ? b.compare(arith::CmpIPredicate::ne, progress, 0)
                              : b.constant(b.getBoolAttr(true));
      emitBlock(position, count, accumulates);
    });
  });
  if (blocking.packedRhs && !blocking.packedRhs->isOnStack)
    b.free(rhsBuffer);
}

/// Multiplies all of M and N, for `depth` iterations of the outermost K loop.
void ContractionEmitter::emitBlock(ArrayRef<Index> position, const Index &depth,
                                   Value accumulates) {
  Matmul block{.lhs = lhs.at(position, lhs.strides[dims.m.back()]),
               .rhs = rhs.at(position, rhs.strides[dims.n]),
               .out = out.at(position, out.strides[dims.n]),
               .rows = nest.getTripCount(dims.m),
               .columns = nest.loops[dims.n].size,
               .outRowStride = out.strides[dims.m.front()],
               .reductions = {},
               .accumulates = accumulates,
               .initial =
                   out.splat ? out.splat : b.constant(b.getZeroAttr(out.type))};
  for (unsigned loop : dims.k)
    block.reductions.push_back(
        {nest.loops[loop].size, lhs.strides[loop], rhs.strides[loop]});
  block.reductions.front().size = depth;
  for (unsigned loop : llvm::drop_end(dims.m)) {
    assert(nest.loops[loop].size.isConstant() &&
           "only the outermost M loop may be dynamic");
    block.collapsed.push_back(
        {nest.loops[loop].size.getConstantTerm(), lhs.strides[loop]});
  }
  if (!blocking.packedLhs) {
    emitPanels(block);
    return;
  }
  int64_t rows = blocking.packedLhs->rows;
  b.loop(0, block.rows, rows, [&](const Index &first) {
    Matmul part = block.sliceRows(first, b.min(block.rows - first, rows));
    packLhs(part);
    emitPanels(part);
  });
}

/// Loops over the whole panels of `block`, and peels the remaining columns.
void ContractionEmitter::emitPanels(const Matmul &block) {
  int64_t width = blocking.getPanelWidth();
  Index whole = b.divide(block.columns, width) * width;
  b.loop(0, whole, width, [&](const Index &first) {
    emitPanel(block.sliceColumns(first, width), /*isRemainder=*/false);
  });
  b.when(b.compare(arith::CmpIPredicate::slt, whole, block.columns), [&] {
    emitPanel(block.sliceColumns(whole, block.columns - whole),
              /*isRemainder=*/true);
  });
}

void ContractionEmitter::emitPanel(Matmul panel, bool isRemainder) {
  if (rhsBuffer)
    packRhs(panel);
  b.loops(blocking.getInnerSizes(), [&](ArrayRef<Index> inner) {
    Matmul part = panel;
    part.lhs.offset += dot(inner, lhs.strides);
    part.out.offset += dot(inner, out.strides);
    if (outBuffer)
      multiplyInBuffer(part, isRemainder);
    else
      multiply(part, isRemainder);
  });
}

/// Copies the column-major `lhs` of `block`, and points `block` at the copy:
///
///   buffer[tile][k][row] = lhs[tile * tileRows + row, k]
void ContractionEmitter::packLhs(Matmul &block) {
  assert(block.reductions.size() == 1 && block.lhs.stride == 1 &&
         "only a column-major matrix is packed");
  ReductionLoop &reduction = block.reductions.front();
  int64_t depth = blocking.packedLhs->depth;
  int64_t tileRows = blocking.getTileRows();
  auto width = static_cast<int64_t>(llvm::PowerOf2Ceil(tileRows));
  // A cache line of `lhs` holds rows of several tiles. Taking a few columns at
  // a time keeps it in the cache until the last of them.
  constexpr int64_t columns = 16;
  b.loop(0, reduction.size, columns, [&](const Index &first) {
    Index end = b.min(first + columns, reduction.size);
    b.loop(0, block.rows, tileRows, [&](const Index &top) {
      Lanes present = b.firstLanes(block.rows - top, width);
      b.loop(first, end, 1, [&](const Index &k) {
        Address from{lhs.type, lhs.pointer,
                     block.lhs.offset + (k * reduction.lhsStride) + top};
        b.store(b.load(from, present),
                {lhs.type, lhsBuffer, (top * depth) + (k * tileRows)}, {width});
      });
    });
  });
  block.lhs = {lhs.type, lhsBuffer, 0, depth};
  reduction.lhsStride = tileRows;
}

/// Copies the `rhs` of `panel` to `buffer[k...][column]`, and points `panel` at
/// the copy. That is an ordinary copy kernel, so it may become a transpose.
void ContractionEmitter::packRhs(Matmul &panel) {
  Indices sizes;
  Access from{rhs.type, rhs.pointer, panel.rhs.offset};
  for (const ReductionLoop &loop : panel.reductions) {
    sizes.push_back(loop.size);
    from.strides.push_back(loop.rhsStride);
  }
  sizes.push_back(blocking.getPanelWidth());
  Access to{rhs.type, rhsBuffer, 0, getRowMajorStrides(sizes)};
  for (auto [loop, stride] : llvm::zip(panel.reductions, to.strides))
    loop.rhsStride = stride;
  sizes.back() = panel.columns;
  from.strides.push_back(panel.rhs.stride);
  kernels.emitSerialCall(b, kernels.getCopy(sizes, from, to));
  panel.rhs = {rhs.type, rhsBuffer};
}

/// Computes a column-major result in the row-major buffer, with a transposing
/// copy on the way out and, if it accumulates, on the way in.
void ContractionEmitter::multiplyInBuffer(const Matmul &panel,
                                          bool isRemainder) {
  assert(panel.outRowStride == 1 && "the result is not column-major");
  int64_t width = blocking.getPanelWidth();
  int64_t rows = *blocking.bufferedRows;
  b.loop(0, panel.rows, rows, [&](const Index &first) {
    Matmul part = panel.sliceRows(first, b.min(panel.rows - first, rows));
    Indices sizes{part.rows, part.columns};
    Access result{out.type, out.pointer, part.out.offset, {1, part.out.stride}};
    Access buffer{out.type, outBuffer, 0, {width, 1}};
    b.when(part.accumulates, [&] {
      kernels.emitSerialCall(b, kernels.getCopy(sizes, result, buffer));
    });
    part.out = {out.type, outBuffer};
    part.outRowStride = width;
    multiply(part, isRemainder);
    kernels.emitSerialCall(b, kernels.getCopy(sizes, buffer, result));
  });
}

/// Calls the microkernel. The remainder of N gets the narrowest tile that
/// covers it; if N is dynamic, that is chosen at run time.
void ContractionEmitter::multiply(const Matmul &panel, bool isRemainder) {
  if (!isRemainder) {
    callMicrokernel(b, kernels,
                    blocking.getTile(blocking.panelVectors, /*isMasked=*/false),
                    panel);
    return;
  }
  Index needed = b.divide(panel.columns + (blocking.lanes - 1), blocking.lanes);
  std::optional<int64_t> columns = panel.columns.getConstant();
  bool isMasked = !columns || *columns % blocking.lanes != 0;
  for (int64_t vectors = 1; vectors <= blocking.panelVectors; ++vectors)
    b.when(b.compare(arith::CmpIPredicate::eq, needed, vectors), [&] {
      callMicrokernel(b, kernels, blocking.getTile(vectors, isMasked), panel);
    });
}

LogicalResult emitContraction(Emitter &b, KernelGenerator &kernels,
                              const LoopNest &nest) {
  const Target &target = kernels.getTarget();
  std::optional<ContractionDims> dims = inferContractionDims(nest, target);
  KernelExplainer explain(target, b.getLoc(), nest);
  if (!dims) {
    if (explain && matchMultiplyAdd(*nest.body))
      explain("gets no register tile: that takes f32 or f64, a reduction, and "
              "for each factor a loop that only it has");
    return failure();
  }
  Blocking blocking(nest, std::move(*dims), target);
  if (explain)
    blocking.explainDecisions(explain);
  ContractionEmitter(b, kernels, nest, blocking).emit();
  return success();
}

} // namespace mlir::tad::cpu
