# The tests of .ci/gpu, which are all in the part `suites`.
set(selected_tests "")

list(REMOVE_ITEM lone_suites exec/heap runtime/failure) # they test the host's side

foreach(suite IN LISTS suites lone_suites)
  if(suite STREQUAL "exec/endurance") # all of its cases are hidden
    continue()
  endif()
  set(cases "${${suite}_cases}~[.]")
  add_catch_test(${suite}:gpu suites ${${suite}_program} "${cases}" FUSEL_SCHEDULE=gpu)
  if(suite IN_LIST suites)
    # It runs after the test that leaves its kernels in the driver's cache.
    add_catch_test(${suite}:separate suites ${${suite}_program} "${cases}" FUSEL_SCHEDULE=gpu FUSEL_TEST_CONTEXTS=separate)
    set_tests_properties(${suite}:separate PROPERTIES DEPENDS ${suite}:gpu)
  endif()
endforeach()

foreach(suite IN LISTS suites lone_suites)
  if(${suite}_has_gpu_cases AND NOT suite STREQUAL "codegen/compositions")
    add_catch_test(${suite}:hidden suites ${${suite}_program} "${${suite}_cases}[gpu]" FUSEL_SCHEDULE=gpu)
  endif()
endforeach()
# One of its cases fills the device, and another watches the device's free memory.
set_tests_properties(exec/endurance:hidden PROPERTIES RUN_SERIAL TRUE)

# These cases spend their time in the driver's compiler, so they are divided among processes, which needs Catch2 3.
if(codegen/compositions_has_gpu_cases AND Catch2_VERSION VERSION_GREATER_EQUAL 3.1)
  set(shards 12)
  foreach(shard RANGE 1 ${shards})
    math(EXPR index "${shard} - 1")
    add_part_test(codegen/compositions:hidden_${shard} suites NEEDS compositions_tests ENVIRONMENT FUSEL_SCHEDULE=gpu
                  COMMAND compositions_tests [gpu] --order decl --shard-count ${shards} --shard-index ${index}
                          --allow-running-no-tests)
    set_tests_properties(codegen/compositions:hidden_${shard} PROPERTIES COST 1000)
  endforeach()
elseif(codegen/compositions_has_gpu_cases)
  add_catch_test(codegen/compositions:hidden suites compositions_tests [gpu] FUSEL_SCHEDULE=gpu)
endif()
