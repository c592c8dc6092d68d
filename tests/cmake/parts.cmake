# Each test belongs to one part. The part's name is the test's label, and a target that builds what the part needs.
# `./bootstrap test` runs the part `quick`, .ci/run runs `selected` too, and .ci/full runs the others.
foreach(part quick selected suites contexts programs released packages compilers drivers mpi sanitizers)
  add_custom_target(${part})
endforeach()

# These tests leave their usual part for `selected`. Between them, they cover what the quick tests and the manual do not.
set(selected_tests
  codegen/compositions:cpu codegen/compositions:gpu codegen/tiles:gpu
  exec/threads:cpu
  interop/clblast:cpu interop/vexcl:gpu
  ir/index_map:cpu
  mpi/3:own
  package/plain_compiler package/port_digest package/settings
  programs/environment
  runtime/exchange:gpu runtime/exchange:separate)

# Says that tests are not defined, since a library or a tool is missing. The scripts in .ci take that for a failure.
function(leave_out part what needs)
  message(STATUS "Left out of ${part}: ${what}, for want of ${needs}")
  if(what STREQUAL "every test")
    set(what ${part})
  endif()
  set_property(GLOBAL APPEND PROPERTY fusel_left_out "${what}")
endfunction()

# Fails if a name in selected_tests is that of no test, unless the test, its suite or its folder was left out.
function(check_selected_tests)
  get_property(left_out GLOBAL PROPERTY fusel_left_out)
  foreach(name IN LISTS selected_tests)
    string(REGEX REPLACE ":.*" "" suite ${name})
    string(REGEX REPLACE "/.*" "" folder ${name})
    if(NOT TEST ${name} AND NOT name IN_LIST left_out AND NOT suite IN_LIST left_out AND NOT folder IN_LIST left_out)
      message(FATAL_ERROR "selected_tests in tests/cmake/parts.cmake names ${name}, but there is no such test")
    endif()
  endforeach()
endfunction()

# add_part_test(<name> <part> COMMAND <word>... [NEEDS <target>...] [ENVIRONMENT <VARIABLE=value>...])
function(add_part_test name part)
  cmake_parse_arguments(PARSE_ARGV 2 given "" "" "COMMAND;NEEDS;ENVIRONMENT")
  if(name IN_LIST selected_tests)
    set(part selected)
  endif()
  add_test(NAME ${name} COMMAND ${given_COMMAND})
  set_tests_properties(${name} PROPERTIES LABELS ${part} ENVIRONMENT "${cache};${given_ENVIRONMENT}")
  if(given_NEEDS)
    add_dependencies(${part} ${given_NEEDS})
  endif()
endfunction()

# add_catch_test(<name> <part> <program> <cases> [<VARIABLE=value>]...) runs the cases that a filter of Catch2 chooses.
# It fails if there are none.
function(add_catch_test name part program cases)
  add_part_test(${name} ${part} NEEDS ${program}
                COMMAND ${program} "${cases}" --filenames-as-tags --warn NoAssertions --order decl
                ENVIRONMENT LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/support/driver_leaks.txt ${ARGN})
  set_tests_properties(${name} PROPERTIES TIMEOUT 900 FAIL_REGULAR_EXPRESSION "No test(s ran| cases matched)")
endfunction()

# add_script_test(<script> <part> [-D<variable>=<value>]... [NEEDS <target>...] [ENVIRONMENT <VARIABLE=value>...]) runs
# tests/<script>.cmake, which has the functions of support/scripts.cmake.
function(add_script_test script part)
  cmake_parse_arguments(PARSE_ARGV 2 given "" "" "NEEDS;ENVIRONMENT")
  add_part_test(${script} ${part} NEEDS ${given_NEEDS} ENVIRONMENT ${given_ENVIRONMENT}
    COMMAND ${CMAKE_COMMAND} -DPROGRAMS=${PROJECT_BINARY_DIR}/tests -DEXAMPLES=${PROJECT_BINARY_DIR}/examples
            -DSOURCE=${PROJECT_SOURCE_DIR} -DCOMPILER=${CMAKE_CXX_COMPILER} -DGENERATOR=${CMAKE_GENERATOR}
            ${given_UNPARSED_ARGUMENTS} -P ${PROJECT_SOURCE_DIR}/tests/${script}.cmake)
endfunction()
