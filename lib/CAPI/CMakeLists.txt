add_library(TensorADCAPI SHARED TensorAD.cpp)
set_target_properties(TensorADCAPI PROPERTIES DEFINE_SYMBOL "" SOVERSION ${PROJECT_VERSION_MAJOR})
target_include_directories(TensorADCAPI INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_include_directories(TensorADCAPI SYSTEM INTERFACE "$<BUILD_INTERFACE:${MLIR_INCLUDE_DIRS}>")
# Distributions ship MLIR's own C API only as archives, which a host that loads
# libraries at run time cannot use. As files, they bring no second copy of MLIR.
target_link_libraries(TensorADCAPI PRIVATE
  "$<LINK_LIBRARY:WHOLE_ARCHIVE,$<TARGET_FILE:MLIRCAPIIR>,$<TARGET_FILE:MLIRCAPIRegisterEverything>>"
  TensorADPipelines)
tensorad_use_mlir(TensorADCAPI)
tensorad_export(TensorADCAPI)
