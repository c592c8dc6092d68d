# For the source tree and the installed package alike. Like fusel-components.cmake, it works inside functions, so that
# the user's project gets none of its variables.

# Calls one of CMake's own Find modules. A project's module or package of the same name sets other variables.
# Call it only in a function.
macro(fusel_find_by_module name)
  set(CMAKE_MODULE_PATH "")
  find_package(${name} MODULE QUIET ${ARGN})
endmacro()

# Defines fusel::dependencies and clears the variable `result`, or sets that to a message on what is missing.
function(fusel_find_dependencies result)
  set(${result} "" PARENT_SCOPE)
  if(TARGET fusel::dependencies)
    return()
  endif()

  set(CMAKE_FIND_REQUIRED OFF)
  fusel_find_by_module(OpenCL)
  fusel_find_by_module(Threads)
  find_path(FUSEL_CLHPP_INCLUDE_DIR CL/opencl.hpp HINTS ${OpenCL_INCLUDE_DIRS})
  find_path(FUSEL_BOOST_INCLUDE_DIR boost/proto/extends.hpp
            HINTS ${Boost_INCLUDE_DIRS} ${Boost_ROOT} ${BOOST_ROOT} ENV BOOST_ROOT PATH_SUFFIXES include)
  mark_as_advanced(FUSEL_CLHPP_INCLUDE_DIR FUSEL_BOOST_INCLUDE_DIR)

  if(NOT OpenCL_FOUND)
    set(${result} "fusel needs the OpenCL ICD loader and headers (Debian: ocl-icd-opencl-dev)" PARENT_SCOPE)
  elseif(NOT FUSEL_CLHPP_INCLUDE_DIR)
    set(${result} "fusel needs CL/opencl.hpp (Debian: opencl-clhpp-headers)" PARENT_SCOPE)
  elseif(NOT FUSEL_BOOST_INCLUDE_DIR)
    set(${result} "fusel needs the Boost headers, 1.74 or later (Debian: libboost-dev)" PARENT_SCOPE)
  elseif(NOT Threads_FOUND)
    set(${result} "fusel needs a thread library" PARENT_SCOPE)
  else()
    add_library(fusel::dependencies INTERFACE IMPORTED GLOBAL)
    target_include_directories(fusel::dependencies INTERFACE ${OpenCL_INCLUDE_DIRS} ${FUSEL_CLHPP_INCLUDE_DIR}
                                                             ${FUSEL_BOOST_INCLUDE_DIR})
    target_link_libraries(fusel::dependencies INTERFACE ${OpenCL_LIBRARIES} ${CMAKE_THREAD_LIBS_INIT})
  endif()
endfunction()
