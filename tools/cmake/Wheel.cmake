# The extension module as a wheel has it: the objects of TensorADPython and of the tools, linked
# again with the archives of MLIR and LLVM. One file holds them all, and exports only the entry
# points, so it loads beside the other copies of LLVM that jaxlib and Triton bring.

set(folder ${PROJECT_BINARY_DIR}/wheel)
file(MAKE_DIRECTORY ${folder})

# `tensorad/_tools.py` calls each tool's `main` under its new name.
set(exports PyInit__core)
set(archives "")
foreach(tool tensor-opt tensor-run)
  string(MAKE_C_IDENTIFIER ${tool}-main main)
  set(archive ${folder}/${tool}.a)
  add_custom_command(OUTPUT ${archive}
    COMMAND ${CMAKE_COMMAND} -E rm -f ${archive}
    COMMAND ${CMAKE_AR} qcs ${archive} $<TARGET_OBJECTS:${tool}>
    COMMAND ${CMAKE_OBJCOPY} --redefine-sym main=${main} ${archive}
    DEPENDS ${tool} COMMAND_EXPAND_LISTS VERBATIM)
  list(APPEND exports ${main})
  list(APPEND archives ${archive})
endforeach()
add_library(TensorADWheel MODULE EXCLUDE_FROM_ALL $<TARGET_OBJECTS:TensorADPython> ${archives})
add_dependencies(TensorADWheel TensorADPython)

# As files, since the targets would bring in MLIR's shared library.
get_property(libraries GLOBAL PROPERTY TENSORAD_EXPORTS)
list(FILTER libraries EXCLUDE REGEX Tracer)
foreach(library ${libraries})
  get_target_property(type ${library} TYPE)
  if(type STREQUAL STATIC_LIBRARY)
    list(APPEND archives $<TARGET_FILE:${library}>)
  endif()
endforeach()
cmake_path(SET mlir_folder NORMALIZE ${MLIR_DIR}/../..)
file(GLOB upstream ${mlir_folder}/libMLIR*.a ${LLVM_LIBRARY_DIR}/libLLVM*.a)
get_target_property(nanobind TensorADPython LINK_LIBRARIES)
list(FILTER nanobind INCLUDE REGEX ^nanobind)
find_package(Threads REQUIRED)
target_link_libraries(TensorADWheel PRIVATE
  ${nanobind} -Wl,--start-group ${archives} ${upstream} -Wl,--end-group
  ZLIB::ZLIB Threads::Threads ${CMAKE_DL_LIBS})
if(LLVM_ENABLE_ZSTD)
  # By this name it needs no development package.
  find_library(TENSORAD_ZSTD NAMES libzstd.so.1 zstd REQUIRED)
  target_link_libraries(TensorADWheel PRIVATE ${TENSORAD_ZSTD})
endif()

file(CONFIGURE OUTPUT ${folder}/exports CONTENT "{ global: ${exports}; local: *; };\n")
list(TRANSFORM exports PREPEND LINKER:--undefined=)
target_link_options(TensorADWheel PRIVATE ${exports}
  LINKER:--version-script=${folder}/exports,--gc-sections,--strip-all)
get_target_property(suffix TensorADPython SUFFIX)
set_target_properties(TensorADWheel PROPERTIES
  PREFIX "" OUTPUT_NAME _core SUFFIX ${suffix} LIBRARY_OUTPUT_DIRECTORY ${folder}
  LINKER_LANGUAGE CXX LINK_DEPENDS ${folder}/exports SKIP_BUILD_RPATH ON)

install(TARGETS TensorADWheel DESTINATION tensorad COMPONENT Python EXCLUDE_FROM_ALL)

if(SKBUILD_METADATA_DIR)
  find_library(TENSORAD_OPENBLAS libopenblas.so.0)
  configure_file(${CMAKE_CURRENT_LIST_DIR}/Bundle.cmake.in ${folder}/Bundle.cmake @ONLY)
  install(CODE "set(module \"$<TARGET_FILE:TensorADWheel>\")" SCRIPT ${folder}/Bundle.cmake
    COMPONENT Bundle EXCLUDE_FROM_ALL)
endif()
