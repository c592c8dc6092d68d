#pragma once

#include <fusel/exec/statement_watcher.hpp>
#include <fusel/linalg/sparse/layout.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

// From each part's rows to the storage of a sparse matrix, and back.
namespace fusel::detail {

/// Numbers the columns of a part as it reads them, and returns its ghosts. Waits if there can be any.
template <class I> vector<I> localize_columns(vector<I>& columns, const sparse_pattern& a, std::size_t d) {
    const I first = as_index(a.column_cuts[d]), held = a.held_columns[d];
    if (place_at(held) == a.cols()) return vector<I>(columns.context());
    const auto is_own = columns >= first && columns < first + held;
    vector<I> named = fusel::compress(columns, !is_own);
    fusel::sort(named);
    named = fusel::unique(named);
    columns = fusel::where(is_own, columns - first, held + fusel::searchsorted(named, columns));
    return vector<I>(named); // without spare capacity
}

/// The storage of a matrix that has these rows, whose columns rise. Waits.
template <class T, class I>
storage store_rows(const context& ctx, const entry_keys& code, std::vector<local_rows<T, I>> parts) {
    const auto largest = [&](const auto& find) { return place_at(std::ranges::max(numbers_by_part(ctx, find))); };
    sparse_pattern a(ctx, code.rows, code.cols);
    a.nonzeros = cuts_after(numbers_by_part(ctx, [&](std::size_t d) { return parts[d].columns.size(); })).back();
    a.ghosts = shared(
        storage_of(vector_by_part<I>(ctx, [&](std::size_t d) { return localize_columns(parts[d].columns, a, d); })));

    std::vector<std::vector<sell_stage<I>>> stages(ctx.size());
    std::vector<vector<I>> totals(ctx.size());
    const std::size_t any_needs_splitting = largest([&](std::size_t d) {
        const sell_stage<I>& whole_rows = stages[d].emplace_back(parts[d].starts);
        return needs_splitting(parts[d].starts.context(), whole_rows);
    });
    a.is_split = any_needs_splitting > 0;
    const std::size_t depth = largest([&](std::size_t d) {
        if (!a.is_split) {
            stages[d][0].place_rows(parts[d].starts);
            return std::size_t{1};
        }
        row_splitter<I> pieces(parts[d].starts);
        stages[d][0] = pieces.next_stage();
        while (!pieces.is_done()) stages[d].push_back(pieces.next_stage());
        totals[d] = std::move(pieces.totals);
        return stages[d].size();
    });
    const std::size_t reach = largest([&](std::size_t d) {
        return std::max({stages[d][0].slots, parts[d].rows(), place_at(a.held_columns[d]) + a.ghosts.part_size(d)});
    });
    a.index = reach <= std::size_t{1} << 30U ? type::i32 : type::i64;

    const auto list = [&](const auto& make) {
        return storage_by_part(ctx, size_of(a.index), [&](std::size_t d) { return narrowed(make(d), a.index); });
    };
    for (std::size_t level = 0; level < depth; ++level) {
        std::vector<sell_sizes> sizes(ctx.size());
        for (std::size_t d = 0; d < ctx.size(); ++d) {
            stages[d].resize(depth);
            sizes[d] = stages[d][level];
        }
        describe_stage(ctx, a, sizes);
        storage starts = list([&](std::size_t d) { return shared(stages[d][level].starts); });
        storage indices = list([&](std::size_t d) {
            const sell_stage<I>& stage = stages[d][level];
            return stage.filled(level == 0 ? parts[d].columns : stage.terms, I{-1});
        });
        a.on_devices.push_back({std::move(starts), std::move(indices)});
    }
    a.row_starts = list([&](std::size_t d) {
        return stages[d][0].places.nparts() > 0 || a.is_split ? shared(parts[d].starts) : vector<I>();
    });
    if (a.is_split) a.totals = list([&](std::size_t d) { return shared(totals[d]); });
    find_routes(a);
    const vector<T> values =
        vector_by_part<T>(ctx, [&](std::size_t d) { return stages[d][0].filled(parts[d].values, T{}); });
    return with_pattern(shared(storage_of(values)), std::move(a));
}

template <class I> vector<I> row_starts_of(const sparse_pattern& a, std::size_t d) {
    return widened<I>(part_of(a.row_starts.part_size(d) > 0 ? a.row_starts : a.on_devices[0].starts, d));
}

/// Other values on the pattern of `like`, from each part's own, row by row.
template <class T, class I, class ValuesOf> storage store_values(const storage& like, const ValuesOf& values_of) {
    const sparse_pattern& a = *pattern_of(like);
    storage values = shared(storage_of(vector_by_part<T>(context(like.ctx), [&](std::size_t d) {
        return stage_of_entries(row_starts_of<I>(a, d), a.is_split).filled(values_of(d), T{});
    })));
    values.pattern = like.pattern;
    return values;
}

/// The storage of a matrix with the same pattern, and with `f` of each value. Its padding stays 0.
template <class U, class T, class I = std::int64_t, class F> storage mapped_values(const storage& values, const F& f) {
    if (!values.ctx) return {};
    storage mapped = make_cut(*values.ctx, sizeof(U), values.offsets);
    assign(tree_over<U>(shared(mapped)),
           fusel::where(widened<I>(shared(pattern_of(values)->on_devices[0].indices)) >= 0,
                        fusel::cast<U>(f(tree_over<T>(shared(values)))), constant<0>));
    mapped.pattern = values.pattern;
    return mapped;
}

/// The rows of a matrix, with columns as each part numbers them. Waits.
template <class T, class I = std::int64_t> rows_by_part<T> local_rows_of(const storage& values) {
    if (watcher_that_follows(values) != nullptr)
        fail<unsupported>(
            {"a sparse matrix's transpose, sum, product with another, diagonal, entries and preconditioners "
             "have no derivative, but its values depend on an input; if they should count as constants, use "
             "stop_gradient of the matrix"});
    const sparse_pattern& a = *pattern_of(values);
    rows_by_part<T> parts(values.blocks.size());
    for_own_parts(context(values.ctx), [&](std::size_t d) {
        vector<I> starts = row_starts_of<I>(a, d);
        const sell_stage<I> stage = stage_of_entries(starts, a.is_split);
        parts[d] = {std::move(starts), stage.items_in(widened<I>(part_of(a.on_devices[0].indices, d))),
                    stage.items_in(vector_over<T>(part_of(values, d)))};
    });
    return parts;
}

/// Gives the columns of part `d` their numbers in the whole matrix.
template <class I> void globalize_columns(vector<I>& columns, const sparse_pattern& a, std::size_t d) {
    const I first = as_index(a.column_cuts[d]), held = a.held_columns[d];
    if (a.ghosts.part_size(d) > 0)
        columns =
            fusel::where(columns < held, columns + first, picked(vector_over<I>(part_of(a.ghosts, d)), columns - held));
    else if (first > 0)
        columns += first;
}

template <class T> rows_by_part<T> rows_of(const storage& values) {
    rows_by_part<T> parts = local_rows_of<T>(values);
    for_own_parts(context(values.ctx),
                  [&](std::size_t d) { globalize_columns(parts[d].columns, *pattern_of(values), d); });
    return parts;
}

/// The entries, row by row, with the keys `key_of(rows, columns)`.
template <class T, class I = std::int64_t, class KeyOf>
entries<T> entries_of(const storage& values, const KeyOf& key_of) {
    const context ctx(values.ctx);
    const rows_by_part<T> parts = rows_of<T>(values);
    return {vector_by_part<I>(ctx,
                              [&](std::size_t d) {
                                  return key_of(owners_of(parts[d].starts, parts[d].columns.size()) +
                                                    pattern_of(values)->first_rows[d],
                                                parts[d].columns);
                              }),
            vector_by_part<T>(ctx, [&](std::size_t d) { return shared(parts[d].values); })};
}

template <class T> entries<T> entries_of(const storage& values) {
    const entry_keys code{pattern_of(values)->rows(), pattern_of(values)->cols()};
    return entries_of<T>(values, [&](const auto& i, const auto& j) { return code.of(i, j); });
}

/// For each part, its own elements of a vector that is cut like the columns, and then its ghosts.
template <class T, class I = std::int64_t>
std::vector<vector<T>> with_ghosts(const sparse_pattern& a, const vector<T>& x) {
    const context ctx = x.context();
    storage arrived;
    if (!a.routes.empty())
        arrived = send_along(a, storage_of(vector_by_part<T>(ctx, [&](std::size_t d) {
                                 return picked(part_of(x, d), widened<I>(part_of(a.wanted, d)));
                             })));
    std::vector<vector<T>> parts(ctx.size());
    for_own_parts(ctx, [&](std::size_t d) {
        parts[d] = arrived.ctx ? end_to_end(part_of(x, d), vector_over<T>(part_of(arrived, d))) : part_of(x, d);
    });
    return parts;
}

} // namespace fusel::detail
