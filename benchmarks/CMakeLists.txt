find_package(benchmark REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

add_executable(fusel_benchmarks main.cpp works.cpp algorithm_works.cpp everyday_works.cpp particle_works.cpp
  sparse_works.cpp toolbox_works.cpp fusel_algorithms.cpp fusel_core.cpp fusel_dense.cpp fusel_everyday.cpp fusel_fused.cpp 
  fusel_odeint.cpp fusel_particles.cpp fusel_sparse.cpp fusel_toolbox.cpp bare_cg.cpp bare_opencl.cpp standard.cpp)
target_link_libraries(fusel_benchmarks PRIVATE fusel_strict benchmark::benchmark)

# Each peer joins if it is found.
function(add_peer name found source)
  if(${found})
    message(STATUS "Benchmarking beside ${name}")
    target_sources(fusel_benchmarks PRIVATE ${source})
    target_link_libraries(fusel_benchmarks PRIVATE ${ARGN})
  endif()
endfunction()

find_package(OpenMP QUIET COMPONENTS CXX)
add_peer("an OpenMP loop" OpenMP_CXX_FOUND openmp.cpp OpenMP::OpenMP_CXX)
find_package(Eigen3 QUIET NO_MODULE)
add_peer(Eigen Eigen3_FOUND eigen.cpp Eigen3::Eigen)
if(NOT MSVC)
  set_source_files_properties(openmp.cpp eigen.cpp PROPERTIES COMPILE_OPTIONS "-O3;-march=native")
endif()

find_path(BOOST_COMPUTE_DIR boost/compute.hpp HINTS ${FUSEL_BOOST_INCLUDE_DIR})
add_peer(Boost.Compute BOOST_COMPUTE_DIR boost_compute.cpp)
find_path(VIENNACL_DIR viennacl/vector.hpp)
add_peer(ViennaCL VIENNACL_DIR viennacl.cpp)
if(VIENNACL_DIR)
  target_include_directories(fusel_benchmarks SYSTEM PRIVATE ${VIENNACL_DIR})
endif()
if(TARGET fusel::clblast)
  add_peer(CLBlast FUSEL_CLBLAST_LIBRARY clblast.cpp fusel::clblast)
endif()

if(TARGET fusel::fft)
  add_peer(VkFFT FUSEL_VKFFT_INCLUDE_DIR fft.cpp fusel::fft)
  if(NOT MSVC)
    set_source_files_properties(fft.cpp PROPERTIES COMPILE_OPTIONS -O1) # VkFFT's generator is slow to optimise
  endif()
endif()

include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  set(FUSEL_CUDA_ARCHITECTURE 90 CACHE STRING "The compute capability that the CUDA peers are built for")
  enable_language(CUDA)
  find_package(CUDAToolkit REQUIRED)
  set(cuda_sources cuda.cu cuda_algorithms.cu cuda_odeint.cu cuda_particles.cu cuda_sparse.cu)
  add_peer("NVIDIA's libraries" CUDAToolkit_FOUND "${cuda_sources}" CUDA::cublas CUDA::cusparse CUDA::curand CUDA::cufft)
  set_target_properties(fusel_benchmarks PROPERTIES CUDA_STANDARD 20 CUDA_ARCHITECTURES ${FUSEL_CUDA_ARCHITECTURE})
  set_source_files_properties(${cuda_sources} PROPERTIES COMPILE_OPTIONS "--extended-lambda;--expt-relaxed-constexpr;-diag-suppress=20012")
endif()

foreach(program first_call parts solvers sweep)
  add_executable(${program} programs/${program}.cpp)
  target_link_libraries(${program} PRIVATE fusel_strict)
endforeach()

add_custom_target(report USES_TERMINAL
  COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/report.py $<TARGET_FILE:fusel_benchmarks>
          --first-call $<TARGET_FILE:first_call> --compiler ${CMAKE_CXX_COMPILER} --charts ${PROJECT_SOURCE_DIR}/docs
  COMMAND parts
  COMMAND solvers
  COMMAND sweep)

if(TARGET fusel::mpi)
  add_executable(mpi_cg programs/mpi_cg.cpp)
  target_link_libraries(mpi_cg PRIVATE fusel_strict fusel::mpi)
  set(two_ranks ${MPIEXEC_EXECUTABLE} -n 2 --bind-to none $<TARGET_FILE:mpi_cg>)
  add_custom_target(mpi_report USES_TERMINAL COMMAND ${two_ranks} 1024 COMMAND ${two_ranks} 2048)
endif()
