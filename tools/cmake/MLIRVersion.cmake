# Which releases of MLIR the project builds with. LLVM's package has set the version.

set(TENSORAD_OLDEST_MLIR 22)
set(TENSORAD_NEWEST_MLIR 23)

if(NOT MLIR_FOUND)
  message(FATAL_ERROR "TensorAD needs MLIR ${TENSORAD_OLDEST_MLIR} or ${TENSORAD_NEWEST_MLIR}, "
    "and found none. On Debian and Ubuntu, install libmlir-${TENSORAD_OLDEST_MLIR}-dev, "
    "mlir-${TENSORAD_OLDEST_MLIR}-tools and llvm-${TENSORAD_OLDEST_MLIR}-dev. Elsewhere, set the "
    "environment variable MLIR_DIR to the folder that holds MLIRConfig.cmake.")
elseif(LLVM_VERSION_MAJOR LESS TENSORAD_OLDEST_MLIR)
  message(FATAL_ERROR "TensorAD needs MLIR ${TENSORAD_OLDEST_MLIR} or newer, and found "
    "${LLVM_VERSION} in ${MLIR_DIR}. Set MLIR_DIR.")
elseif(LLVM_VERSION_MAJOR GREATER TENSORAD_NEWEST_MLIR)
  message(WARNING "TensorAD is tested with MLIR ${TENSORAD_OLDEST_MLIR} to "
    "${TENSORAD_NEWEST_MLIR}, and found ${LLVM_VERSION}. It may not compile, and a changed "
    "rewrite can change results: see \"Upgrading MLIR\" in docs/upstream.md.")
endif()
