# The targets beside fusel::fusel, for the source tree and the installed package alike.

function(fusel_add_component name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" "DEFINE;INCLUDE;LINK")
  if(NOT TARGET fusel::${name})
    add_library(fusel::${name} INTERFACE IMPORTED GLOBAL)
    target_compile_definitions(fusel::${name} INTERFACE ${given_DEFINE})
    target_include_directories(fusel::${name} INTERFACE ${given_INCLUDE})
    target_link_libraries(fusel::${name} INTERFACE ${given_LINK} fusel::fusel)
  endif()
endfunction()

# The runtime is built by the project that links it, with that project's compiler and flags. The imported name lets that
# project export targets of its own which link it.
function(fusel_add_compiled)
  if(NOT TARGET fusel_implementation)
    add_library(fusel_implementation STATIC EXCLUDE_FROM_ALL ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/fusel-implementation.cpp)
    target_compile_definitions(fusel_implementation PRIVATE FUSEL_COMPILED)
    target_link_libraries(fusel_implementation PUBLIC fusel::fusel)
    set_target_properties(fusel_implementation PROPERTIES POSITION_INDEPENDENT_CODE ON)
  endif()
  fusel_add_component(compiled DEFINE FUSEL_COMPILED LINK fusel_implementation)
endfunction()

function(fusel_find_clblast)
  find_path(FUSEL_CLBLAST_INCLUDE_DIR clblast.h)
  mark_as_advanced(FUSEL_CLBLAST_INCLUDE_DIR)
  if(NOT FUSEL_CLBLAST_INCLUDE_DIR)
    return()
  endif()

  # The library beside the header comes first. vcpkg has a second one under debug/, which an ordinary search would give
  # to every configuration of a multi-configuration build.
  cmake_path(GET FUSEL_CLBLAST_INCLUDE_DIR PARENT_PATH prefix)
  find_library(FUSEL_CLBLAST_LIBRARY clblast PATHS ${prefix}/lib NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
  find_library(FUSEL_CLBLAST_LIBRARY clblast)
  find_library(FUSEL_CLBLAST_LIBRARY_DEBUG clblast PATHS ${prefix}/debug/lib NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
  mark_as_advanced(FUSEL_CLBLAST_LIBRARY FUSEL_CLBLAST_LIBRARY_DEBUG)
  if(NOT FUSEL_CLBLAST_LIBRARY)
    return()
  endif()

  set(library ${FUSEL_CLBLAST_LIBRARY})
  if(FUSEL_CLBLAST_LIBRARY_DEBUG)
    set(library "$<IF:$<CONFIG:Debug>,${FUSEL_CLBLAST_LIBRARY_DEBUG},${FUSEL_CLBLAST_LIBRARY}>")
  endif()
  fusel_add_component(clblast DEFINE FUSEL_WITH_CLBLAST INCLUDE ${FUSEL_CLBLAST_INCLUDE_DIR} LINK ${library})
endfunction()

function(fusel_find_fft)
  find_path(FUSEL_VKFFT_INCLUDE_DIR vkFFT.h PATH_SUFFIXES VkFFT vkFFT)
  mark_as_advanced(FUSEL_VKFFT_INCLUDE_DIR)
  if(FUSEL_VKFFT_INCLUDE_DIR)
    fusel_add_component(fft INCLUDE ${FUSEL_VKFFT_INCLUDE_DIR})
  endif()
endfunction()

function(fusel_find_mpi)
  # fusel works with or without MPI's C++ bindings. FindMPI caches its default for them, which would override a
  # default that the project states later.
  set(project_has_chosen OFF)
  if(DEFINED MPI_CXX_SKIP_MPICXX)
    set(project_has_chosen ON)
  endif()
  fusel_find_by_module(MPI COMPONENTS CXX)
  if(NOT project_has_chosen)
    unset(MPI_CXX_SKIP_MPICXX CACHE)
  endif()
  if(MPI_CXX_FOUND)
    # Its variables, since its target would be known only in this folder.
    fusel_add_component(mpi DEFINE ${MPI_CXX_COMPILE_DEFINITIONS} INCLUDE ${MPI_CXX_INCLUDE_DIRS}
                        LINK ${MPI_CXX_LINK_FLAGS} ${MPI_CXX_LIBRARIES})
  endif()
endfunction()

# Defines fusel::compiled, fusel::vexcl, and each component that is named after the include folder, if its library is found.
function(fusel_find_components include_folder)
  set(CMAKE_FIND_REQUIRED OFF)
  fusel_add_compiled()
  # Without the quotes, a project's variable of the same name would be read.
  if("clblast" IN_LIST ARGN)
    fusel_find_clblast()
  endif()
  if("fft" IN_LIST ARGN)
    fusel_find_fft()
  endif()
  if("mpi" IN_LIST ARGN)
    fusel_find_mpi()
  endif()
  # Its folder is on the include path of those who link it, and of nobody else.
  fusel_add_component(vexcl DEFINE CL_HPP_ENABLE_EXCEPTIONS INCLUDE ${include_folder}/fusel-vexcl
                      LINK $<TARGET_NAME_IF_EXISTS:fusel::fft>)
endfunction()
