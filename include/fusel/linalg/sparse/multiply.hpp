#pragma once

#include <fusel/linalg/sparse/merge_rows.hpp>
#include <fusel/linalg/sparse/store.hpp>

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

// Sparse times sparse. Each entry of the product adds its terms in the order of the left factor's columns.
namespace fusel::detail {

template <class T, class I> row_arrays arrays_of(const local_rows<T, I>& rows) {
    return {&storage_of(rows.starts), &storage_of(rows.columns), &storage_of(rows.values)};
}

template <class T, class I>
local_rows<T> merged_rows(const local_rows<T, I>& a, const local_rows<T, I>& b, std::size_t ways) {
    const context ctx = a.starts.context();
    local_rows<T, I> c{vector<I>(ctx, a.starts.size()), {}, {}};
    merge_rows(merge_phase::count, type_of<T>, ways, arrays_of(a), arrays_of(b), arrays_of(c));
    fusel::exclusive_scan(c.starts, c.starts);
    c.columns = vector<I>(ctx, total_of(c.starts), uninitialized);
    c.values = vector<T>(ctx, c.columns.size(), uninitialized);
    merge_rows(merge_phase::write, type_of<T>, ways, arrays_of(a), arrays_of(b), arrays_of(c));
    return c;
}

/// The terms `a(i, k) * b(k, j)` of a product, numbered by the entry of `a` and then by that of `b`.
template <class T, class I> class product_terms {
public:
    product_terms(const local_rows<T, I>& a, const local_rows<T, I>& b)
        : a_(a), b_(b), row_of_entry_(owners_of(a.starts, a.columns.size())),
          first_term_(starts_of(vector<I>(picked(lengths_of(b.starts), a.columns)))) {}

    /// Waits.
    [[nodiscard]] std::size_t count() const { return total_of(first_term_); }

    /// Some of the terms, each with the key of its place in the product.
    [[nodiscard]] entries<T> batch(std::size_t first, std::size_t size, const entry_keys& code) const {
        const vector<I> entry_of_a = owners_of(first_term_, size, as_index(first));
        const auto row_start_in_b = picked(b_.starts, picked(a_.columns, entry_of_a));
        const auto place_in_row = element_index() + as_index(first) - picked(first_term_, entry_of_a);
        const vector<I> entry_of_b = row_start_in_b + place_in_row;
        return {code.of(picked(row_of_entry_, entry_of_a), picked(b_.columns, entry_of_b)),
                picked(a_.values, entry_of_a) * picked(b_.values, entry_of_b)};
    }

private:
    const local_rows<T, I>& a_;
    const local_rows<T, I>& b_;
    vector<I> row_of_entry_; // for each entry of `a`
    vector<I> first_term_;   // for each entry of `a`, and then the number of all terms
};

/// Replaces several lists of entries by one, which has them all in their order.
template <class T, class I> void join_lists(std::vector<entries<T, I>>& lists) {
    std::vector<const storage*> keys, values;
    for (const entries<T, I>& list : lists) {
        keys.push_back(&storage_of(list.keys));
        values.push_back(&storage_of(list.values));
    }
    lists[0] = {vector_over<I>(end_to_end(keys)), vector_over<T>(end_to_end(values))};
    lists.resize(1);
}

/// The product for rows of any length. It lists the terms, sorts them by their places, and adds up those of one place.
/// It does so in batches, since all terms may not fit in memory.
template <class T, class I>
local_rows<T> sorted_terms(const local_rows<T, I>& a, const local_rows<T, I>& b, std::size_t cols) {
    const context ctx = a.starts.context();
    const entry_keys code{a.rows(), cols};
    const auto add_up = [&](entries<T>& terms) {
        sort_entries(terms, 0, code.all_bits());
        add_repeats(terms);
    };

    const product_terms<T, I> terms(a, b);
    const std::size_t total = terms.count();
    const std::size_t batch_size =
        std::clamp<std::size_t>(capacity_of(state_of(ctx)) / 512, 1024, std::size_t{1} << 27U);
    std::vector<entries<T>> sums; // of each batch; a product without terms has one empty batch
    for (std::size_t first = 0; first < total || sums.empty(); first += batch_size) {
        sums.push_back(terms.batch(first, std::min(batch_size, total - first), code));
        // Where a batch ends depends on how `a` is split among the devices. For the same bits with any split, its terms
        // are added to the earlier sums one by one, and not to each other first.
        if (ctx.reproducible() && sums.size() > 1) join_lists(sums);
        add_up(sums.back());
    }
    if (sums.size() > 1) {
        join_lists(sums);
        add_up(sums[0]);
    }
    return as_rows(std::move(sums[0]), code, 0, a.rows());
}

/// The columns of `a` number the rows of `b`.
template <class T, class I>
local_rows<T> multiply_rows(const local_rows<T, I>& a, const local_rows<T, I>& b, std::size_t cols) {
    constexpr I few_ways = 8, most_ways = 64, longest_merged = 256;
    const context ctx = a.starts.context();
    if (a.columns.empty() || b.columns.empty())
        return {vector<I>(ctx, a.starts.size()), vector<I>(ctx), vector<T>(ctx)};
    const I ways = fusel::max(lengths_of(a.starts));
    const bool has_long_rows = ways > most_ways || fusel::max(lengths_of(b.starts)) > longest_merged;
    const bool driver_limits_loops = traits_of(ctx).most_iterations != 0;
    if (has_long_rows || driver_limits_loops) return sorted_terms(a, b, cols);
    return merged_rows(a, b, place_at(ways <= few_ways ? few_ways : most_ways));
}

/// Appends to each part's rows of `b` those that the ghosts of `a` name.
template <class T, class I> void fetch_ghost_rows(const sparse_pattern& a, std::vector<local_rows<T, I>>& b) {
    if (a.routes.empty()) return;
    const context ctx(a.ghosts.ctx);
    const std::vector<vector<I>> lengths =
        with_ghosts(a, vector_by_part<I>(ctx, [&](std::size_t d) { return lengths_of(b[d].starts); }));
    std::vector<vector<I>> places(ctx.size());
    index_list counts(a.routes.size());
    for_own_parts(ctx, [&](std::size_t d) {
        const vector<I> wanted = widened<I>(part_of(a.wanted, d)),
                        sent_at = starts_of(vector<I>(picked(lengths[d], wanted)));
        const vector<I> owners = owners_of(sent_at, total_of(sent_at));
        places[d] = picked(b[d].starts, picked(wanted, owners)) + element_index() - picked(sent_at, owners);
        for (std::size_t k = 0; k < counts.size(); ++k)
            if (const halo_route& r = a.routes[k]; r.from == d)
                counts[k] = sent_at[r.first_sent + r.count] - sent_at[r.first_sent];
    });
    add_up(ctx, counts);
    const auto fetch = [&]<class U>(vector<U> local_rows<T, I>::* list) {
        const storage arrived = send_along(
            a, storage_of(vector_by_part<U>(ctx, [&](std::size_t d) { return picked(b[d].*list, places[d]); })),
            &counts);
        for_own_parts(ctx,
                      [&](std::size_t d) { b[d].*list = end_to_end(b[d].*list, vector_over<U>(part_of(arrived, d))); });
    };
    fetch(&local_rows<T, I>::columns);
    fetch(&local_rows<T, I>::values);
    for_own_parts(ctx, [&](std::size_t d) { b[d].starts = starts_of(lengths[d]); });
}

/// The product of rows whose columns are numbered as `pattern` numbers them, and rows of `cols` columns.
template <class T>
rows_by_part<T> multiply(const sparse_pattern& pattern, const rows_by_part<T>& a, rows_by_part<T> b, std::size_t cols) {
    fetch_ghost_rows(pattern, b);
    for_own_parts(context(pattern.ghosts.ctx), [&](std::size_t d) { b[d] = multiply_rows(a[d], b[d], cols); });
    return b;
}

} // namespace fusel::detail
