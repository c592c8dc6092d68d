// No name or macro of an earlier header breaks fusel.
#include "other_libraries.hpp"

#include "all_of_fusel.hpp"
