#pragma once

// VexCL has a header of this name. Its names are in core/left_out.hpp.

#include <vexcl/vector.hpp>
