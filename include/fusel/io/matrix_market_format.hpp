#pragma once

#include <fusel/graph/sparse_structure.hpp>
#include <fusel/ir/type.hpp>
#include <fusel/runtime/context.hpp>

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

namespace fusel::detail {

/// The entries of a Matrix Market file, or some that go into one. Indices start at 0.
struct market_entries {
    std::size_t rows = 0, cols = 0;
    bool is_dense = false, is_complex = false;
    index_list i{}, j{};
    std::vector<double> real{}, imag{};
};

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
