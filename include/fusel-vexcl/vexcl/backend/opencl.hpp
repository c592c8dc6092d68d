#pragma once

// VexCL has a header of this name.

#include <vexcl/vector.hpp>
