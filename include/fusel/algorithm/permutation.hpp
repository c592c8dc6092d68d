#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/algorithm/random.hpp>
#include <fusel/algorithm/sort.hpp>

#include <concepts>
#include <cstdint>

namespace fusel {

/// The numbers from 0 to `n - 1` in a random order, which depends on `n` and the seed alone. Throws `out_of_memory`.
template <std::convertible_to<std::uint64_t> Seed>
[[nodiscard]] vector<detail::position_t<Seed>> permutation(const context& ctx, detail::element_count n, Seed seed,
                                                           detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    return fusel::argsort(fusel::random_bits<std::uint64_t>(seed, iota(ctx, n)));
}

} // namespace fusel

#include <fusel/base/pop_macros.inc>
