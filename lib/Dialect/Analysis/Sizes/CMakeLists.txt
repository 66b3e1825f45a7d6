target_sources(TensorADDialect PRIVATE
  Prover.cpp
  SizeTracer.cpp)
