# The tests of .ci/gpu, in the parts `suites` and `compositions`.
set(selected_tests "")

list(REMOVE_ITEM lone_suites exec/heap runtime/failure) # they test the host's side

foreach(suite IN LISTS suites lone_suites)
  if(suite STREQUAL "exec/endurance") # all of its cases are hidden
    continue()
  endif()
  set(cases "${${suite}_cases}~[.]")
  add_catch_test(${suite}:gpu suites ${${suite}_program} "${cases}" FUSEL_SCHEDULE=gpu)
  if(suite IN_LIST suites)
    # It runs after the test that leaves its kernels in the driver's cache. Fewer of these run at once, since a GPU
    # takes only about 80 OpenCL contexts.
    add_catch_test(${suite}:separate suites ${${suite}_program} "${cases}" FUSEL_SCHEDULE=gpu FUSEL_TEST_CONTEXTS=separate)
    set_tests_properties(${suite}:separate PROPERTIES DEPENDS ${suite}:gpu PROCESSORS 2)
  endif()
endforeach()
# It makes a hundred OpenCL contexts, which takes minutes while other tests use the driver. So it starts first.
set_tests_properties(runtime/memory:gpu runtime/memory:separate PROPERTIES COST 1000)

foreach(suite IN LISTS suites lone_suites)
  if(${suite}_has_gpu_cases)
    add_catch_test(${suite}:hidden suites ${${suite}_program} "${${suite}_cases}[gpu]" FUSEL_SCHEDULE=gpu)
  endif()
endforeach()
# One of its cases fills the device, and another watches the device's free memory.
set_tests_properties(exec/endurance:hidden PROPERTIES RUN_SERIAL TRUE)

# All compositions. They spend their time in the driver's compiler, so they are divided among processes.
add_custom_target(compositions)
set(shares 16)
foreach(number RANGE 1 ${shares})
  math(EXPR share "${number} - 1")
  add_part_test(codegen/compositions:share_${number} compositions NEEDS compositions_tests COMMAND compositions_tests [all]
                ENVIRONMENT FUSEL_SCHEDULE=gpu FUSEL_TEST_SHARE=${share}/${shares})
endforeach()
