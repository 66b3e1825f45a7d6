# A host compiler with types of its own, which the tests in this folder run.
tensorad_tablegen(Geo.td GeoDialect.h.inc -gen-dialect-decls)
tensorad_tablegen(Geo.td GeoDialect.cpp.inc -gen-dialect-defs)
tensorad_tablegen(Geo.td GeoTypes.h.inc -gen-typedef-decls)
tensorad_tablegen(Geo.td GeoTypes.cpp.inc -gen-typedef-defs)
tensorad_tablegen(Geo.td GeoOps.h.inc -gen-op-decls)
tensorad_tablegen(Geo.td GeoOps.cpp.inc -gen-op-defs)

tensorad_executable(geo-opt geo-opt.cpp LINK TensorAD::Passes)
target_include_directories(geo-opt SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
