#pragma once

#include <fusel/ir/shape.hpp>
#include <fusel/runtime/storage.hpp>
#include <fusel/runtime/transfer.hpp>

#include <array>
#include <numeric>
#include <vector>

namespace fusel::detail {

/// Uninitialised lines, which the parts share by the context's weights.
storage make_grid(context_state& ctx, std::size_t element, std::size_t lines, std::size_t length,
                  cl_mem_flags flags = 0);

/// A caller's buffer as lines. The last needs no padding.
storage wrap_grid(context_state& ctx, std::size_t element, const cl::Buffer& buffer, line_grid grid);

/// Moves the lines of this process to or from host memory that has just those, without padding, and waits.
void transfer_own_lines(direction way, const storage& data, void* host);

/// The same with all lines, which every process has or gets.
void transfer_lines(direction way, const storage& data, void* host);

} // namespace fusel::detail

#ifndef FUSEL_COMPILED
#include <fusel/runtime/grid_storage.ipp>
#endif
