target_sources(TensorADDialect PRIVATE
  DerivativeOps.cpp
  Dialect.cpp
  EmbeddingOps.cpp
  IndexingOps.cpp
  LevelOps.cpp
  LibraryCalls.cpp
  RuleInterfaces.cpp)
