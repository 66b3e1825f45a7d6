# The installed CMake package, which can be moved, and the Debian package.

# Not lib/<triple>, which would depend on the prefix given when configuring.
set(CMAKE_INSTALL_LIBDIR lib CACHE PATH "Where libraries are installed")
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

get_property(libraries GLOBAL PROPERTY TENSORAD_EXPORTS)
set(tools "")
if(TENSORAD_CAN_RUN)
  set(tools tensor-opt tensor-run)
endif()
set_target_properties(${tools} TensorADCAPI TensorADPlugin PROPERTIES
  INSTALL_RPATH ${LLVM_LIBRARY_DIR})
if(TENSORAD_CAN_RUN)
  set_target_properties(TensorADCAPIExecution PROPERTIES
    INSTALL_RPATH "$ORIGIN;${LLVM_LIBRARY_DIR}")
endif()
install(TARGETS ${libraries} ${tools} EXPORT TensorADTargets
  LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/ ${PROJECT_BINARY_DIR}/include/ TYPE INCLUDE FILES_MATCHING
  PATTERN *.h PATTERN *.inc PATTERN *.td PATTERN CMakeFiles EXCLUDE)
install(FILES LICENSE TYPE DOC)
install(DIRECTORY docs/ TYPE DOC PATTERN __pycache__ EXCLUDE)
install(DIRECTORY tools/models DESTINATION ${CMAKE_INSTALL_DATADIR}/tensorad
  COMPONENT Exporters USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE PATTERN run EXCLUDE)
# Those scripts forward to the package, whose exporters need no extension module.
install(DIRECTORY lib/Bindings/Python/tensorad DESTINATION ${CMAKE_INSTALL_DATADIR}/tensorad/python
  COMPONENT Exporters PATTERN __pycache__ EXCLUDE)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/TensorAD)
install(EXPORT TensorADTargets NAMESPACE TensorAD:: DESTINATION ${package})
# Outside this folder, where find_package would take them for a package.
set(generated ${PROJECT_BINARY_DIR}/CMakeFiles/Package)
configure_package_config_file(${CMAKE_CURRENT_LIST_DIR}/TensorADConfig.cmake.in
  ${generated}/TensorADConfig.cmake INSTALL_DESTINATION ${package})
write_basic_package_version_file(${generated}/TensorADConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion)
install(DIRECTORY ${generated}/ DESTINATION ${package})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_NAME tensorad)
  set(CPACK_PACKAGE_CONTACT "The TensorAD project")
  set(CPACK_PACKAGE_DESCRIPTION "The tools, the plugin for mlir-opt, and the C and C++ libraries.")
  set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION devel)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  # What the CMake package refers to, and what compiled programs load.
  string(JOIN ", " CPACK_DEBIAN_PACKAGE_DEPENDS
    libmlir-${LLVM_VERSION_MAJOR}-dev llvm-${LLVM_VERSION_MAJOR}-dev mlir-${LLVM_VERSION_MAJOR}-tools
    "libomp5 | libomp-x.y" libsleef-dev libopenblas0 zlib1g-dev "gcc | c-compiler")
  include(CPack)
endif()
