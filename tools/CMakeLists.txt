add_compile_definitions(TENSORAD_VERSION="${PROJECT_VERSION}")

tensorad_executable(tensor-opt tensor-opt/tensor-opt.cpp LINK TensorADFiles TensorADPipelines)
tensorad_executable(tensor-run tensor-run/tensor-run.cpp tensor-run/Values.cpp LINK TensorADExecution)
target_include_directories(tensor-run PRIVATE ${PROJECT_SOURCE_DIR}/lib)

add_executable(tracer-call EXCLUDE_FROM_ALL bench/tracer_call.cpp)
target_link_libraries(tracer-call PRIVATE TensorAD::Tracer)
