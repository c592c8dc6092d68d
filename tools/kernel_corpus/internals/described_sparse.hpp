#pragma once

// Assembling a sparse matrix needs the results of kernels, so the corpus describes one through fusel's internals.
// Those change, so each side of a comparison uses its own copy of this folder, if it has one.

#include <fusel/fusel.hpp>

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

/// A square matrix of `n` rows, whose parts each need 100 elements of their neighbours. Long rows are split in two
/// stages.
template <class T>
fusel::sparse_matrix<T> described_sparse(const fusel::context& ctx, std::size_t n, std::size_t longest_row) {
    namespace detail = fusel::detail;
    constexpr std::size_t halo = 100, longest_run = 32;
    const std::size_t run = std::min(longest_row, longest_run), parts = ctx.size();
    detail::sparse_pattern a(ctx, n, n);
    a.nonzeros = n * run;
    a.is_split = longest_row > longest_run;

    const auto for_each_row = [&](std::size_t element_bytes, std::size_t count) {
        std::vector<std::size_t> cuts = a.row_cuts;
        for (std::size_t& cut : cuts) cut *= count;
        return detail::make_cut(state_of(ctx), element_bytes, cuts);
    };
    std::vector<detail::sell_sizes> sizes;
    for (std::size_t d = 0; d < parts; ++d) {
        const std::size_t rows = a.row_cuts[d + 1] - a.row_cuts[d];
        sizes.push_back({rows, detail::sell_choices_for(detail::part_context(ctx, d)).shift, rows * run, run});
    }
    for (int stage = 0; stage < (a.is_split ? 2 : 1); ++stage) {
        detail::describe_stage(ctx, a, sizes);
        a.on_devices.push_back({for_each_row(sizeof(int), 1), for_each_row(sizeof(int), run)});
    }
    if (a.is_split) a.totals = for_each_row(sizeof(int), 1);

    detail::index_list sent(parts), received(parts);
    const auto add_route = [&](std::size_t from, std::size_t to) {
        a.routes.push_back({from, to, detail::place_at(sent[from]), detail::place_at(received[to]), halo});
        sent[from] += halo;
        received[to] += halo;
    };
    for (std::size_t d = 1; d < parts; ++d) {
        add_route(d, d - 1);
        add_route(d - 1, d);
    }
    a.ghost_cuts = detail::cuts_after(received);
    a.wanted = detail::make_cut(state_of(ctx), sizeof(int), detail::cuts_after(sent));

    detail::storage values = for_each_row(sizeof(T), run);
    return fusel::sparse_matrix<T>(detail::with_pattern(std::move(values), std::move(a)));
}
