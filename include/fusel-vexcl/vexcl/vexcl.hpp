#pragma once

// VexCL's interface, on fusel. The CMake target fusel::vexcl puts this folder on the include path.

#include <fusel/base/push_macros.inc>

#include <vexcl/constants.hpp>
#include <vexcl/enqueue.hpp>
#include <vexcl/eval.hpp>
#include <vexcl/gather.hpp>
#include <vexcl/generator.hpp>
#include <vexcl/logical.hpp>
#include <vexcl/mba.hpp>
#include <vexcl/multi_array.hpp>
#include <vexcl/multivector.hpp>
#include <vexcl/random.hpp>
#include <vexcl/reduce_by_key.hpp>
#include <vexcl/scan.hpp>
#include <vexcl/sort.hpp>
#include <vexcl/sparse/matrix.hpp>
#include <vexcl/spmat.hpp>
#include <vexcl/stencil.hpp>
#include <vexcl/tensordot.hpp>

#if __has_include(<vkFFT.h>)
#include <vexcl/fft.hpp>
#endif

#include <fusel/base/pop_macros.inc>
