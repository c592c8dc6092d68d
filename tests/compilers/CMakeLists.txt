# Syntax checks with other compilers, and beside other libraries' headers. They need nothing built.

# A compiler with a system root of its own must see the libraries' headers, but not the host's C library beside them.
# So one folder has links to them all.
get_target_property(eigen_folder Eigen3::Eigen INTERFACE_INCLUDE_DIRECTORIES)
file(GLOB vkfft_files ${FUSEL_VKFFT_INCLUDE_DIR}/vkFFT*)
set(libraries ${CMAKE_CURRENT_BINARY_DIR}/libraries)
file(MAKE_DIRECTORY ${libraries})
foreach(library ${FUSEL_BOOST_INCLUDE_DIR}/boost ${FUSEL_CLHPP_INCLUDE_DIR}/CL ${eigen_folder}/Eigen ${vkfft_files})
  cmake_path(GET library FILENAME name)
  file(CREATE_LINK ${library} ${libraries}/${name} SYMBOLIC)
endforeach()

get_target_property(mpi_flags fusel::mpi INTERFACE_INCLUDE_DIRECTORIES)
list(TRANSFORM mpi_flags PREPEND -isystem)

function(add_syntax_test name compiler)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE files)
  add_part_test(compilers/${name} compilers
    COMMAND ${compiler} -std=c++20 -fsyntax-only -Wall -Wextra -Wpedantic -Wshadow -Werror
            -I${PROJECT_SOURCE_DIR}/include -isystem${libraries} ${mpi_flags} -DOMPI_SKIP_MPICXX ${files})
endfunction()

set(both_orders tests/compilers/fusel_first.cpp tests/compilers/fusel_last.cpp)
add_syntax_test(include_order ${CMAKE_CXX_COMPILER} ${both_orders})

# The variable names a conda environment that has both compilers. Between them, the two programs use the views, the
# algorithms, the sparse matrices and the solvers.
if(DEFINED ENV{FUSEL_NEWEST_COMPILERS})
  set(programs ${both_orders} tests/programs/numpy_oracle.cpp examples/matrix_market.cpp)
  add_syntax_test(newest_gcc $ENV{FUSEL_NEWEST_COMPILERS}/bin/g++ ${programs})
  add_syntax_test(newest_clang $ENV{FUSEL_NEWEST_COMPILERS}/bin/clang++ ${programs})
else()
  leave_out(compilers "the newest g++ and Clang" "FUSEL_NEWEST_COMPILERS")
endif()

find_program(FUSEL_MINGW NAMES x86_64-w64-mingw32-g++-posix)
if(FUSEL_MINGW)
  add_script_test(compilers/headers_after_windows compilers -DMINGW=${FUSEL_MINGW} -DLIBRARIES=${libraries})
  set_tests_properties(compilers/headers_after_windows PROPERTIES COST 500)
else()
  leave_out(compilers "each header after windows.h" "MinGW")
endif()
