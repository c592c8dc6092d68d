# fusel_strict: what the project's own programs link. It is fusel::compiled with warnings, and is never installed.

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
add_library(fusel_warnings INTERFACE)
add_library(fusel_strict INTERFACE)
target_link_libraries(fusel_strict INTERFACE fusel::compiled fusel_warnings)
target_link_libraries(fusel_implementation PRIVATE fusel_warnings)
target_compile_options(fusel_warnings INTERFACE
  "$<$<COMPILE_LANG_AND_ID:CXX,GNU,Clang,AppleClang>:-Wall;-Wextra;-Wpedantic;-Wshadow>")
