// What differs between the releases of MLIR that TensorAD builds with. No other
// file tests MLIR's version.

#ifndef TENSORAD_LIB_DIALECT_IR_COMPATIBILITY_H
#define TENSORAD_LIB_DIALECT_IR_COMPATIBILITY_H

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "llvm/Config/llvm-config.h"

/// Whether this MLIR has the bug fixes of `release`. A workaround is compiled
/// only where its bug exists:
///
///   #if !TENSORAD_FIXED_IN(23)
///
/// Its reproducer then says `Fixed in: 23`; see docs/upstream.md.
#define TENSORAD_FIXED_IN(release) (LLVM_VERSION_MAJOR >= (release))

namespace mlir::tad::compat {

/// Dense elements that are not strings.
#if LLVM_VERSION_MAJOR >= 23
using DenseTypedElementsAttr = mlir::DenseTypedElementsAttr;
#else
using DenseTypedElementsAttr = DenseIntOrFPElementsAttr;
#endif

/// What dense elements of a complex type are read as.
#if LLVM_VERSION_MAJOR >= 23
using ComplexAPFloat = Complex<APFloat>;
#else
using ComplexAPFloat = std::complex<APFloat>;
#endif

/// Whether `DenseElementsAttr::getFromRawBuffer` takes `data` for `type`.
inline bool isValidRawBuffer(ShapedType type, ArrayRef<char> data) {
#if LLVM_VERSION_MAJOR >= 23
  return DenseElementsAttr::isValidRawBuffer(type, data);
#else
  bool isSplat = false;
  return DenseElementsAttr::isValidRawBuffer(type, data, isSplat);
#endif
}

/// The names of the features that an `llvm::TargetMachine` compiles for. This
/// is a template so that only its callers include that class.
SmallVector<StringRef> getEnabledFeatures(const auto &machine) {
  SmallVector<StringRef> names;
#if LLVM_VERSION_MAJOR >= 23
  for (auto *feature :
       machine.getMCSubtargetInfo().getEnabledProcessorFeatures())
    names.push_back(feature->key());
#else
  for (auto &feature :
       machine.getMCSubtargetInfo()->getEnabledProcessorFeatures())
    names.push_back(feature.Key);
#endif
  return names;
}

/// Whether `key` marks a free slot of a `DenseMap`. Until LLVM 23 the map's
/// `isEqual` is given such keys.
template <typename Key>
bool isMapMarker(Key key) {
#if LLVM_VERSION_MAJOR >= 23
  return false;
#else
  return key == llvm::DenseMapInfo<Key>::getEmptyKey() ||
         key == llvm::DenseMapInfo<Key>::getTombstoneKey();
#endif
}

/// The successor that leaves `op` and gives it all its results. MLIR 23 asks
/// the op for those values, by its method `getSuccessorInputs`.
inline RegionSuccessor getExitSuccessor(Operation *op) {
#if LLVM_VERSION_MAJOR >= 23
  return RegionSuccessor(op);
#else
  return RegionSuccessor(op, op->getResults());
#endif
}

/// The block arguments and results to which `op` and its terminators forward
/// each operand, however often a loop runs. Use it in place of
/// `getSuccessorOperandInputMapping`: in MLIR 23 that leaves out the edges that
/// an `scf.for` of no trip or of one never takes, and a rule that rebuilds the
/// loop must still keep their types alike.
inline RegionBranchSuccessorMapping
getForwardedOperands(RegionBranchOpInterface op) {
  RegionBranchSuccessorMapping mapping;
#if LLVM_VERSION_MAJOR >= 23
  if (auto loop = dyn_cast<scf::ForOp>(*op)) {
    for (auto [init, yielded, argument, result] : llvm::zip_equal(
             loop.getInitArgsMutable(), *loop.getYieldedValuesMutable(),
             loop.getRegionIterArgs(), loop.getResults())) {
      mapping[&init] = {argument, result};
      mapping[&yielded] = {argument, result};
    }
    return mapping;
  }
#endif
  op.getSuccessorOperandInputMapping(mapping);
  return mapping;
}

/// The name of the pattern that replaces an `scf` op by the one region that it
/// is known to run. MLIR 22 has a pattern for each op, here `nameIn22`.
constexpr StringRef getInliningPattern(StringRef nameIn22) {
  return LLVM_VERSION_MAJOR >= 23 ? "InlineRegionBranchOp" : nameIn22;
}

/// Lowers `vector.multi_reduction` all the way.
inline void
populateMultiReductionPatterns(RewritePatternSet &patterns,
                               vector::VectorMultiReductionLowering options) {
#if LLVM_VERSION_MAJOR >= 23
  vector::populateVectorMultiReductionReorderPatterns(patterns, options);
  vector::populateVectorMultiReductionFlatteningPatterns(patterns, options);
  vector::populateVectorMultiReductionUnrollingPatterns(patterns, options);
#else
  vector::populateVectorMultiReductionLoweringPatterns(patterns, options);
#endif
}

} // namespace mlir::tad::compat

#endif // TENSORAD_LIB_DIALECT_IR_COMPATIBILITY_H
