# Builds the examples and the manual of the commit RELEASE against today's headers, and runs that commit's checks of them.
include(${CMAKE_CURRENT_LIST_DIR}/../support/scripts.cmake)

expect(0 "^$" git -C ${SOURCE} archive --output=${SCRATCH}/released.tar ${RELEASE} README.md docs examples tests/manual
       tests/programs tests/support)
file(ARCHIVE_EXTRACT INPUT ${SCRATCH}/released.tar DESTINATION ${SCRATCH})

set(plain_examples conjugate_gradients diffusion_3d heat lorenz matrix_market molecular_dynamics monte_carlo nist
    reaction_diffusion)
list(JOIN plain_examples " " names)
file(WRITE ${SCRATCH}/CMakeLists.txt "cmake_minimum_required(VERSION 3.21)
project(released CXX)
enable_testing()
add_subdirectory(${SOURCE} fusel)
add_library(fusel_strict INTERFACE)
target_link_libraries(fusel_strict INTERFACE fusel::compiled)
set(cache FUSEL_CACHE_DIR=off)
add_subdirectory(examples)
target_precompile_headers(demo PRIVATE <fusel/fusel.hpp>)
foreach(example ${names})
  target_precompile_headers(\${example} REUSE_FROM demo)
endforeach()
add_subdirectory(tests/manual)\n")
expect(0 ".*" ${CMAKE_COMMAND} -S . -B build -G ${GENERATOR} -DCMAKE_CXX_COMPILER=${COMPILER})
expect(0 ".*" ${CMAKE_COMMAND} --build build --parallel 2 --target pages readme demo spectral_poisson ${plain_examples})
expect(0 "100% tests passed" ${CMAKE_CTEST_COMMAND} --test-dir build --output-on-failure --no-tests=error)
foreach(script examples matrix_market)
  expect(0 ".*" ${CMAKE_COMMAND} -DEXAMPLES=${SCRATCH}/build/examples -P tests/programs/${script}.cmake)
endforeach()

finish()
