#pragma once

// VexCL has a header of this name.

#include <fusel/interop/compat/vexcl/vector.hpp>
