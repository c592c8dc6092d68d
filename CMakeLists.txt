cmake_minimum_required(VERSION 3.21)

include(cmake/version.cmake)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS include/fusel/version.hpp)
if(CMAKE_CURRENT_SOURCE_DIR STREQUAL CMAKE_SOURCE_DIR)
  project(fusel VERSION ${FUSEL_VERSION} DESCRIPTION "Expression templates for GPUs, on OpenCL" LANGUAGES CXX)
else()
  project(fusel LANGUAGES CXX) # an enclosing project without a version would get this one's
endif()

option(FUSEL_BUILD_TESTS "Build the tests" OFF)
option(FUSEL_BUILD_EXAMPLES "Build the examples" ${FUSEL_BUILD_TESTS})
option(FUSEL_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(FUSEL_INSTALL "Install the headers and the CMake package" ${PROJECT_IS_TOP_LEVEL})

if(FUSEL_BUILD_TESTS)
  include(cmake/ccache.cmake)
endif()

include(cmake/fusel-dependencies.cmake)
fusel_find_dependencies(missing)
if(missing)
  message(FATAL_ERROR "${missing}")
endif()

add_library(fusel INTERFACE)
add_library(fusel::fusel ALIAS fusel)
target_compile_features(fusel INTERFACE cxx_std_20)
target_include_directories(fusel INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(fusel INTERFACE fusel::dependencies)
# Each instance of a template is a section, and an ordinary object file of Windows holds too few of them.
# Folding leaves out the instances of std::move and std::forward.
target_compile_options(fusel INTERFACE
  "$<$<AND:$<COMPILE_LANG_AND_ID:CXX,GNU>,$<PLATFORM_ID:Windows,CYGWIN,MSYS>>:-Wa,-mbig-obj>"
  "$<$<AND:$<COMPILE_LANG_AND_ID:CXX,GNU>,$<PLATFORM_ID:Windows>,$<VERSION_GREATER_EQUAL:$<CXX_COMPILER_VERSION>,12>>:-ffold-simple-inlines>"
  "$<$<COMPILE_LANG_AND_ID:CXX,MSVC>:/bigobj>")

if(NOT DEFINED FUSEL_COMPONENTS)
  set(FUSEL_COMPONENTS clblast fft mpi)
endif()
include(cmake/fusel-components.cmake)
fusel_find_components(${PROJECT_SOURCE_DIR}/include ${FUSEL_COMPONENTS})

if(FUSEL_INSTALL)
  include(GNUInstallDirs)
  include(CMakePackageConfigHelpers)
  set(package_dir ${CMAKE_INSTALL_DATADIR}/fusel)
  write_basic_package_version_file(fusel-config-version.cmake VERSION ${FUSEL_VERSION} COMPATIBILITY AnyNewerVersion
                                   ARCH_INDEPENDENT)
  install(DIRECTORY include/fusel include/fusel-vexcl TYPE INCLUDE)
  install(TARGETS fusel EXPORT fusel-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT fusel-targets NAMESPACE fusel:: DESTINATION ${package_dir})
  install(FILES cmake/fusel-config.cmake cmake/fusel-dependencies.cmake cmake/fusel-components.cmake
                cmake/fusel-implementation.cpp ${PROJECT_BINARY_DIR}/fusel-config-version.cmake LICENSE
          DESTINATION ${package_dir})
endif()

if(FUSEL_BUILD_TESTS OR FUSEL_BUILD_EXAMPLES OR FUSEL_BUILD_BENCHMARKS)
  include(cmake/warnings.cmake)
endif()
if(FUSEL_BUILD_EXAMPLES OR FUSEL_BUILD_TESTS)
  add_subdirectory(examples)
endif()
if(FUSEL_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(FUSEL_BUILD_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
