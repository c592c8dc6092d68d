find_package(Catch2 REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_path(RANDOM123_DIR Random123/philox.h REQUIRED)

set(suites
  algorithm/inner_products algorithm/keyed algorithm/pairwise algorithm/random algorithm/scan algorithm/searching
  algorithm/sort
  codegen/generator
  container/copy container/kernel container/matrix container/multivector container/scalar container/vector
  exec/differential exec/economy exec/huge exec/limits exec/threads
  expr/axis_reductions expr/complex expr/dimensions expr/functions expr/lifetime expr/misuse expr/opencl_function expr/operators
  expr/reductions expr/tie expr/traced expr/views
  interop/eigen interop/fft interop/odeint interop/ublas
  ir/index_map
  linalg/prod linalg/solvers linalg/sparse_matrix
  runtime/context runtime/disk_cache runtime/memory)
list(TRANSFORM suites APPEND _test.cpp OUTPUT_VARIABLE sources)

add_library(fusel_test_main OBJECT support/main.cpp)
target_link_libraries(fusel_test_main PUBLIC Catch2::Catch2)
target_compile_features(fusel_test_main PUBLIC cxx_std_20)

add_library(fusel_suites OBJECT ${sources} exec/endurance_test.cpp support/internals.cpp)
target_include_directories(fusel_suites PUBLIC .)
target_include_directories(fusel_suites SYSTEM PRIVATE ${RANDOM123_DIR})
target_link_libraries(fusel_suites PUBLIC fusel_strict Catch2::Catch2 PRIVATE fusel::fft Eigen3::Eigen)
target_precompile_headers(fusel_suites PRIVATE support/fixture.hpp)

add_executable(fusel_tests)
target_link_libraries(fusel_tests PRIVATE fusel_suites fusel_test_main)

# PoCL compiles a kernel twice more to give its binary, and has a cache of its own. The cache's tests set their folder.
set(cache FUSEL_CACHE_DIR=off)
set(leaks LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/support/driver_leaks.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite FILENAME tag)
  foreach(schedule cpu gpu)
    add_test(NAME ${suite}:${schedule} COMMAND fusel_tests --filenames-as-tags "[#${tag}_test]" --warn NoAssertions)
    set_tests_properties(${suite}:${schedule} PROPERTIES ENVIRONMENT "FUSEL_SCHEDULE=${schedule};${cache};${leaks}"
                                                         LABELS suite TIMEOUT 600 FAIL_REGULAR_EXPRESSION "No test(s ran| cases matched)")
  endforeach()
endforeach()
set_tests_properties(exec/huge:cpu exec/huge:gpu PROPERTIES RESOURCE_LOCK memory)

# A suite that needs a program to itself.
function(add_lone_suite suite)
  cmake_path(GET suite FILENAME name)
  add_executable(${name}_tests ${suite}_test.cpp)
  target_include_directories(${name}_tests PRIVATE .)
  target_link_libraries(${name}_tests PRIVATE fusel_strict fusel_test_main ${ARGN})
  foreach(schedule cpu gpu)
    add_test(NAME ${suite}:${schedule} COMMAND ${name}_tests --warn NoAssertions)
    set_tests_properties(${suite}:${schedule} PROPERTIES ENVIRONMENT "FUSEL_SCHEDULE=${schedule};${cache};${leaks}" LABELS suite)
  endforeach()
endfunction()

add_lone_suite(interop/vexcl fusel::vexcl)
add_lone_suite(runtime/failure ${CMAKE_DL_LIBS})
if(TARGET fusel::clblast)
  add_library(without_clblast OBJECT interop/without_clblast.cpp)
  target_link_libraries(without_clblast PRIVATE fusel_strict)
  add_lone_suite(interop/clblast fusel::clblast without_clblast)
endif()

# What only whole processes show. Each script gets the programs' folder and a scratch folder of its own.
add_executable(statements programs/statements.cpp)
add_executable(static_objects programs/static_objects.cpp programs/second_file.cpp)
add_executable(own_settings programs/own_settings.cpp)
foreach(program statements static_objects own_settings)
  target_link_libraries(${program} PRIVATE fusel_strict)
endforeach()

function(add_script_test script)
  add_test(NAME ${script} COMMAND ${CMAKE_COMMAND} -DPROGRAMS=${CMAKE_CURRENT_BINARY_DIR}
    -DEXAMPLES=${PROJECT_BINARY_DIR}/examples -DSOURCE=${PROJECT_SOURCE_DIR} -DCOMPILER=${CMAKE_CXX_COMPILER}
    -DGENERATOR=${CMAKE_GENERATOR} ${ARGN} -P ${CMAKE_CURRENT_SOURCE_DIR}/${script}.cmake)
  set_tests_properties(${script} PROPERTIES ENVIRONMENT ${cache})
endfunction()

foreach(script programs/cache programs/environment programs/exit programs/examples programs/matrix_market
               package/fetch_content package/find_package package/plain_compiler)
  add_script_test(${script})
endforeach()

add_script_test(programs/misuse -DINCLUDES=-I${FUSEL_BOOST_INCLUDE_DIR})

find_program(FUSEL_VCPKG vcpkg HINTS ENV VCPKG_ROOT PATH_SUFFIXES ../../bin)
if(FUSEL_VCPKG AND DEFINED ENV{VCPKG_ROOT})
  add_script_test(package/vcpkg -DVCPKG=${FUSEL_VCPKG} -DVCPKG_ROOT=$ENV{VCPKG_ROOT})
else()
  message(STATUS "The vcpkg port is not tested: VCPKG_ROOT names no vcpkg")
endif()

# The suites again, on contexts that span ranks. Cases with the tag [process] need what only one process has.
add_executable(mpi_tests support/mpi_main.cpp interop/mpi_test.cpp)
target_link_libraries(mpi_tests PRIVATE fusel_suites fusel::mpi)
set(mpi_settings OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
    PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_hwloc_base_binding_policy=none
    OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=^tcp,openib,ofi,uct)
foreach(run "1;cpu" "2;gpu" "3;cpu;axis_reductions;dimensions;fft;keyed;prod;searching;sort")
  list(POP_FRONT run ranks schedule)
  set(mpi_suites mpi matrix random reductions scalar scan solvers sparse_matrix tie views ${run})
  list(TRANSFORM mpi_suites REPLACE "(.+)" "[#\\1_test]~[process]~[large]")
  list(JOIN mpi_suites , mpi_suites)
  add_test(NAME mpi/${ranks}:${schedule} COMMAND ${MPIEXEC_EXECUTABLE} -n ${ranks} $<TARGET_FILE:mpi_tests> --filenames-as-tags ${mpi_suites})
  set_tests_properties(mpi/${ranks}:${schedule} PROPERTIES ENVIRONMENT "FUSEL_SCHEDULE=${schedule};${cache};${mpi_settings}"
                                                           PROCESSORS ${ranks} COST -1 TIMEOUT 900)
endforeach()
add_script_test(programs/mpi_examples -DMPIEXEC=${MPIEXEC_EXECUTABLE})
set_property(TEST programs/mpi_examples APPEND PROPERTY ENVIRONMENT ${mpi_settings})

add_subdirectory(manual)
