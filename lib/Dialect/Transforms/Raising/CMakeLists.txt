target_sources(TensorADDialect PRIVATE
  Dependences.cpp
  Emit.cpp
  Match.cpp
  Payload.cpp
  RaiseLoops.cpp
  Reductions.cpp
  ScalarCalls.cpp
  SharedValues.cpp
  Subscripts.cpp)
