option(FUSEL_BENCHMARK_PEERS "Build the peers that are found, beside fusel's own rows" ON)

find_package(benchmark REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_package(OpenMP QUIET COMPONENTS CXX)

file(GLOB row_sources CONFIGURE_DEPENDS rows/*.cpp)
add_executable(fusel_benchmarks harness/main.cpp ${row_sources})
target_include_directories(fusel_benchmarks PRIVATE .)
# With OpenMP, the expected results are computed on all cores.
target_link_libraries(fusel_benchmarks PRIVATE fusel_strict benchmark::benchmark $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_CXX>)

if(TARGET fusel::fft)
  target_link_libraries(fusel_benchmarks PRIVATE fusel::fft)
  set_source_files_properties(rows/fft.cpp PROPERTIES COMPILE_DEFINITIONS FUSEL_BENCHMARK_FFT)
  if(NOT MSVC)
    # VkFFT's generator is slow to optimise.
    set_source_files_properties(rows/fft.cpp peers/vkfft.cpp PROPERTIES COMPILE_OPTIONS -O1)
  endif()
endif()

if(FUSEL_BENCHMARK_PEERS)
  include(peers/peers.cmake)
endif()

# The whole programs have the same harness, and a program of their own, which is quick to build.
file(GLOB whole_program_sources CONFIGURE_DEPENDS whole_programs/*.cpp)
add_executable(fusel_program_benchmarks harness/main.cpp ${whole_program_sources})
target_include_directories(fusel_program_benchmarks PRIVATE .)
target_link_libraries(fusel_program_benchmarks PRIVATE fusel_strict benchmark::benchmark)

foreach(program first_call parts solvers sweep)
  add_executable(${program} programs/${program}.cpp)
  target_link_libraries(${program} PRIVATE fusel_strict)
endforeach()

add_custom_target(report USES_TERMINAL
  COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/run --program $<TARGET_FILE:fusel_benchmarks>
          --charts ${PROJECT_SOURCE_DIR}/docs
  COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/run --whole-programs --program $<TARGET_FILE:fusel_program_benchmarks>
          --charts ${PROJECT_SOURCE_DIR}/docs
  COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/programs/first_call.py $<TARGET_FILE:first_call>
  COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/programs/compile_time.py ${CMAKE_CXX_COMPILER}
  COMMAND parts
  COMMAND solvers
  COMMAND sweep)

if(TARGET fusel::mpi)
  add_executable(mpi_cg programs/mpi_cg.cpp)
  target_link_libraries(mpi_cg PRIVATE fusel_strict fusel::mpi)
  set(two_ranks ${MPIEXEC_EXECUTABLE} -n 2 --bind-to none $<TARGET_FILE:mpi_cg>)
  add_custom_target(mpi_report USES_TERMINAL COMMAND ${two_ranks} 1024 COMMAND ${two_ranks} 2048)
endif()
