target_sources(TensorADCpu PRIVATE
  Contraction.cpp
  Emitter.cpp
  Index.cpp
  Library.cpp
  Loops.cpp
  Microkernel.cpp
  Nest.cpp
  Roles.cpp
  Schedule.cpp
  Tasks.cpp
  Transpose.cpp
  VectorBody.cpp)
