// The one source file of fusel::compiled.
#include <fusel/implementation.hpp>
