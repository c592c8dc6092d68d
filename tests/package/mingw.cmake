# Without optimisation, this example has more sections than an ordinary object file of Windows holds. It is only
# compiled, since there is no OpenCL library for Windows to link.
include(${CMAKE_CURRENT_LIST_DIR}/../support/scripts.cmake)

# Only the host's header-only libraries may be seen.
set(libraries ${SCRATCH}/libraries)
file(MAKE_DIRECTORY ${libraries})
file(CREATE_LINK ${BOOST}/boost ${libraries}/boost SYMBOLIC)
file(CREATE_LINK ${OPENCL}/CL ${libraries}/CL SYMBOLIC)

file(WRITE ${SCRATCH}/CMakeLists.txt "cmake_minimum_required(VERSION 3.21)
project(on_windows CXX)
add_subdirectory(${SOURCE} fusel)
add_library(example OBJECT ${SOURCE}/examples/matrix_market.cpp)
target_link_libraries(example PRIVATE fusel::fusel)\n")
expect(0 ".*" ${CMAKE_COMMAND} -S . -B build -G ${GENERATOR} -DCMAKE_SYSTEM_NAME=Windows -DCMAKE_CXX_COMPILER=${MINGW}
       -DFUSEL_COMPONENTS= -DOpenCL_LIBRARY=OpenCL -DOpenCL_INCLUDE_DIR=${libraries} -DFUSEL_BOOST_INCLUDE_DIR=${libraries})
expect(0 "-Wa,-mbig-obj" ${CMAKE_COMMAND} --build build --verbose)

finish()
