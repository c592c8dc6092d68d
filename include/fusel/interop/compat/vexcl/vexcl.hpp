#pragma once

// VexCL's interface, on fusel. The CMake target fusel::vexcl puts this folder on the include path.

#include <fusel/base/push_macros.inc>

#include <fusel/interop/compat/vexcl/constants.hpp>
#include <fusel/interop/compat/vexcl/function.hpp>
#include <fusel/interop/compat/vexcl/multivector.hpp>
#include <fusel/interop/compat/vexcl/random.hpp>
#include <fusel/interop/compat/vexcl/reduce_by_key.hpp>
#include <fusel/interop/compat/vexcl/reductor.hpp>
#include <fusel/interop/compat/vexcl/scan.hpp>
#include <fusel/interop/compat/vexcl/sort.hpp>
#include <fusel/interop/compat/vexcl/spmat.hpp>
#include <fusel/interop/compat/vexcl/vector_view.hpp>

#include <fusel/base/pop_macros.inc>
