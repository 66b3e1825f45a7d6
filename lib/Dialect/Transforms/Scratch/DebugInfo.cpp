#include "DebugInfo.h"

#include "mlir/Dialect/LLVMIR/LLVMAttrs.h"
#include "mlir/IR/AttrTypeSubElements.h"

using namespace mlir;
using LLVM::DISubprogramAttr;

static DISubprogramAttr getSubprogram(Operation *function) {
  auto loc =
      function->getLoc()->findInstanceOf<FusedLocWith<DISubprogramAttr>>();
  return loc && loc.getMetadata().getId() ? loc.getMetadata() : nullptr;
}

bool tad::hasSubprogram(Operation *op) {
  return isa<FunctionOpInterface>(op) && getSubprogram(op);
}

/// The subprogram round `scope`.
static Attribute getOutermost(Attribute scope) {
  if (auto block = dyn_cast<LLVM::DILexicalBlockAttr>(scope))
    return getOutermost(block.getScope());
  if (auto block = dyn_cast<LLVM::DILexicalBlockFileAttr>(scope))
    return getOutermost(block.getScope());
  return scope;
}

/// Whether `loc` lies in a subprogram other than `own`, with no call from it.
static bool liesOutside(Location loc, DISubprogramAttr own) {
  if (auto site = dyn_cast<CallSiteLoc>(loc))
    return liesOutside(site.getCaller(), own);
  if (auto named = dyn_cast<NameLoc>(loc))
    return liesOutside(named.getChildLoc(), own);
  auto fused = dyn_cast<FusedLoc>(loc);
  if (!fused)
    return false;
  auto scope = dyn_cast_if_present<LLVM::DILocalScopeAttr>(fused.getMetadata());
  return (scope && getOutermost(scope) != own) ||
         llvm::any_of(fused.getLocations(),
                      [&](Location part) { return liesOutside(part, own); });
}

void tad::markInlinedOps(FunctionOpInterface function) {
  DISubprogramAttr own = getSubprogram(function);
  if (!own)
    return;
  function.getFunctionBody().walk([&](Operation *op) {
    if (liesOutside(op->getLoc(), own))
      op->setLoc(CallSiteLoc::get(op->getLoc(), function.getLoc()));
  });
}

void tad::copySubprogram(FunctionOpInterface function) {
  DISubprogramAttr old = getSubprogram(function);
  if (!old)
    return;
  // The parameters of a subprogram differ between releases of MLIR.
  SmallVector<Attribute> parts;
  old.walkImmediateSubElements(
      [&](Attribute part) {
        if (part == old.getId())
          part = DistinctAttr::create(UnitAttr::get(part.getContext()));
        else if (part == old.getName() || part == old.getLinkageName())
          part = SymbolTable::getSymbolName(function);
        parts.push_back(part);
      },
      [](Type) {});
  Attribute own = old.replaceImmediateSubElements(parts, {});

  AttrTypeReplacer replacer;
  replacer.addReplacement([&](DISubprogramAttr subprogram) {
    return std::pair(subprogram == old ? own : subprogram, WalkResult::skip());
  });
  replacer.recursivelyReplaceElementsIn(function, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/true);
}
