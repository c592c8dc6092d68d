# Sets fusel_VERSION, such as 1.2.3, from <fusel/version.hpp>.

file(STRINGS ${CMAKE_CURRENT_LIST_DIR}/../include/fusel/version.hpp fusel_VERSION
     REGEX "^#define FUSEL_VERSION_(MAJOR|MINOR|PATCH) ")
list(TRANSFORM fusel_VERSION REPLACE "[^0-9]" "")
list(JOIN fusel_VERSION . fusel_VERSION)
