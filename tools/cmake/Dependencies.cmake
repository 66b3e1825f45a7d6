# What running a program needs, and differentiating one does not. A project that
# includes this one gets the passes even where these are missing.

if(PROJECT_IS_TOP_LEVEL)
  set(urgency REQUIRED)
else()
  set(urgency "")
endif()
find_package(ZLIB ${urgency})
find_library(TENSORAD_SLEEF NAMES libsleef.so.3 sleef ${urgency})
# Any version will do. The system's folder comes first, since each version is linked there.
find_library(TENSORAD_OPENMP NAMES libomp.so.5 omp PATHS ${LLVM_LIBRARY_DIR} ${urgency})

if(ZLIB_FOUND AND TENSORAD_SLEEF AND TENSORAD_OPENMP)
  set(TENSORAD_CAN_RUN ON)
else()
  set(TENSORAD_CAN_RUN OFF)
  message(STATUS "TensorAD: no tools and no tracer, which need zlib, SLEEF and libomp")
endif()
