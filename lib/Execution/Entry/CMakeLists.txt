target_sources(TensorADExecution PRIVATE BorrowedResults.cpp Selection.cpp)
