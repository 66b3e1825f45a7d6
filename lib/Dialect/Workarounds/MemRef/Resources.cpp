// The lowering of a global crashes on a `dense_resource` of one element, and
// the translation to LLVM IR refuses one whose elements are not signless
// integers or floats of whole bytes. Those become ordinary constants:
//
//   dense_resource<one> : tensor<f64>  ->  dense<2.5> : tensor<f64>
//
// Reproducer: MemRef/resources.mlir

#include "Dialect/Analysis/BitWidth.h"
#include "Dialect/Workarounds/MemRef.h"

#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;
using namespace mlir::tad;

/// The bits of one number, which is half of a complex one.
static unsigned getNumberWidth(Type element) {
  if (auto complex = dyn_cast<ComplexType>(element))
    element = complex.getElementType();
  return getStorageBitWidth(element);
}

static LogicalResult inlineResource(Operation *op, StringAttr name,
                                    DenseResourceElementsAttr resource) {
  ShapedType type = resource.getType();
  Type element = type.getElementType();
  if (!element.isIntOrIndexOrFloat() && !isa<ComplexType>(element))
    return success();
  unsigned width = getNumberWidth(element);
  uint64_t size = type.getNumElements() * llvm::divideCeil(width, 8) *
                  (isa<ComplexType>(element) ? 2 : 1);
  ArrayRef<char> data = resource.getData();
  if (data.size() != size)
    return emitError(op->getLoc(), "the resource '")
           << resource.getRawHandle().getKey() << "' has " << data.size()
           << " bytes, and a " << type << " needs " << size
           << (data.empty() ? "; was it elided when the file was written?"
                            : "");
  if (width == 1)
    op->setAttr(name, DenseElementsAttr::get(
                          type, llvm::map_to_vector(data, [](char byte) {
                            return byte != 0;
                          })));
  else if (type.getNumElements() <= 1 || width % 8 != 0 ||
           !element.isSignlessIntOrFloat())
    op->setAttr(name, DenseElementsAttr::getFromRawBuffer(type, data));
  return success();
}

static LogicalResult inlineResourcesOf(Operation *op) {
  for (NamedAttribute attribute : op->getAttrDictionary())
    if (auto resource =
            dyn_cast<DenseResourceElementsAttr>(attribute.getValue());
        resource && failed(inlineResource(op, attribute.getName(), resource)))
      return failure();
  return success();
}

LogicalResult workarounds::inlineUnsupportedResources(ModuleOp module) {
  WalkResult walked = module.getBody()->walk(
      [](Operation *op) { return WalkResult(inlineResourcesOf(op)); });
  return failure(walked.wasInterrupted());
}
