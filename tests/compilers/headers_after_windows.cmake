# Compiles each public header alone for Windows, after <windows.h>, whose macros it must hide and then give back.
include(${CMAKE_CURRENT_LIST_DIR}/../support/scripts.cmake)

# The public headers are those that fusel.hpp lists, and those that the manual names as <fusel/...> for its users.
file(GLOB_RECURSE pages ${SOURCE}/docs/*.md)
list(FILTER pages EXCLUDE REGEX "/(architecture|architecture-of-programs|extending|testing)\\.md$")
set(headers fusel/interop/odeint.hpp fusel/interop/ublas.hpp)
foreach(page IN LISTS pages ITEMS ${SOURCE}/README.md ${SOURCE}/include/fusel/fusel.hpp)
  file(READ ${page} text)
  string(REGEX MATCHALL "<fusel/[a-z0-9_/]+\\.hpp>" named "${text}")
  list(TRANSFORM named REPLACE "[<>]" "")
  list(APPEND headers ${named})
endforeach()
list(REMOVE_DUPLICATES headers)
# These need libraries that are not installed for MinGW.
list(FILTER headers EXCLUDE REGEX "interop/(clblast|fft|mpi)")

set(compile ${MINGW} -std=c++20 -DFUSEL_COMPILED -I${SOURCE}/include -isystem ${LIBRARIES})
# MinGW's C++ library turns off the macros min and max, which <windows.h> has under other compilers.
file(WRITE ${SCRATCH}/first.hpp "#include <windows.h>
#define min(a, b) (((a) < (b)) ? (a) : (b))
#define max(a, b) (((a) > (b)) ? (a) : (b))
")
expect(0 "^$" ${compile} -x c++-header first.hpp -o first.hpp.gch)

set(failures "")
foreach(header IN LISTS headers)
  file(WRITE ${SCRATCH}/alone.cpp "#include <${header}>
#if !defined(min) || !defined(max) || !defined(near) || !defined(interface)
#error \"a macro of windows.h is lost\"
#endif
")
  execute_process(COMMAND ${compile} -include first.hpp -fsyntax-only -fmax-errors=1 alone.cpp
                  WORKING_DIRECTORY ${SCRATCH} RESULT_VARIABLE result ERROR_VARIABLE errors)
  if(NOT result STREQUAL 0)
    string(APPEND failures "<${header}>:\n${errors}\n")
  endif()
endforeach()
if(NOT failures STREQUAL "")
  fail("${failures}")
endif()

finish()
