# The initial cache of a build that pip starts. What a build folder already has stays as it is.

set(TENSORAD_PYTHON ON CACHE BOOL "")
set(TENSORAD_TESTS OFF CACHE BOOL "")
set(TENSORAD_INSTALL OFF CACHE BOOL "")
set(TENSORAD_CCACHE ON CACHE BOOL "")
# As in the default preset. Programs run as fast, since their code is generated.
set(CMAKE_CXX_FLAGS "-O1 $ENV{CXXFLAGS}" CACHE STRING "")

# The compiler that MLIR's packages come with is the one that is tested, and the faster one.
if(NOT DEFINED ENV{CC} AND NOT DEFINED ENV{CXX})
  foreach(release 22 23)
    find_program(clang-${release} clang-${release} NO_CACHE)
    find_program(lld-${release} ld.lld-${release} NO_CACHE)
    if(clang-${release} AND lld-${release})
      set(CMAKE_C_COMPILER clang-${release} CACHE STRING "")
      set(CMAKE_CXX_COMPILER clang++-${release} CACHE STRING "")
      foreach(kind EXE MODULE)
        set(CMAKE_${kind}_LINKER_FLAGS "-fuse-ld=lld $ENV{LDFLAGS}" CACHE STRING "")
      endforeach()
      break()
    endif()
  endforeach()
endif()
