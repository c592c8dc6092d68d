# Compiles and runs the code in the README and in every page under docs/. gather.py says how a block is run.

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

# add_manual(target PAGES ... INTO sources... [INTEROP_INTO source]) makes the program, and a test for each page.
function(add_manual target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" INTEROP_INTO "PAGES;INTO")
  set(sources ${given_INTO} ${given_INTEROP_INTO})
  set(options --into ${given_INTO})
  if(given_INTEROP_INTO)
    list(APPEND options --interop-into ${given_INTEROP_INTO})
  endif()
  add_custom_command(OUTPUT ${sources} DEPENDS gather.py ${given_PAGES} VERBATIM
                     COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/gather.py ${given_PAGES} ${options})
  add_executable(${target} ${sources})
  target_link_libraries(${target} PRIVATE manual_main)

  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${given_PAGES})
  foreach(path IN LISTS given_PAGES)
    file(STRINGS ${path} fences ENCODING UTF-8 REGEX "^ *```cpp$")
    if(fences)
      file(RELATIVE_PATH page ${PROJECT_SOURCE_DIR} ${path})
      set(folder ${CMAKE_CURRENT_BINARY_DIR}/files/${page}) # for the files that the page's code writes
      file(MAKE_DIRECTORY ${folder})
      add_test(NAME manual/${page} COMMAND ${target} ${page} WORKING_DIRECTORY ${folder})
      set_tests_properties(manual/${page} PROPERTIES ENVIRONMENT "${cache};${mpi_settings}" LABELS quick)
    endif()
  endforeach()
endfunction()

add_library(manual_main OBJECT main.cpp)
target_include_directories(manual_main PUBLIC .)
target_link_libraries(manual_main PUBLIC fusel::compiled)

add_manual(readme PAGES ${PROJECT_SOURCE_DIR}/README.md INTO readme.cpp)

# Each source file pays for fusel's headers, so there are few; one alone would take too much memory.
file(GLOB_RECURSE pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/*.md)
add_manual(pages PAGES ${pages} INTO pages_1.cpp pages_2.cpp pages_3.cpp INTEROP_INTO pages_interop.cpp)
target_link_libraries(pages PRIVATE fusel::fft fusel::mpi fusel::vexcl Eigen3::Eigen)
