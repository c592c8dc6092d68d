# Defines each optional component in fusel_wanted whose library is found, for the source tree and the installed package
# alike. fusel_<component>_NEEDS says what a missing one lacks. fusel_headers is the include folder.

function(fusel_add_component name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" "DEFINE;INCLUDE;LINK")
  if(NOT TARGET fusel::${name})
    add_library(fusel::${name} INTERFACE IMPORTED GLOBAL)
    target_compile_definitions(fusel::${name} INTERFACE ${given_DEFINE})
    target_include_directories(fusel::${name} INTERFACE ${given_INCLUDE})
    target_link_libraries(fusel::${name} INTERFACE ${given_LINK} fusel::fusel)
  endif()
endfunction()

# It is built by the project that links it, with that project's compiler and flags. The imported name lets that project
# export targets of its own which link it.
if(NOT TARGET fusel_implementation)
  add_library(fusel_implementation STATIC EXCLUDE_FROM_ALL ${CMAKE_CURRENT_LIST_DIR}/fusel-implementation.cpp)
  target_compile_definitions(fusel_implementation PRIVATE FUSEL_COMPILED)
  target_link_libraries(fusel_implementation PUBLIC fusel::fusel)
  set_target_properties(fusel_implementation PROPERTIES POSITION_INDEPENDENT_CODE ON)
endif()
fusel_add_component(compiled DEFINE FUSEL_COMPILED LINK fusel_implementation)

set(fusel_clblast_NEEDS "CLBlast (Debian: libclblast-dev)")
if(clblast IN_LIST fusel_wanted)
  find_path(FUSEL_CLBLAST_INCLUDE_DIR clblast.h)
  find_library(FUSEL_CLBLAST_LIBRARY clblast)
  mark_as_advanced(FUSEL_CLBLAST_INCLUDE_DIR FUSEL_CLBLAST_LIBRARY)
  if(FUSEL_CLBLAST_INCLUDE_DIR AND FUSEL_CLBLAST_LIBRARY)
    fusel_add_component(clblast DEFINE FUSEL_WITH_CLBLAST INCLUDE ${FUSEL_CLBLAST_INCLUDE_DIR} LINK ${FUSEL_CLBLAST_LIBRARY})
  endif()
endif()

set(fusel_fft_NEEDS "VkFFT (Debian: libvkfft-dev)")
if(fft IN_LIST fusel_wanted)
  find_path(FUSEL_VKFFT_INCLUDE_DIR vkFFT.h PATH_SUFFIXES VkFFT vkFFT)
  mark_as_advanced(FUSEL_VKFFT_INCLUDE_DIR)
  if(FUSEL_VKFFT_INCLUDE_DIR)
    fusel_add_component(fft INCLUDE ${FUSEL_VKFFT_INCLUDE_DIR})
  endif()
endif()

# Its folder is on the include path of those who link it, and of nobody else.
fusel_add_component(vexcl DEFINE CL_HPP_ENABLE_EXCEPTIONS INCLUDE ${fusel_headers}/fusel-vexcl
                    LINK $<TARGET_NAME_IF_EXISTS:fusel::fft>)

set(fusel_mpi_NEEDS "MPI (Debian: libopenmpi-dev)")
if(mpi IN_LIST fusel_wanted)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI QUIET COMPONENTS CXX)
  if(MPI_CXX_FOUND)
    # Its variables, since its target would be known only in this folder.
    fusel_add_component(mpi DEFINE ${MPI_CXX_COMPILE_DEFINITIONS} INCLUDE ${MPI_CXX_INCLUDE_DIRS} LINK ${MPI_CXX_LINK_FLAGS} ${MPI_CXX_LIBRARIES})
  endif()
endif()
