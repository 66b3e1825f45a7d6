#include "Target.h"
#include "Dialect/Analysis/BitWidth.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/SubtargetFeature.h"

#include <mutex>

namespace mlir::tad::cpu {

static std::string getHostFeatures() {
  llvm::SubtargetFeatures features;
  for (const auto &feature : llvm::sys::getHostCPUFeatures())
    features.AddFeature(feature.first(), feature.second);
  return features.getString();
}

static Target::Isa getX86Isa(const llvm::MCSubtargetInfo &info) {
  if (info.checkFeatures("+avx512f,+avx512vl"))
    return Target::Isa::Avx512;
  if (info.checkFeatures("+avx2,+fma"))
    return Target::Isa::Avx2;
  return info.checkFeatures("+avx") ? Target::Isa::Avx : Target::Isa::Sse2;
}

FailureOr<Target> Target::lookup(StringRef tripleName, StringRef cpu,
                                 Location loc) {
  llvm::Triple host(llvm::sys::getProcessTriple());
  llvm::Triple triple = tripleName.empty()
                            ? host
                            : llvm::Triple(llvm::Triple::normalize(tripleName));
  if (triple.getArch() == llvm::Triple::UnknownArch)
    return emitError(loc) << "'" << tripleName
                          << "' is not a triple of any known architecture";
  if (triple.isAArch64())
    return Target{Isa::Neon};
  if (triple.getArch() != llvm::Triple::x86_64)
    return Target{Isa::Other};

  static std::once_flag registered;
  std::call_once(registered, [] {
    llvm::InitializeAllTargetInfos();
    llvm::InitializeAllTargetMCs();
  });
  std::string error;
  const llvm::Target *target =
      llvm::TargetRegistry::lookupTarget(triple, error);
  if (!target)
    return emitError(loc) << error;

  bool isHost =
      (cpu.empty() || cpu == "native") && triple.getArch() == host.getArch();
  std::unique_ptr<llvm::MCSubtargetInfo> info(target->createMCSubtargetInfo(
      triple, "", isHost ? getHostFeatures() : ""));
  if (!isHost && !cpu.empty()) {
    if (!info->isCPUStringValid(cpu))
      return emitError(loc)
             << "'" << cpu << "' is not a processor of " << triple.str();
    info->setDefaultFeatures(cpu, cpu, "");
  }
  return Target{getX86Isa(*info)};
}

int64_t Target::getVectorBytes() const {
  if (isa == Isa::Avx512)
    return 64;
  return isa == Isa::Avx || isa == Isa::Avx2 ? 32 : 16;
}

int64_t Target::getNumRegisters() const {
  return isa == Isa::Avx512 || isa == Isa::Neon ? 32 : 16;
}

int64_t Target::getLanes(Type element) const {
  // Narrower types are widened to 32 bits for most arithmetic. The kernels need
  // a power of two, even for the ten bytes of an `f80`.
  auto bytes = static_cast<int64_t>(llvm::PowerOf2Ceil(getByteSize(element)));
  return getVectorBytes() / std::max<int64_t>(bytes, 4);
}

int64_t getByteSize(Type type) {
  if (auto complex = dyn_cast<ComplexType>(type))
    return 2 * getByteSize(complex.getElementType());
  return llvm::PowerOf2Ceil(llvm::divideCeil(getStorageBitWidth(type), 8));
}

} // namespace mlir::tad::cpu
