#pragma once

#include <fusel/codegen/histogram_kernel.hpp>
#include <fusel/container/vector.hpp>
#include <fusel/expr/axis_reductions.hpp>
#include <fusel/expr/views/permute.hpp>
#include <fusel/expr/views/reshape.hpp>
#include <fusel/expr/views/slice.hpp>

#include <bit>
#include <climits>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace fusel {
namespace detail {

inline bool fits_local_memory(const context_state& ctx, std::size_t counters) {
    for (const auto& p : ctx.parts)
        if (counters * sizeof(std::uint32_t) > p->kernels->traits.local_bytes) return false;
    return counters <= tuning::most_local_bins;
}

/// Runs a statement that tallies, and returns a row of `bins` counts for each of its work-groups.
inline storage run_tally(const statement& s, std::size_t bins) {
    plan work = plan_of(s);
    std::vector<std::size_t> cuts(s.ctx->size() + 1), slots;
    for (piece& p : work.pieces) {
        prepare(s, p, generate_histogram);
        p.tiles = tile_pass(s.code, p.kernel->form, shape_of_piece(s, p), 0, s.effort, p.kernel->text.layout,
                            s.ctx->parts[p.part]->kernels->traits);
        p.tiles.groups =
            std::max(p.tiles.groups, shape_of_piece(s, p).count() / index_32_limit); // no counter overflows
        p.tiles.items = bins;
        slots.push_back((cuts[p.part + 1] - cuts[p.part]) / bins);
        for (std::size_t d = p.part + 1; d < cuts.size(); ++d) cuts[d] += p.tiles.groups * bins;
    }
    storage rows(*s.ctx, sizeof(std::uint32_t), cuts);
    launch_all(s, work, [&](std::size_t k) { return scratch_use{rows.handle(work.pieces[k].part), slots[k]}; });
    return rows;
}

/// How often each number below `bins` is among `places`, whose other elements equal `bins`.
template <class Places> vector<std::size_t> count_places(const context& ctx, const Places& places, std::size_t bins) {
    const std::size_t n = places.size(), counters = std::bit_ceil(bins + 1);
    if (fits_local_memory(state_of(ctx), counters)) {
        statement s(&state_of(ctx), shape::line(n));
        const value_id place = record<int>(places, s, {position_map});
        s.code.outputs.push_back(
            {.kind = op::tally, .of = type::u32, .in = {place, no_value, no_value}, .slot = counters});
        const auto rows = tree_over<std::uint32_t>(run_tally(s, bins));
        return fusel::sum(fusel::reshape(rows, rows.size() / bins, bins), axis(0));
    }
    const auto by_atomics = [&]<class Counter>(Counter one) {
        vector<Counter> counts(ctx, bins + 1);
        fusel::scatter_add(counts, places, one);
        return vector<std::size_t>(fusel::slice(counts, 0, bins));
    };
    return n <= UINT32_MAX ? by_atomics(std::uint32_t{1}) : by_atomics(std::uint64_t{1});
}

} // namespace detail

/// How many elements fall in each of `bins` equal intervals from `low` to `high`. As in NumPy, the last includes
/// `high`, and NaN and what lies outside are left out. Integers are placed as `double`. Throws `invalid_argument`.
template <detail::real_expression E>
    requires(detail::tree_of<E>::traits.components == 0)
[[nodiscard]] vector<std::size_t> histogram(const E& e, detail::element_count bins, double low, double high) {
    using number = detail::as_floating<value_t<E>>;
    const auto first = static_cast<number>(low), last = static_cast<number>(high),
               count = static_cast<number>(bins.value);
    if (bins.value == 0 || bins.value >= INT_MAX)
        detail::fail<invalid_argument>({"a histogram cannot have ", static_cast<std::int64_t>(bins.value), " bins"});
    if (!(first < last) || !std::isfinite((last - first) * count))
        detail::fail<invalid_argument>(
            {"a histogram needs low < high, and a finite product of their distance and the bins"});
    detail::extent known;
    const std::size_t n = detail::shape_within(detail::borrow_tree(e), known).count();
    const context ctx = known.ctx != nullptr ? context(known.ctx->shared_from_this()) : context();
    if (n == 0) return vector<std::size_t>(ctx, bins);

    const auto x = fusel::cast<number>(fusel::flatten(e));
    const auto outside = static_cast<int>(bins.value);
    const auto place = fusel::min(fusel::cast<int>((x - first) * count / (last - first)), outside - 1);
    return detail::count_places(ctx, fusel::where(x >= first && x <= last, place, outside), bins.value);
}

} // namespace fusel
