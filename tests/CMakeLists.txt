find_package(Catch2 REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_path(RANDOM123_DIR Random123/philox.h REQUIRED)

# GCC then spends no time on collecting its garbage.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=1000000>)

# The tests with the label `quick`, and the target of that name, are those of `./bootstrap test`.
set(suites
  algorithm/inner_products algorithm/keyed algorithm/pairwise algorithm/random algorithm/scan algorithm/searching
  algorithm/sort algorithm/statistics
  codegen/generator codegen/tiles
  container/copy container/kernel container/matrix container/multivector container/scalar container/tensor
  container/vector
  exec/differential exec/economy exec/huge exec/limits exec/overlap exec/reproducible exec/threads
  expr/aggregates expr/arranging expr/axis_reductions expr/complex expr/complex_range expr/control_flow expr/dimensions expr/functions expr/fusion expr/lifetime expr/misuse
  expr/opencl_function expr/operators expr/reductions expr/signedness expr/tie expr/traced expr/views
  interop/eigen interop/fft interop/odeint interop/ublas
  io/npy io/replacing_file
  ir/index_map
  linalg/matrix_market linalg/preconditioners linalg/prod linalg/solvers linalg/sparse_matrix
  plan/planner
  runtime/context runtime/disk_cache runtime/exchange runtime/memory)
list(TRANSFORM suites APPEND _test.cpp OUTPUT_VARIABLE sources)
# These take longest to compile, since they try every type.
set(exhaustive exec/differential_test.cpp exec/endurance_test.cpp exec/huge_test.cpp exec/limits_test.cpp
    expr/complex_test.cpp expr/functions_test.cpp expr/operators_test.cpp)
list(REMOVE_ITEM sources ${exhaustive})

add_library(fusel_test_runner OBJECT support/runner.cpp)
target_link_libraries(fusel_test_runner PUBLIC Catch2::Catch2)
target_compile_features(fusel_test_runner PUBLIC cxx_std_20)
add_library(fusel_test_main OBJECT support/main.cpp)

add_library(fusel_test_support INTERFACE)
target_include_directories(fusel_test_support INTERFACE .)
target_link_libraries(fusel_test_support INTERFACE fusel_strict Catch2::Catch2)

add_library(fusel_test_internals STATIC support/internals.cpp)
target_link_libraries(fusel_test_internals PRIVATE fusel_strict Catch2::Catch2)
target_link_libraries(fusel_test_support INTERFACE fusel_test_internals)

# Suites that share a source file share the templates that they instantiate.
add_library(fusel_suites OBJECT ${sources})
set_target_properties(fusel_suites PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 11)
target_include_directories(fusel_suites SYSTEM PRIVATE ${RANDOM123_DIR})
target_link_libraries(fusel_suites PUBLIC fusel_test_support PRIVATE fusel::fft Eigen3::Eigen)
add_library(fusel_exhaustive_suites OBJECT ${exhaustive})
target_link_libraries(fusel_exhaustive_suites PUBLIC fusel_test_support)
target_precompile_headers(fusel_exhaustive_suites PRIVATE support/fixture.hpp)

add_executable(quick_tests)
target_link_libraries(quick_tests PRIVATE fusel_suites fusel_test_main fusel_test_runner)
add_executable(fusel_tests)
target_link_libraries(fusel_tests PRIVATE fusel_suites fusel_exhaustive_suites fusel_test_main fusel_test_runner)
add_custom_target(quick DEPENDS quick_tests readme pages)

# PoCL compiles a kernel twice more to give its binary, and has a cache of its own. The cache's tests set their folder.
set(cache FUSEL_CACHE_DIR=off)
set(leaks LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/support/driver_leaks.txt)

# PoCL spends most of its time on optimising the GPU schedule, which is not its own. Only the huge cases have it do so,
# and those of VkFFT and CLBlast, whose kernels PoCL 7.1 gets wrong otherwise.
set(pocl_gpu POCL_EXTRA_BUILD_FLAGS=-cl-opt-disable)

# These run again on three ranks, which then find their kernels in PoCL's cache.
set(spanning aggregates axis_reductions dimensions fusion fft keyed matrix matrix_market preconditioners prod random
    reproducible scan searching solvers sort sparse_matrix tie views)

# A conda environment with another driver may take over the CPU schedule's other tests of the upper layers.
if(DEFINED ENV{FUSEL_SECOND_DRIVER})
  set(second_driver OCL_ICD_VENDORS=$ENV{FUSEL_SECOND_DRIVER}/etc/OpenCL/vendors LD_LIBRARY_PATH=$ENV{FUSEL_SECOND_DRIVER}/lib)
endif()

function(add_suite_test name schedule labels)
  set(driver ${pocl_${schedule}})
  cmake_path(GET name FILENAME tag)
  if(name MATCHES huge OR "${tag}:${schedule}" MATCHES "^(fft|clblast):gpu")
    set(driver "")
  elseif(schedule STREQUAL cpu AND name MATCHES "^(algorithm|container|interop|linalg)/" AND NOT tag IN_LIST spanning)
    list(APPEND driver ${second_driver})
  endif()
  add_test(NAME ${name}:${schedule} COMMAND ${ARGN} --filenames-as-tags --warn NoAssertions)
  set_tests_properties(${name}:${schedule} PROPERTIES ENVIRONMENT "FUSEL_SCHEDULE=${schedule};${cache};${leaks};${driver}" LABELS "${labels}"
                                                      TIMEOUT 900 FAIL_REGULAR_EXPRESSION "No test(s ran| cases matched)")
endfunction()

foreach(schedule cpu gpu)
  add_suite_test(quick ${schedule} "suite;quick" quick_tests [quick])
  foreach(suite IN LISTS suites)
    cmake_path(GET suite FILENAME tag)
    if(NOT suite MATCHES "plan/planner|interop/ublas") # all of their cases are quick
      add_suite_test(${suite} ${schedule} suite fusel_tests "[#${tag}_test]~[quick]~[.]")
    endif()
  endforeach()
endforeach()
set_tests_properties(exec/huge:cpu exec/huge:gpu PROPERTIES RESOURCE_LOCK memory)

if(second_driver) # PoCL 3.1 has no sub-groups
  add_suite_test(sub_groups gpu "" fusel_tests [sub_groups])
  set_property(TEST sub_groups:gpu APPEND PROPERTY ENVIRONMENT ${second_driver})
endif()

add_suite_test(unlike_devices cpu "" fusel_tests "[#tensor_test][quick]")
set_property(TEST unlike_devices:cpu APPEND PROPERTY ENVIRONMENT "POCL_DEVICES=pthread basic pthread")

# A suite that needs a program to itself.
function(add_lone_suite suite)
  cmake_path(GET suite FILENAME name)
  add_executable(${name}_tests ${suite}_test.cpp)
  target_link_libraries(${name}_tests PRIVATE fusel_test_support fusel_test_main fusel_test_runner ${ARGN})
  foreach(schedule cpu gpu)
    add_suite_test(${suite} ${schedule} suite ${name}_tests)
  endforeach()
endfunction()

add_lone_suite(exec/heap)
add_lone_suite(interop/vexcl fusel::vexcl)
target_sources(vexcl_tests PRIVATE interop/vexcl_arrays_test.cpp interop/vexcl_backend_test.cpp interop/vexcl_formulas_test.cpp)
set_target_properties(vexcl_tests PROPERTIES UNITY_BUILD ON)
add_lone_suite(runtime/failure ${CMAKE_DL_LIBS})
if(TARGET fusel::clblast)
  add_library(without_clblast OBJECT interop/without_clblast.cpp)
  target_link_libraries(without_clblast PRIVATE fusel_strict)
  add_lone_suite(interop/clblast fusel::clblast without_clblast)
endif()

# A share of the suites, and the runtime, under AddressSanitizer and UndefinedBehaviorSanitizer.
if(NOT CMAKE_CXX_FLAGS MATCHES sanitize)
  add_executable(sanitized_tests ${PROJECT_SOURCE_DIR}/cmake/fusel-implementation.cpp exec/overlap_test.cpp expr/lifetime_test.cpp
                                 runtime/memory_test.cpp)
  set_source_files_properties(${PROJECT_SOURCE_DIR}/cmake/fusel-implementation.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  set_target_properties(sanitized_tests PROPERTIES UNITY_BUILD ON)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_compile_options(sanitized_tests PRIVATE ${sanitizers})
  target_link_libraries(sanitized_tests PRIVATE fusel_test_support fusel_test_main fusel_test_runner ${sanitizers})
  add_suite_test(sanitized gpu "" sanitized_tests)
endif()

# What only whole processes show. Each script gets the programs' folder and a scratch folder of its own.
add_executable(statements programs/statements.cpp)
add_executable(own_settings programs/own_settings.cpp)
add_library(header_only_file OBJECT programs/static_objects.cpp)
add_executable(static_objects programs/second_file.cpp)
add_executable(mixed_modes programs/second_file.cpp)
target_link_libraries(header_only_file PUBLIC fusel::fusel fusel_warnings)
target_link_libraries(static_objects PRIVATE header_only_file)
target_link_libraries(mixed_modes PRIVATE header_only_file)

# Each module has a runtime of its own, and shows none of it.
add_library(guest_library SHARED programs/guest_module.cpp)
foreach(function sin cos)
  add_library(guest_${function} MODULE programs/guest_module.cpp)
  target_compile_definitions(guest_${function} PRIVATE FUNCTION=${function})
endforeach()
foreach(module guest_library guest_sin guest_cos)
  set_target_properties(${module} PROPERTIES CXX_VISIBILITY_PRESET hidden)
  target_link_options(${module} PRIVATE -Wl,--exclude-libs,ALL)
endforeach()
add_executable(guest programs/guest.cpp)
target_compile_options(guest PRIVATE -O1 -ffast-math)
target_link_libraries(guest PRIVATE guest_library ${CMAKE_DL_LIBS})

foreach(program statements own_settings mixed_modes guest guest_library guest_sin guest_cos)
  target_link_libraries(${program} PRIVATE fusel_strict)
endforeach()

function(add_script_test script)
  add_test(NAME ${script} COMMAND ${CMAKE_COMMAND} -DPROGRAMS=${CMAKE_CURRENT_BINARY_DIR}
    -DEXAMPLES=${PROJECT_BINARY_DIR}/examples -DSOURCE=${PROJECT_SOURCE_DIR} -DCOMPILER=${CMAKE_CXX_COMPILER}
    -DGENERATOR=${CMAKE_GENERATOR} ${ARGN} -P ${CMAKE_CURRENT_SOURCE_DIR}/${script}.cmake)
  set_tests_properties(${script} PROPERTIES ENVIRONMENT ${cache})
endfunction()

foreach(script programs/cache programs/environment programs/exit programs/examples programs/guest programs/matrix_market
               package/fetch_content package/find_package package/plain_compiler)
  add_script_test(${script})
endforeach()

add_script_test(package/settings -DCOMPONENTS=fft,mpi)
add_test(NAME package/port_digest COMMAND ${CMAKE_COMMAND} -DCHECK=ON -P ${PROJECT_SOURCE_DIR}/cmake/ports/refresh.cmake)

find_program(FUSEL_PYTHON python3 HINTS /usr/bin)
execute_process(COMMAND ${FUSEL_PYTHON} -c "import scipy" RESULT_VARIABLE lacks_scipy ERROR_QUIET)
if(lacks_scipy)
  message(STATUS "Results are not compared with NumPy's: that needs Python with SciPy")
else()
  add_executable(numpy_oracle programs/numpy_oracle.cpp)
  target_link_libraries(numpy_oracle PRIVATE fusel_strict fusel::fft)
  add_test(NAME programs/numpy_oracle COMMAND ${FUSEL_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/programs/numpy_oracle.py $<TARGET_FILE:numpy_oracle>)
  set_tests_properties(programs/numpy_oracle PROPERTIES ENVIRONMENT "${cache};${pocl_gpu}" COST 500)
endif()

find_program(FUSEL_CLANG NAMES clang++-19)
find_program(FUSEL_MINGW NAMES x86_64-w64-mingw32-g++-posix)
add_script_test(programs/misuse -DINCLUDES=-I${FUSEL_BOOST_INCLUDE_DIR} -DCLANG=${FUSEL_CLANG})
if(FUSEL_CLANG AND FUSEL_MINGW)
  add_script_test(package/mingw -DMINGW=${FUSEL_MINGW} -DBOOST=${FUSEL_BOOST_INCLUDE_DIR} -DOPENCL=${FUSEL_CLHPP_INCLUDE_DIR})
  add_script_test(programs/vendor_kernels -DCLANG=${FUSEL_CLANG})
  add_script_test(programs/other_toolchains -DCLANG=${FUSEL_CLANG} -DMINGW=${FUSEL_MINGW} -DBOOST=${FUSEL_BOOST_INCLUDE_DIR}
                  -DOPENCL=${FUSEL_CLHPP_INCLUDE_DIR})
else()
  message(STATUS "Other compilers are not tested: that needs Clang 19 and MinGW")
endif()

execute_process(COMMAND git -C ${PROJECT_SOURCE_DIR} cat-file -e c2fd7af RESULT_VARIABLE lacks_release ERROR_QUIET)
if(lacks_release)
  message(STATUS "The released programs are not tested: git has no commit c2fd7af here")
else()
  add_script_test(programs/released -DLIBRARY=$<TARGET_FILE:fusel_implementation>)
  set_tests_properties(programs/released PROPERTIES COST 1000)
endif()

find_program(FUSEL_VCPKG vcpkg HINTS ENV VCPKG_ROOT PATH_SUFFIXES ../../bin)
if(FUSEL_VCPKG AND DEFINED ENV{VCPKG_ROOT})
  add_script_test(package/vcpkg -DVCPKG=${FUSEL_VCPKG} -DVCPKG_ROOT=$ENV{VCPKG_ROOT})
else()
  message(STATUS "The vcpkg port is not tested: VCPKG_ROOT names no vcpkg")
endif()

# The suites again, on contexts that span ranks. Cases with the tag [process] need what only one process has.
add_executable(mpi_tests support/mpi_main.cpp interop/mpi_test.cpp)
target_link_libraries(mpi_tests PRIVATE fusel_suites fusel_test_runner fusel::mpi)
set(mpi_settings OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
    PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_hwloc_base_binding_policy=none
    OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=^tcp,openib,ofi,uct)
foreach(run "1;cpu;matrix;scan;views" "2;gpu;arranging;control_flow;scan;solvers;tensor;views" "3;cpu;${spanning}")
  list(POP_FRONT run ranks schedule)
  set(mpi_suites mpi reductions scalar ${run})
  list(TRANSFORM mpi_suites REPLACE "(.+)" "[#\\1_test]~[process]~[large]")
  list(JOIN mpi_suites , mpi_suites)
  add_test(NAME mpi/${ranks}:${schedule} COMMAND ${MPIEXEC_EXECUTABLE} -n ${ranks} $<TARGET_FILE:mpi_tests> --filenames-as-tags ${mpi_suites})
  set_tests_properties(mpi/${ranks}:${schedule} PROPERTIES ENVIRONMENT "FUSEL_SCHEDULE=${schedule};${cache};${mpi_settings};${pocl_${schedule}}"
                                                           PROCESSORS ${ranks} COST -1 TIMEOUT 900)
endforeach()
add_test(NAME mpi/3:large COMMAND ${MPIEXEC_EXECUTABLE} -n 3 $<TARGET_FILE:mpi_tests> --filenames-as-tags "[#reproducible_test][large],lobpcg finds*")
set_tests_properties(mpi/3:large PROPERTIES ENVIRONMENT "FUSEL_SCHEDULE=cpu;${cache};${mpi_settings}" PROCESSORS 3 COST -1 TIMEOUT 900)
add_test(NAME mpi/8:cpu COMMAND ${MPIEXEC_EXECUTABLE} -n 8 $<TARGET_FILE:mpi_tests> [many_ranks])
set_tests_properties(mpi/8:cpu PROPERTIES ENVIRONMENT "FUSEL_SCHEDULE=cpu;${cache};${mpi_settings}" PROCESSORS 8 COST -2 TIMEOUT 900)
add_script_test(programs/mpi_examples -DMPIEXEC=${MPIEXEC_EXECUTABLE})
set_property(TEST programs/mpi_examples APPEND PROPERTY ENVIRONMENT ${mpi_settings})

add_subdirectory(manual)
