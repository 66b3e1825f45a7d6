#include "LoopNest.h"

#include "Lowering/CPU/Bodies.h"

namespace mlir::tad::cpu {

Indices LoopNest::getSizes() const {
  return llvm::map_to_vector<4>(loops,
                                [](const Loop &loop) { return loop.size; });
}

Indices LoopNest::getSizes(const Access &access) const {
  Indices sizes = getSizes();
  for (unsigned loop = 0; loop < sizes.size(); ++loop)
    if (!access.dependsOn(loop))
      sizes[loop] = 1;
  return sizes;
}

Index LoopNest::getTripCount(ArrayRef<unsigned> subset) const {
  Index count = 1;
  for (unsigned loop : subset)
    count = count * loops[loop].size;
  return count;
}

bool LoopNest::isEmpty() const {
  return llvm::any_of(loops, [](const Loop &loop) { return loop.size == 0; });
}

bool LoopNest::isWellFormed() const {
  return body && body->getNumArguments() == inputs.size() + outputs.size() &&
         body->getTerminator()->getNumOperands() == outputs.size() &&
         llvm::all_of(getAccesses(), [&](const Access &access) {
           return access.strides.size() == loops.size();
         });
}

bool LoopNest::isParallel(unsigned loop) const {
  return !loops[loop].overlaps &&
         llvm::all_of(outputs, [&](const Access &output) {
           return output.dependsOn(loop);
         });
}

bool LoopNest::hasOnlyParallelLoops() const {
  return llvm::all_of(llvm::seq<unsigned>(loops.size()),
                      [&](unsigned loop) { return isParallel(loop); });
}

bool LoopNest::isOrdered() const {
  bool overlaps = llvm::any_of(loops, std::mem_fn(&Loop::overlaps));
  for (auto [number, output] : llvm::enumerate(outputs)) {
    bool isUpdatedRepeatedly =
        overlaps || llvm::is_contained(output.strides, Index(0));
    if (isUpdatedRepeatedly &&
        !matchCombiner(getOutputArgument(number), number))
      return true;
  }
  return false;
}

template <typename Vector>
static void permute(Vector &items, ArrayRef<unsigned> order) {
  Vector permuted;
  for (unsigned position : order)
    permuted.push_back(items[position]);
  items = std::move(permuted);
}

void LoopNest::reorder(ArrayRef<unsigned> order) {
  permute(loops, order);
  for (Access &access : getAccesses())
    permute(access.strides, order);
}

static void dropUnitLoops(LoopNest &nest) {
  nest.reorder(llvm::filter_to_vector(
      llvm::seq<unsigned>(nest.loops.size()),
      [&](unsigned loop) { return nest.loops[loop].size != 1; }));
}

/// Puts the loop that moves least in memory, over all operands, innermost.
static void sortByStride(LoopNest &nest) {
  SmallVector<double> totalStrides(nest.loops.size());
  for (const Access &access : llvm::concat<Access>(nest.inputs, nest.outputs))
    for (auto [total, stride] : llvm::zip_equal(totalStrides, access.strides))
      total += stride.estimate();
  auto order = llvm::to_vector(llvm::seq<unsigned>(nest.loops.size()));
  llvm::sort(order, [&](unsigned lhs, unsigned rhs) {
    return std::pair(-totalStrides[lhs], lhs) <
           std::pair(-totalStrides[rhs], rhs);
  });
  nest.reorder(order);
}

/// Whether, in every access, a step of `outer` is a whole run of `inner`.
static bool canCollapse(const LoopNest &nest, unsigned outer, unsigned inner) {
  return !nest.loops[outer].overlaps && !nest.loops[inner].overlaps &&
         llvm::all_of(nest.getAccesses(), [&](const Access &access) {
           return access.strides[outer] ==
                  access.strides[inner] * nest.loops[inner].size;
         });
}

void LoopNest::simplify() {
  dropUnitLoops(*this);
  bool keepsOrder = isOrdered();
  if (!keepsOrder)
    sortByStride(*this);
  for (unsigned outer = 0; outer < loops.size(); ++outer) {
    for (unsigned inner = outer + 1; inner < loops.size(); ++inner) {
      if (canCollapse(*this, outer, inner)) {
        loops[inner].size = loops[inner].size * loops[outer].size;
        loops[outer].size = 1;
        break;
      }
      // In an ordered nest, only adjacent loops may be collapsed.
      if (keepsOrder)
        break;
    }
  }
  dropUnitLoops(*this);
}

void LoopNest::restrict(unsigned loop, const Index &first, const Index &count) {
  assert(loop < loops.size() && "no such loop");
  loops[loop].size = count;
  for (Access &access : getAccesses())
    access.offset += first * access.strides[loop];
}

void LoopNest::replaceValues(function_ref<Value(Value)> replacement) {
  auto replaceIndex = [&](Index &index) {
    index = index.substitute(
        [&](Value symbol) { return Index::symbol(replacement(symbol)); });
  };
  auto replaceAccess = [&](Access &access) {
    for (Value *value : {&access.pointer, &access.splat})
      if (*value)
        *value = replacement(*value);
    replaceIndex(access.offset);
    llvm::for_each(access.strides, replaceIndex);
  };
  llvm::for_each(getAccesses(), replaceAccess);
  llvm::for_each(llvm::make_second_range(capturedTensors), replaceAccess);
  for (Loop &loop : loops)
    replaceIndex(loop.size);
  for (Value &scalar : llvm::make_second_range(capturedScalars))
    scalar = replacement(scalar);
}

} // namespace mlir::tad::cpu
