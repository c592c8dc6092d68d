#pragma once

#include <fusel/io/market_entries.hpp>
#include <fusel/ir/type.hpp>
#include <fusel/runtime/context.hpp>

#include <cstddef>
#include <functional>
#include <string>

namespace fusel::detail {

/// Every entry, also those that a symmetry stands for, if each fits `wanted`. Throws `invalid_argument` in all
/// processes.
market_entries read_market(const std::string& path, const context& ctx, type wanted);

/// Writes `count` entries, of which `fetch(first, last)` gives some. Those of a dense matrix go column by column.
void write_market(const std::string& path, const context& ctx, const market_entries& form, type of, std::size_t count,
                  const std::function<market_entries(std::size_t, std::size_t)>& fetch);

} // namespace fusel::detail

#ifndef FUSEL_COMPILED
#include <fusel/io/matrix_market_format.ipp>
#endif
