# docs/testing.md describes the tests. A new file named *_test.cpp is a new suite, and needs no line here.

option(FUSEL_TEST_ON_GPU "Define the tests of .ci/gpu in place of the usual ones" OFF)

find_package(Catch2 REQUIRED)
find_package(Eigen3 QUIET NO_MODULE)
find_package(Python3 3.10 QUIET COMPONENTS Interpreter)
find_path(RANDOM123_DIR Random123/philox.h)

# GCC then spends no time on collecting its garbage.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=1000000>)

# PoCL compiles a kernel twice more to give its binary, and has a cache of its own. The cache's tests set their folder.
set(cache FUSEL_CACHE_DIR=off)

# PoCL would spend most of its time on optimising the GPU schedule, which is not its own.
set(pocl_unoptimised POCL_EXTRA_BUILD_FLAGS=-cl-opt-disable)

# Open MPI then runs as root, in a container, and with more ranks than cores.
set(mpi_settings OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
    PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_hwloc_base_binding_policy=none
    OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=^tcp,openib,ofi,uct)

include(cmake/parts.cmake)
include(cmake/suite_programs.cmake)
if(FUSEL_TEST_ON_GPU)
  include(cmake/gpu.cmake)
  return()
endif()

include(cmake/suites.cmake)
include(cmake/programs.cmake)
include(cmake/packages.cmake)

if(TARGET fusel::mpi)
  include(cmake/mpi.cmake)
else()
  leave_out(mpi "every test" "MPI")
endif()

if(TARGET fusel::fft AND TARGET fusel::mpi AND TARGET Eigen3::Eigen AND Python3_FOUND)
  add_subdirectory(manual)
  add_dependencies(quick readme pages)
else()
  leave_out(quick "the manual's code" "VkFFT, MPI, Eigen and Python 3.10")
endif()

if(TARGET fusel::fft AND TARGET fusel::mpi AND TARGET Eigen3::Eigen)
  add_subdirectory(compilers)
else()
  leave_out(compilers "the syntax checks" "VkFFT, MPI and Eigen")
endif()

check_selected_tests()
