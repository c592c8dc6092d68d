#pragma once

// All of fusel that needs only OpenCL and Boost.

#include <fusel/base/push_macros.inc>

#include <fusel/algorithm/compress.hpp>
#include <fusel/algorithm/histogram.hpp>
#include <fusel/algorithm/inner_products.hpp>
#include <fusel/algorithm/keyed.hpp>
#include <fusel/algorithm/pairwise.hpp>
#include <fusel/algorithm/permutation.hpp>
#include <fusel/algorithm/random.hpp>
#include <fusel/algorithm/scan.hpp>
#include <fusel/algorithm/searchsorted.hpp>
#include <fusel/algorithm/selection.hpp>
#include <fusel/algorithm/signals.hpp>
#include <fusel/algorithm/sort.hpp>
#include <fusel/algorithm/sort_along.hpp>
#include <fusel/algorithm/sort_records.hpp>
#include <fusel/algorithm/sorted_ranges.hpp>
#include <fusel/algorithm/spline.hpp>
#include <fusel/algorithm/statistics.hpp>
#include <fusel/container/copy_async.hpp>
#include <fusel/container/kernel.hpp>
#include <fusel/container/like.hpp>
#include <fusel/container/matrix.hpp>
#include <fusel/container/multivector.hpp>
#include <fusel/container/scalar.hpp>
#include <fusel/container/tensor.hpp>
#include <fusel/container/vector.hpp>
#include <fusel/exec/fuse.hpp>
#include <fusel/expr/any_expression.hpp>
#include <fusel/expr/axis_reductions.hpp>
#include <fusel/expr/control_flow.hpp>
#include <fusel/expr/creation.hpp>
#include <fusel/expr/fixed_algebra.hpp>
#include <fusel/expr/opencl_function.hpp>
#include <fusel/expr/pointer.hpp>
#include <fusel/expr/reductions.hpp>
#include <fusel/expr/tie.hpp>
#include <fusel/expr/traced.hpp>
#include <fusel/expr/user_struct.hpp>
#include <fusel/expr/views/broadcast.hpp>
#include <fusel/expr/views/concat.hpp>
#include <fusel/expr/views/diff.hpp>
#include <fusel/expr/views/expand_dims.hpp>
#include <fusel/expr/views/flip.hpp>
#include <fusel/expr/views/pad.hpp>
#include <fusel/expr/views/permute.hpp>
#include <fusel/expr/views/reshape.hpp>
#include <fusel/expr/views/roll.hpp>
#include <fusel/expr/views/shift.hpp>
#include <fusel/expr/views/slice.hpp>
#include <fusel/expr/views/squeeze.hpp>
#include <fusel/expr/views/take.hpp>
#include <fusel/expr/views/tile.hpp>
#include <fusel/expr/views/transpose.hpp>
#include <fusel/io/npy.hpp>
#include <fusel/linalg/contraction.hpp>
#include <fusel/linalg/matrix_market.hpp>
#include <fusel/linalg/prod.hpp>
#include <fusel/linalg/solvers/amg.hpp>
#include <fusel/linalg/solvers/bicgstab.hpp>
#include <fusel/linalg/solvers/cg.hpp>
#include <fusel/linalg/solvers/gmres.hpp>
#include <fusel/linalg/solvers/ilu0.hpp>
#include <fusel/linalg/solvers/jacobi.hpp>
#include <fusel/linalg/solvers/lobpcg.hpp>
#include <fusel/linalg/sparse_arithmetic.hpp>
#include <fusel/runtime/context.hpp>
#include <fusel/runtime/pinned_allocator.hpp>

#ifdef FUSEL_WITH_CLBLAST
#include <fusel/interop/clblast.hpp>
#endif

#include <fusel/base/pop_macros.inc>
