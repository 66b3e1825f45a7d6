# Only the parsers guide the search.
set(parsers Array ElementType Literal Npy Npz Print Safetensors)
list(TRANSFORM parsers REPLACE .+ ${PROJECT_SOURCE_DIR}/lib/Arrays/\\0.cpp)
set_source_files_properties(${parsers} ${PROJECT_SOURCE_DIR}/lib/Pipelines/DeriveOptions.cpp
  TARGET_DIRECTORY TensorADArrays TensorADPipelines
  PROPERTIES COMPILE_OPTIONS -fsanitize=fuzzer-no-link SKIP_PRECOMPILE_HEADERS ON)

foreach(name Arrays Literals Options)
  string(TOLOWER fuzz-${name} target)
  tensorad_executable(${target} ${name}.cpp LINK TensorADExecution)
  target_link_options(${target} PRIVATE -fsanitize=fuzzer)
endforeach()
