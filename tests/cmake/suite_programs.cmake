# Finds the suites, and defines the programs that hold them. A suite is named after its file: expr/views_test.cpp is
# expr/views. For the files that follow, this leaves:
#   suites                     the suites of fusel_tests
#   lone_suites                those that are a program by themselves
#   <suite>_program            the smallest program that holds the suite
#   <suite>_cases              the filter that chooses its cases there
#   <suite>_has_other_cases    whether it has a case that is neither quick nor hidden
#   <suite>_has_gpu_cases      whether it has one with the hidden tag [gpu]

set(CMAKE_OPTIMIZE_DEPENDENCIES ON) # with Make too, a library's files need not wait for the libraries that it links

add_library(fusel_test_runner OBJECT support/runner.cpp)
target_link_libraries(fusel_test_runner PUBLIC Catch2::Catch2)
target_compile_features(fusel_test_runner PUBLIC cxx_std_20)
add_library(fusel_test_main OBJECT support/main.cpp)

add_library(fusel_test_internals STATIC support/internals.cpp)
target_link_libraries(fusel_test_internals PRIVATE fusel_strict Catch2::Catch2)

add_library(fusel_test_support INTERFACE)
target_include_directories(fusel_test_support INTERFACE .)
target_link_libraries(fusel_test_support INTERFACE fusel_strict Catch2::Catch2 fusel_test_internals)

# Sets <suite>_has_other_cases and <suite>_has_gpu_cases from the tags in the suite's files.
function(read_tags suite)
  set(text "")
  foreach(source IN LISTS ARGN)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
    file(READ ${source} part)
    string(APPEND text "${part}")
  endforeach()
  string(REGEX MATCHALL "TEST_CASE[A-Z_]*\\(" cases "${text}")
  string(REGEX MATCHALL "\"[][a-z_.]*\\[(quick|\\.[a-z_]*)\\][][a-z_.]*\"" quick_or_hidden "${text}")
  list(LENGTH cases case_count)
  list(LENGTH quick_or_hidden quick_or_hidden_count)
  if(case_count GREATER quick_or_hidden_count)
    set(${suite}_has_other_cases TRUE PARENT_SCOPE)
  endif()
  if(text MATCHES "\"[][a-z_.]*\\[\\.?gpu\\]")
    set(${suite}_has_gpu_cases TRUE PARENT_SCOPE)
  endif()
endfunction()

# Gives the library that a source includes and this machine lacks, or nothing.
function(find_missing_library source result)
  file(STRINGS ${source} includes REGEX "^#include <")
  set(missing "")
  if(includes MATCHES "<Random123/" AND NOT RANDOM123_DIR)
    set(missing Random123)
  elseif(includes MATCHES "<Eigen/|interop/eigen" AND NOT TARGET Eigen3::Eigen)
    set(missing Eigen)
  elseif(includes MATCHES "interop/fft" AND NOT TARGET fusel::fft)
    set(missing VkFFT)
  endif()
  set(${result} "${missing}" PARENT_SCOPE)
endfunction()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
list(FILTER sources EXCLUDE REGEX "^interop/mpi") # mpi.cmake has those

# add_lone_suite(<suite> [<library>]...) makes a program of the files whose names begin with the suite's.
macro(add_lone_suite suite)
  set(lone_sources ${sources})
  list(FILTER lone_sources INCLUDE REGEX "^${suite}_")
  list(FILTER sources EXCLUDE REGEX "^${suite}_")
  if(lone_sources)
    get_filename_component(name ${suite} NAME)
    add_executable(${name}_tests ${lone_sources})
    set_target_properties(${name}_tests PROPERTIES UNITY_BUILD ON)
    target_link_libraries(${name}_tests PRIVATE fusel_test_support fusel_test_main fusel_test_runner ${ARGN})
    list(APPEND lone_suites ${suite})
    set(${suite}_program ${name}_tests)
    set(${suite}_cases "")
    read_tags(${suite} ${lone_sources})
  endif()
endmacro()

add_lone_suite(codegen/compositions)             # .ci/run needs it, and the quick tests need not wait for it
add_lone_suite(exec/heap)                        # it replaces operator new
add_lone_suite(interop/vexcl fusel::vexcl)       # it turns on OpenCL's exceptions
add_lone_suite(runtime/failure ${CMAKE_DL_LIBS}) # it replaces the driver's functions
if(TARGET fusel::clblast)                        # it changes every product of its program
  add_library(without_clblast OBJECT interop/without_clblast.cpp)
  target_link_libraries(without_clblast PRIVATE fusel_strict)
  add_lone_suite(interop/clblast fusel::clblast without_clblast)
else()
  list(FILTER sources EXCLUDE REGEX "^interop/clblast_")
  leave_out(suites interop/clblast CLBlast)
endif()

# Suites that share a unity file share the templates that they instantiate.
add_library(fusel_suites OBJECT)
set_target_properties(fusel_suites PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 11)
target_link_libraries(fusel_suites PUBLIC fusel_test_support
                      PRIVATE $<TARGET_NAME_IF_EXISTS:fusel::fft> $<TARGET_NAME_IF_EXISTS:Eigen3::Eigen>)
if(RANDOM123_DIR)
  target_include_directories(fusel_suites SYSTEM PRIVATE ${RANDOM123_DIR})
endif()

# These take longest to compile, since they try every type, and the first tier does not build them.
set(exhaustive exec/differential exec/endurance exec/huge exec/limits expr/complex expr/functions expr/operators)
add_library(fusel_exhaustive_suites OBJECT)
target_link_libraries(fusel_exhaustive_suites PUBLIC fusel_test_support)

foreach(source IN LISTS sources)
  string(REGEX REPLACE "_test.cpp$" "" suite ${source})
  find_missing_library(${source} missing)
  if(missing)
    leave_out(suites ${suite} ${missing})
    continue()
  endif()

  list(APPEND suites ${suite})
  cmake_path(GET source STEM tag)
  set(${suite}_cases "[#${tag}]")
  read_tags(${suite} ${source})
  if(suite IN_LIST exhaustive)
    target_sources(fusel_exhaustive_suites PRIVATE ${source})
    set(${suite}_program fusel_tests)
  else()
    target_sources(fusel_suites PRIVATE ${source})
    set(${suite}_program quick_tests)
  endif()
endforeach()

add_executable(quick_tests)
target_link_libraries(quick_tests PRIVATE fusel_suites fusel_test_main fusel_test_runner)
add_executable(fusel_tests)
target_link_libraries(fusel_tests PRIVATE fusel_suites fusel_exhaustive_suites fusel_test_main fusel_test_runner)
