#pragma once

// VexCL's interface, on fusel. The CMake target fusel::vexcl puts this folder on the include path.

#include <fusel/base/push_macros.inc>

#include <fusel/interop/compat/vexcl/constants.hpp>
#include <fusel/interop/compat/vexcl/enqueue.hpp>
#include <fusel/interop/compat/vexcl/eval.hpp>
#include <fusel/interop/compat/vexcl/gather.hpp>
#include <fusel/interop/compat/vexcl/generator.hpp>
#include <fusel/interop/compat/vexcl/logical.hpp>
#include <fusel/interop/compat/vexcl/mba.hpp>
#include <fusel/interop/compat/vexcl/multi_array.hpp>
#include <fusel/interop/compat/vexcl/multivector.hpp>
#include <fusel/interop/compat/vexcl/random.hpp>
#include <fusel/interop/compat/vexcl/reduce_by_key.hpp>
#include <fusel/interop/compat/vexcl/scan.hpp>
#include <fusel/interop/compat/vexcl/sort.hpp>
#include <fusel/interop/compat/vexcl/sparse/matrix.hpp>
#include <fusel/interop/compat/vexcl/spmat.hpp>
#include <fusel/interop/compat/vexcl/stencil.hpp>
#include <fusel/interop/compat/vexcl/tensordot.hpp>

#if __has_include(<vkFFT.h>)
#include <fusel/interop/compat/vexcl/fft.hpp>
#endif

#include <fusel/base/pop_macros.inc>
