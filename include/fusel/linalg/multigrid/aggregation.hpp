#pragma once

#include <fusel/algorithm/random.hpp>
#include <fusel/linalg/sparse/store.hpp>

#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

// Which unknowns are strongly coupled, and the aggregates that they form. Neither depends on how the rows are split.
namespace fusel::detail {

/// A length that none of one part's rows exceeds. Waits if they have many entries.
template <class T, class I> I row_length_bound(const local_rows<T, I>& own) {
    const I count = as_index(own.columns.size());
    if (count <= most_items_per_launch) return count;
    return fusel::max(lengths_of(own.starts));
}

/// `fold_runs` for one part's rows.
template <class I, class Start, class Fold>
auto fold_rows(const vector<I>& starts, I longest, const Start& start, const Fold& fold) {
    return fold_runs(fusel::slice(starts, 0, starts.size() - 1), ends_of(starts), longest, start, fold);
}

/// For each of one part's rows, the sum of an array of its entries. No row has more than `longest`.
template <class I, class T> vector<T> row_sums(const vector<I>& starts, I longest, const vector<T>& values) {
    static const auto total = traced([](auto first, auto last, auto start, auto entries) {
        return for_loop(first, last, start, [&](auto k, auto sum) { return sum + entries[k]; });
    });
    return fold_rows(starts, longest, T{}, [&](const auto& from, const auto& to, const auto& sum) {
        return total(from, to, sum, fusel::pointer(values));
    });
}

/// The couplings of one part's rows of a square matrix.
template <class T, class I = std::int64_t> struct couplings {
    vector<I> row;          ///< of each entry
    vector<T> phase;        ///< of each row's diagonal entry, or 1 if that is zero
    vector<real_t<T>> size; ///< of each row: the sum of its magnitudes
    vector<bool> strong;    ///< a diagonal entry is too

    /// An entry is strong if it opposes the diagonal by `threshold` times the most that one of its row does. A row that
    /// its diagonal dominates needs no coarse level, and has none.
    couplings(const local_rows<T, I>& a, I longest, double threshold) : row(owners_of(a.starts, a.columns.size())) {
        static const auto greatest = traced([](auto first, auto last, auto start, auto entries) {
            return for_loop(first, last, start, [&](auto k, auto most) { return fusel::fmax(most, entries[k]); });
        });
        const vector<T> diagonal = row_sums(a.starts, longest, vector<T>(fusel::where(a.columns == row, a.values, 0)));
        phase = fusel::where(diagonal != 0, diagonal / fusel::abs(diagonal), 1);
        size = row_sums(a.starts, longest, vector<real_t<T>>(fusel::abs(a.values)));
        const vector<real_t<T>> pull = -fusel::real(a.values * fusel::conj(picked(phase, row)));
        const vector<real_t<T>> most =
            fold_rows(a.starts, longest, real_t<T>{}, [&](const auto& from, const auto& to, const auto& so_far) {
                return greatest(from, to, so_far, fusel::pointer(pull));
            });
        const vector<real_t<T>> least =
            fusel::where(size > 1.05 * fusel::abs(diagonal), threshold * most, std::numeric_limits<real_t<T>>::max());
        strong = a.columns == row || (pull > 0 && pull >= picked(least, row));
    }
};

/// The aggregate of each unknown, or -1.
template <class I> struct aggregates {
    vector<I> labels;
    std::size_t count = 0;
};

/// The roots are an independent set at distance 2, found in rounds by random priorities (Bell, Dalton and Olson, 2012).
/// Every other unknown that has a neighbour joins a root. The graph's columns are numbered as the pattern's. Waits.
template <class T, class I>
aggregates<I> aggregate(const sparse_pattern& a, const std::vector<local_rows<T, I>>& graph) {
    static const auto most_nearby = traced([](auto first, auto last, auto start, auto columns, auto x) {
        return for_loop(first, last, start, [&](auto k, auto most) { return fusel::max(most, x[columns[k]]); });
    });
    const context ctx(a.ghosts.ctx);
    std::vector<I> longest(ctx.size());
    for_own_parts(ctx, [&](std::size_t d) { longest[d] = row_length_bound(graph[d]); });
    // For each unknown, the greatest `x` among itself and its neighbours.
    const auto neighbourhood_max = [&](const vector<I>& x) {
        const std::vector<vector<I>> seen = with_ghosts(a, x);
        return vector_by_part<I>(ctx, [&](std::size_t d) {
            return fold_rows(
                graph[d].starts, longest[d], part_of(x, d), [&](const auto& from, const auto& to, const auto& most) {
                    return most_nearby(from, to, most, fusel::pointer(graph[d].columns), fusel::pointer(seen[d]));
                });
        });
    };
    // The state of an unknown is `root`, or 0 if it cannot become one, or else its priority. A priority has 21 random
    // bits above 40 bits of the position, which break ties, and so lies below `root`.
    constexpr I root = I{1} << 62;
    const vector<I> degrees = vector_by_part<I>(ctx, [&](std::size_t d) { return lengths_of(graph[d].starts); });
    vector<I> state = fusel::where(
        degrees > 1, (fusel::cast<I>(fusel::random_bits<std::uint32_t>(I{1}) >> 11) << 40) + element_index() + 1, 0);
    while (fusel::any_of(state != 0 && state != root)) {
        const vector<I> best = neighbourhood_max(neighbourhood_max(state));
        state = fusel::where(state == 0 || state == root, state,
                             fusel::where(best == state, root, fusel::where(best == root, 0, state)));
    }
    const vector<I> numbers = starts_of(vector<I>(state == root));
    aggregates<I> found{fusel::where(state == root, fusel::slice(numbers, 0, state.size()), -1), total_of(numbers)};
    for (int distance = 0; distance < 2; ++distance)
        found.labels = fusel::where(found.labels < 0, neighbourhood_max(found.labels), found.labels);
    return found;
}

} // namespace fusel::detail
