# Sets FUSEL_VERSION, such as 1.2.3, from <fusel/version.hpp>.

file(STRINGS ${CMAKE_CURRENT_LIST_DIR}/../include/fusel/version.hpp FUSEL_VERSION
     REGEX "^#define FUSEL_VERSION_(MAJOR|MINOR|PATCH) ")
list(TRANSFORM FUSEL_VERSION REPLACE "[^0-9]" "")
list(JOIN FUSEL_VERSION . FUSEL_VERSION)
