#include "Target.h"
#include "Dialect/IR/Compatibility.h"
#include "tensorad/Execution/Errors.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/ExecutionEngine/Orc/JITTargetMachineBuilder.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/Host.h"

#include <mutex>

namespace mlir::tad {

/// Refuses a name that LLVM would ignore or abort on.
static llvm::Error checkCpuName(const llvm::Triple &triple, StringRef cpu) {
  std::string problem;
  const llvm::Target *target =
      llvm::TargetRegistry::lookupTarget(triple, problem);
  if (!target)
    return llvm::createStringError(problem);
  using Info = std::unique_ptr<llvm::MCSubtargetInfo>;
  if (Info(target->createMCSubtargetInfo(triple, "", ""))
          ->isCPUStringValid(cpu) &&
      (!triple.isX86() || Info(target->createMCSubtargetInfo(triple, cpu, ""))
                              ->checkFeatures("+64bit")))
    return llvm::Error::success();
  return makeError(
      "'{0}' is not an {1} processor that LLVM knows; this one is '{2}'", cpu,
      triple.getArchName(), llvm::sys::getHostCPUName());
}

void initializeTarget() {
  static std::once_flag once;
  std::call_once(once, [] {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
    llvm::InitializeNativeTargetAsmParser();
  });
}

llvm::Expected<std::unique_ptr<llvm::TargetMachine>>
createTargetMachine(const BackEndOptions &options) {
  initializeTarget();
  auto builder = llvm::orc::JITTargetMachineBuilder::detectHost();
  if (!builder)
    return builder.takeError();
  if (!options.targetsHost()) {
    if (llvm::Error error =
            checkCpuName(builder->getTargetTriple(), options.cpu))
      return error;
    builder->setCPU(options.cpu).setFeatures("");
  }
  // A recomputed value must be bit-identical, so LLVM may form no FMA.
  builder->getOptions().AllowFPOpFusion = llvm::FPOpFusion::Strict;
  return builder->setRelocationModel(llvm::Reloc::PIC_)
      .setCodeModel(llvm::CodeModel::Small)
      .setCodeGenOptLevel(llvm::CodeGenOptLevel::Default)
      .createTargetMachine();
}

llvm::Error checkRunsOnHost(const BackEndOptions &options) {
  if (options.targetsHost())
    return llvm::Error::success();
  auto machine = createTargetMachine(options);
  if (!machine)
    return machine.takeError();
  // LLVM emits these families on its own. It uses other features only for
  // intrinsics that a program calls.
  static constexpr StringRef families[] = {"avx", "bmi", "f16c", "fma", "gfni",
                                           "sse", "sve", "tbm",  "xop"};
  llvm::StringMap<bool> host = llvm::sys::getHostCPUFeatures();
  for (StringRef name : compat::getEnabledFeatures(**machine)) {
    if (host.contains(name) && !host.lookup(name) &&
        llvm::any_of(families, [&](StringRef family) {
          return name.starts_with(family);
        }))
      return makeError("code for '{0}' cannot run on this processor, which "
                       "lacks {1}",
                       options.cpu, name);
  }
  return llvm::Error::success();
}

} // namespace mlir::tad
