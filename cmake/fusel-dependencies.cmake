# Defines fusel::dependencies, for the source tree and the installed package alike, or sets FUSEL_MISSING.

unset(FUSEL_MISSING)
if(TARGET fusel::dependencies)
  return()
endif()

find_package(OpenCL QUIET)
find_package(Threads QUIET)
find_path(FUSEL_CLHPP_INCLUDE_DIR CL/opencl.hpp HINTS ${OpenCL_INCLUDE_DIRS})
find_path(FUSEL_BOOST_INCLUDE_DIR boost/proto/extends.hpp
          HINTS ${Boost_INCLUDE_DIRS} ${Boost_ROOT} ${BOOST_ROOT} ENV BOOST_ROOT PATH_SUFFIXES include)
mark_as_advanced(FUSEL_CLHPP_INCLUDE_DIR FUSEL_BOOST_INCLUDE_DIR)

if(NOT OpenCL_FOUND)
  set(FUSEL_MISSING "fusel needs the OpenCL ICD loader and headers (Debian: ocl-icd-opencl-dev)")
elseif(NOT FUSEL_CLHPP_INCLUDE_DIR)
  set(FUSEL_MISSING "fusel needs CL/opencl.hpp (Debian: opencl-clhpp-headers)")
elseif(NOT FUSEL_BOOST_INCLUDE_DIR)
  set(FUSEL_MISSING "fusel needs the Boost headers, 1.74 or later (Debian: libboost-dev)")
elseif(NOT Threads_FOUND)
  set(FUSEL_MISSING "fusel needs a thread library")
else()
  add_library(fusel::dependencies INTERFACE IMPORTED GLOBAL)
  target_include_directories(fusel::dependencies INTERFACE ${OpenCL_INCLUDE_DIRS} ${FUSEL_CLHPP_INCLUDE_DIR}
                                                           ${FUSEL_BOOST_INCLUDE_DIR})
  target_link_libraries(fusel::dependencies INTERFACE ${OpenCL_LIBRARIES} ${CMAKE_THREAD_LIBS_INIT})
endif()
