#pragma once

// VexCL has a header of this name.

#include <vexcl/spmat.hpp>
