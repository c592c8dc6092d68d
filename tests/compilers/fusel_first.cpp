// No name or macro of fusel's breaks a header that follows it.
#include "all_of_fusel.hpp"

#include "other_libraries.hpp"
