# Runs the suites in one process: the parts quick, suites, contexts, drivers and sanitizers.

# These run again on three ranks, which then find their kernels in PoCL's cache.
set(spanning aggregates axis_reductions dimensions fusion fft keyed matrix matrix_market preconditioners prod random
    reproducible scan searching solvers sort sparse_matrix tie views)

# A conda environment with Intel's runtime, which has sub-groups, and builds the CPU schedule's kernels sooner than PoCL.
if(DEFINED ENV{FUSEL_SECOND_DRIVER})
  set(second_driver OCL_ICD_VENDORS=$ENV{FUSEL_SECOND_DRIVER}/etc/OpenCL/vendors LD_LIBRARY_PATH=$ENV{FUSEL_SECOND_DRIVER}/lib)
endif()

# Gives the environment of a suite under a schedule.
function(choose_driver suite schedule result)
  cmake_path(GET suite FILENAME name)
  set(settings FUSEL_SCHEDULE=${schedule})
  if(schedule STREQUAL "gpu")
    # The huge cases need the speed, and PoCL 7.1 gets the kernels of VkFFT and CLBlast wrong unless it optimises them.
    if(NOT name MATCHES "^(huge|fft|clblast)$")
      list(APPEND settings ${pocl_unoptimised})
    endif()
  elseif(suite MATCHES "^(algorithm|container|interop|linalg)/")
    if(NOT name IN_LIST spanning AND NOT "${suite}:cpu" IN_LIST selected_tests)
      list(APPEND settings ${second_driver})
    endif()
  endif()
  set(${result} ${settings} PARENT_SCOPE)
endfunction()

# tests/on-driver runs those with the label any_driver.
function(add_suite_test suite schedule part program cases)
  choose_driver(${suite} ${schedule} settings)
  add_catch_test(${suite}:${schedule} ${part} ${program} "${cases}" ${settings})
  set_property(TEST ${suite}:${schedule} APPEND PROPERTY LABELS any_driver)
endfunction()

foreach(schedule cpu gpu)
  add_suite_test(quick ${schedule} quick quick_tests [quick])
  set_tests_properties(quick:${schedule} PROPERTIES COST 1000)
  foreach(suite IN LISTS suites)
    set(cases "${${suite}_cases}~[.]")
    if(NOT suite IN_LIST exhaustive)
      string(APPEND cases "~[quick]")
    endif()
    if(${suite}_has_other_cases)
      add_suite_test(${suite} ${schedule} suites ${${suite}_program} "${cases}")
    endif()
  endforeach()
  foreach(suite IN LISTS lone_suites)
    add_suite_test(${suite} ${schedule} suites ${${suite}_program} "~[.]")
  endforeach()
endforeach()
set_tests_properties(exec/huge:cpu exec/huge:gpu PROPERTIES RESOURCE_LOCK memory COST 500)
set_tests_properties(exec/differential:cpu exec/differential:gpu PROPERTIES COST 500)

# The suites again, with each of the three parts in an OpenCL context of its own. Each runs after the test that leaves
# its kernels in the driver's cache. These are left out, since they take long and move no data between parts:
set(within_parts exec/endurance exec/huge expr/complex expr/functions expr/operators plan/planner)
foreach(suite IN LISTS suites)
  if(NOT suite IN_LIST within_parts)
    choose_driver(${suite} gpu settings)
    add_catch_test(${suite}:separate contexts ${${suite}_program} "${${suite}_cases}~[.]" ${settings}
                   FUSEL_TEST_CONTEXTS=separate)
    set_tests_properties(${suite}:separate PROPERTIES DEPENDS "quick:gpu;${suite}:gpu")
  endif()
endforeach()

add_catch_test(unlike_devices:cpu drivers quick_tests "[#tensor_test][quick]" FUSEL_SCHEDULE=cpu
               "POCL_DEVICES=pthread basic pthread")
if(second_driver)
  add_catch_test(sub_groups:gpu drivers fusel_tests [sub_groups] FUSEL_SCHEDULE=gpu ${second_driver})
else()
  leave_out(drivers sub_groups:gpu "FUSEL_SECOND_DRIVER")
endif()

# A share of the suites, and the runtime, under AddressSanitizer and UndefinedBehaviorSanitizer.
if(NOT CMAKE_CXX_FLAGS MATCHES "sanitize")
  set(runtime ${PROJECT_SOURCE_DIR}/cmake/fusel-implementation.cpp)
  add_executable(sanitized_tests ${runtime} exec/overlap_test.cpp expr/lifetime_test.cpp runtime/memory_test.cpp)
  set_source_files_properties(${runtime} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  set_target_properties(sanitized_tests PROPERTIES UNITY_BUILD ON)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_compile_options(sanitized_tests PRIVATE ${sanitizers})
  target_link_libraries(sanitized_tests PRIVATE fusel_test_support fusel_test_main fusel_test_runner ${sanitizers})
  add_catch_test(sanitized:gpu sanitizers sanitized_tests "~[.]" FUSEL_SCHEDULE=gpu ${pocl_unoptimised})
endif()
