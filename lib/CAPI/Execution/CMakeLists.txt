add_library(TensorADCAPIExecution SHARED Borrowing.cpp Descriptors.cpp Executable.cpp Options.cpp)
set_target_properties(TensorADCAPIExecution PROPERTIES
  DEFINE_SYMBOL "" SOVERSION ${PROJECT_VERSION_MAJOR})
target_include_directories(TensorADCAPIExecution PRIVATE ${PROJECT_SOURCE_DIR}/lib)
# The shared library comes before the archives, so the linker takes the dialect and
# the passes from it. A second copy of them would have other TypeIDs.
target_link_libraries(TensorADCAPIExecution PUBLIC TensorADCAPI PRIVATE TensorADExecution)
# A thread that exits calls the library to release its blocks, even after a `dlclose`.
target_link_options(TensorADCAPIExecution PRIVATE LINKER:-z,nodelete)
tensorad_use_mlir(TensorADCAPIExecution)
tensorad_export(TensorADCAPIExecution)
