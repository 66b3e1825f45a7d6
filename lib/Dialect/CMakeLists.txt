tensorad_library(TensorADDialect)

add_subdirectory(IR)
add_subdirectory(Analysis)
add_subdirectory(Utils)
add_subdirectory(Workarounds)
add_subdirectory(Transforms)
add_subdirectory(Transforms/Raising)
