# For the tests that are CMake scripts. SCRATCH is a new folder outside the checkout; finish() removes it.

cmake_policy(VERSION 3.21)
string(RANDOM LENGTH 10 suffix)
set(temporary "$ENV{TMPDIR}" "$ENV{TEMP}" /tmp)
list(FILTER temporary EXCLUDE REGEX "^$")
list(GET temporary 0 SCRATCH)
string(APPEND SCRATCH /fusel-test-${suffix})
file(MAKE_DIRECTORY ${SCRATCH})

function(finish)
  file(REMOVE_RECURSE ${SCRATCH})
endfunction()

function(fail message)
  finish()
  message(FATAL_ERROR "${message}")
endfunction()

# expect(<status> <regex> [VARIABLE=value | --unset=VARIABLE]... <command>...) also sets `output`.
function(expect status pattern)
  execute_process(COMMAND ${CMAKE_COMMAND} -E env ${ARGN} WORKING_DIRECTORY ${SCRATCH}
                  RESULT_VARIABLE result OUTPUT_VARIABLE text ERROR_VARIABLE text)
  if(NOT result STREQUAL status OR NOT text MATCHES "${pattern}")
    fail("${ARGN}\nshould end with ${status} and print /${pattern}/, but ended with ${result}:\n${text}")
  endif()
  set(output "${text}" PARENT_SCOPE)
endfunction()

# Commits the library to the branch `main` of a new git repository, ${SCRATCH}/repository.
function(make_repository)
  file(COPY ${SOURCE}/CMakeLists.txt ${SOURCE}/LICENSE ${SOURCE}/cmake ${SOURCE}/include DESTINATION ${SCRATCH}/repository)
  expect(0 ".*" git init --initial-branch=main repository)
  expect(0 ".*" git -C repository add .)
  expect(0 ".*" git -C repository -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false commit -m copy)
endfunction()

# Builds and runs tests/package/consumer, copied out of the checkout, with these options.
function(build_consumer)
  file(COPY ${SOURCE}/tests/package/consumer DESTINATION ${SCRATCH})
  expect(0 ".*" ${CMAKE_COMMAND} -S consumer -B build -G ${GENERATOR} -DCMAKE_CXX_COMPILER=${COMPILER} ${ARGN})
  expect(0 ".*" ${CMAKE_COMMAND} --build build --parallel 1)
  foreach(program header_only consumer)
    expect(0 "^5 .0.5  0.25.\n$" build/${program})
  endforeach()
endfunction()
