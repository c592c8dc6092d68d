#pragma once

#include <fusel/io/market_entries.hpp>
#include <fusel/ir/type.hpp>
#include <fusel/runtime/context.hpp>

#include <cstddef>
#include <filesystem>
#include <functional>
#include <vector>

namespace fusel::detail {

/// The file's matrix, with repeats added up and a symmetry filled in, if each value fits `wanted`. Throws
/// `invalid_argument` in all processes.
market_matrix read_market(const std::filesystem::path& path, const context& ctx, type wanted);

/// Writes `count` entries, of which `fetch(first, last)` gives some. Those of a dense matrix go column by column.
void write_market(const std::filesystem::path& path, const context& ctx, const market_shape& form, type of,
                  std::size_t count, const std::function<std::vector<market_entry>(std::size_t, std::size_t)>& fetch);

} // namespace fusel::detail

#ifndef FUSEL_COMPILED
#include <fusel/io/matrix_market_format.ipp>
#endif
