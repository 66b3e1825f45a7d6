# The functions with which every target of the project is declared.

add_compile_options(-Wall -Wextra -Wno-unused-parameter)

# Under g++, hidden symbols would make upstream's ops seem to have no traits.
if(CMAKE_CXX_VISIBILITY_PRESET)
  set(CMAKE_CXX_VISIBILITY_PRESET default)
endif()

if(TENSORAD_CCACHE)
  find_program(CCACHE ccache)
endif()
if(TENSORAD_CCACHE AND CCACHE)
  # Without these settings ccache misses on every user of a precompiled header.
  # The base directory lets checkouts share what they compile.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
    CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
    ${CCACHE})
  add_compile_options("$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
endif()

# Makes the library TensorAD<Name> a part of the package, as TensorAD::<Name>.
function(tensorad_export target)
  string(REGEX REPLACE "^TensorAD" "" name ${target})
  add_library(TensorAD::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  set_property(GLOBAL APPEND PROPERTY TENSORAD_EXPORTS ${target})
endfunction()

# MLIR's shared libraries link in a fraction of a second, but their imported
# targets carry no include directories.
add_library(TensorADHeaders INTERFACE)
target_include_directories(TensorADHeaders INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_include_directories(TensorADHeaders SYSTEM INTERFACE
  $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>
  "$<BUILD_INTERFACE:${MLIR_INCLUDE_DIRS};${LLVM_INCLUDE_DIRS}>")
target_link_libraries(TensorADHeaders INTERFACE MLIR LLVM)
target_compile_features(TensorADHeaders INTERFACE cxx_std_20)
tensorad_export(TensorADHeaders)

add_custom_target(TensorADGenerated)

# tensorad_tablegen(<file.td> <output> <mlir-tblgen flags>...)
function(tensorad_tablegen source output)
  set(path ${CMAKE_CURRENT_BINARY_DIR}/${output})
  cmake_path(GET path PARENT_PATH folder)
  file(MAKE_DIRECTORY ${folder})
  add_custom_command(OUTPUT ${path}
    COMMAND mlir-tblgen ${ARGN} ${CMAKE_CURRENT_SOURCE_DIR}/${source}
      -I ${PROJECT_SOURCE_DIR}/include -I ${MLIR_INCLUDE_DIRS}
      --write-if-changed -o ${path} -d ${path}.d
    DEPENDS ${source}
    DEPFILE ${path}.d
    COMMENT "Generating ${output}")
  string(MAKE_C_IDENTIFIER "TensorAD_${output}" target)
  add_custom_target(${target} DEPENDS ${path})
  add_dependencies(TensorADGenerated ${target})
endfunction()

# Gives <target> MLIR, the generated headers and the precompiled header.
function(tensorad_use_mlir target)
  get_target_property(type ${target} TYPE)
  if(type STREQUAL STATIC_LIBRARY)
    target_link_libraries(${target} PUBLIC TensorADHeaders)
  else()
    target_link_libraries(${target} PRIVATE TensorADHeaders)
  endif()
  target_precompile_headers(${target} REUSE_FROM TensorADPrecompiled)
  # An executable would get -fPIE, which the precompiled header refuses.
  target_compile_options(${target} PRIVATE -fPIC)
  add_dependencies(${target} TensorADGenerated)
endfunction()

# tensorad_library(<name> <sources>... [LINK <libraries>...])
function(tensorad_library name)
  cmake_parse_arguments(ARG "" "" "LINK" ${ARGN})
  add_library(${name} STATIC ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PUBLIC ${ARG_LINK})
  # A private header of another folder is included by its path from there.
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/lib)
  tensorad_use_mlir(${name})
  tensorad_export(${name})
endfunction()

# tensorad_executable(<name> <sources>... [LINK <libraries>...])
function(tensorad_executable name)
  cmake_parse_arguments(ARG "" "" "LINK" ${ARGN})
  add_executable(${name} ${ARG_UNPARSED_ARGUMENTS})
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  target_link_libraries(${name} PRIVATE ${ARG_LINK})
  tensorad_use_mlir(${name})
endfunction()
