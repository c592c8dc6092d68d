#pragma once

// Include this in one source file of a program whose files are all compiled with FUSEL_COMPILED. The CMake target
// fusel::compiled does both.

#ifndef FUSEL_COMPILED
#ifdef FUSEL_DETAIL_API
#error "<fusel/implementation.hpp> is for programs that define FUSEL_COMPILED in every source file"
#endif
#define FUSEL_COMPILED
#endif

#include <fusel/base/push_macros.inc>

#include <fusel/algorithm/compress.ipp>
#include <fusel/algorithm/histogram.ipp>
#include <fusel/algorithm/inner_products.ipp>
#include <fusel/algorithm/recurrence.ipp>
#include <fusel/algorithm/scan.ipp>
#include <fusel/algorithm/searchsorted.ipp>
#include <fusel/algorithm/signals.ipp>
#include <fusel/algorithm/sort.ipp>
#include <fusel/algorithm/sort_along.ipp>
#include <fusel/base/error.ipp>
#include <fusel/base/text.ipp>
#include <fusel/container/by_part.ipp>
#include <fusel/container/copy.ipp>
#include <fusel/container/copy_async.ipp>
#include <fusel/container/kernel.ipp>
#include <fusel/container/mapped_range.ipp>
#include <fusel/container/ownership.ipp>
#include <fusel/container/show.ipp>
#include <fusel/derivative/derivatives.ipp>
#include <fusel/exec/division_by_scalar.ipp>
#include <fusel/exec/driver_writes.ipp>
#include <fusel/exec/fuse.ipp>
#include <fusel/exec/mixed_signs.ipp>
#include <fusel/exec/small_powers.ipp>
#include <fusel/exec/statement.ipp>
#include <fusel/exec/whole_scatters.ipp>
#include <fusel/exec/wide_numbers.ipp>
#include <fusel/expr/axis_reductions.ipp>
#include <fusel/expr/captured_numbers.ipp>
#include <fusel/expr/control_flow.ipp>
#include <fusel/expr/opencl_function.ipp>
#include <fusel/expr/pointer.ipp>
#include <fusel/expr/shared_storage.ipp>
#include <fusel/expr/symbolic.ipp>
#include <fusel/expr/views/permute.ipp>
#include <fusel/graph/array_graph.ipp>
#include <fusel/graph/host_number.ipp>
#include <fusel/io/matrix_market_format.ipp>
#include <fusel/io/npy.ipp>
#include <fusel/ir/interned.ipp>
#include <fusel/linalg/dense/spectra.ipp>
#include <fusel/linalg/dense/stacks.ipp>
#include <fusel/linalg/dense/systems.ipp>
#include <fusel/linalg/einsum.ipp>
#include <fusel/linalg/matrix_product.ipp>
#include <fusel/linalg/solvers/ilu0_kernels.ipp>
#include <fusel/linalg/sparse/merge_rows.ipp>
#include <fusel/linalg/sparse/pattern.ipp>
#include <fusel/runtime/bandwidth.ipp>
#include <fusel/runtime/context.ipp>
#include <fusel/runtime/device_info.ipp>
#include <fusel/runtime/exit.ipp>
#include <fusel/runtime/filter.ipp>
#include <fusel/runtime/grid_storage.ipp>
#include <fusel/runtime/opencl.ipp>
#include <fusel/runtime/pinned_allocator.ipp>
#include <fusel/runtime/process_wide.ipp>
#include <fusel/runtime/queues.ipp>
#include <fusel/runtime/storage.ipp>
#include <fusel/runtime/transfer.ipp>
#include <fusel/runtime/weights.ipp>

#include <fusel/base/pop_macros.inc>
