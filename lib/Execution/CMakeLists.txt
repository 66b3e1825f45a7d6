# What a tool needs to read programs and report errors, without the JIT.
tensorad_library(TensorADFiles DialectAdvice.cpp Errors.cpp Source.cpp Tool.cpp
  LINK TensorADArrays)

tensorad_library(TensorADExecution
  Benchmark.cpp
  CodeGen.cpp
  Executable.cpp
  GnuOpenMP.cpp
  Jit.cpp
  OpenMP.cpp
  Profile.cpp
  Signature.cpp
  Target.cpp
  LINK TensorADArrays TensorADFiles TensorADPipelines)
add_subdirectory(Emit)
add_subdirectory(Entry)
add_subdirectory(GradientCheck)

# These libraries are loaded when a program first needs them.
set_source_files_properties(CodeGen.cpp PROPERTIES COMPILE_DEFINITIONS
  "TENSORAD_SLEEF=\"${TENSORAD_SLEEF}\";TENSORAD_OPENMP=\"${TENSORAD_OPENMP}\"")

# What an emitted library is linked from travels inside the compiler, which then
# works wherever it is copied.
function(tensorad_embed name file dependency)
  set(script ${PROJECT_SOURCE_DIR}/tools/cmake/Embed.cmake)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  add_custom_command(OUTPUT ${source}
    COMMAND ${CMAKE_COMMAND} -DNAME=${name} -DINPUT=${file} -DOUTPUT=${source} -P ${script}
    DEPENDS ${dependency} ${script} VERBATIM)
  target_sources(TensorADExecution PRIVATE ${source})
  set_source_files_properties(${source} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
endfunction()
set(header ${PROJECT_SOURCE_DIR}/include/tensorad/Runtime/Function.h)
tensorad_embed(functionHeader ${header} ${header})
set(header ${PROJECT_SOURCE_DIR}/lib/Runtime/Standalone.h)
tensorad_embed(standaloneHeader ${header} ${header})
tensorad_embed(standaloneRuntime $<TARGET_FILE:TensorADStandalone> TensorADStandalone)
