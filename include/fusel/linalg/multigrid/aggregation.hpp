#pragma once

#include <fusel/algorithm/random.hpp>
#include <fusel/linalg/sparse/store.hpp>

#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

// Which unknowns are strongly coupled, and the aggregates that they form. Neither depends on how the rows are split.
namespace fusel::detail {

/// For each of one part's rows, the sum of an array of its entries.
template <class I, class E> vector<value_t<E>> row_sums(const vector<I>& starts, const E& values) {
    static const auto total = traced([](auto first, auto last, auto all) {
        return for_loop(first, last, value_t<E>{}, [&](auto k, auto sum) { return sum + all[k]; });
    });
    return total(fusel::slice(starts, 0, starts.size() - 1), ends_of(starts), fusel::pointer(values));
}

/// The couplings of one part's rows of a square matrix.
template <class T, class I = std::int64_t> struct couplings {
    vector<I> row;          ///< of each entry
    vector<T> phase;        ///< of each row's diagonal entry, or 1 if that is zero
    vector<real_t<T>> size; ///< of each row: the sum of its magnitudes
    vector<bool> strong;    ///< a diagonal entry is too

    /// An entry is strong if it opposes the diagonal by `threshold` times the most that one of its row does. A row that
    /// its diagonal dominates needs no coarse level, and has none.
    couplings(const local_rows<T, I>& a, double threshold) : row(owners_of(a.starts, a.columns.size())) {
        static const auto greatest = traced([](auto first, auto last, auto all) {
            return for_loop(first, last, real_t<T>{}, [&](auto k, auto most) { return fusel::fmax(most, all[k]); });
        });
        const vector<T> diagonal = row_sums(a.starts, vector<T>(fusel::where(a.columns == row, a.values, 0)));
        phase = fusel::where(diagonal != 0, diagonal / fusel::abs(diagonal), 1);
        size = row_sums(a.starts, vector<real_t<T>>(fusel::abs(a.values)));
        const vector<real_t<T>> pull = -fusel::real(a.values * fusel::conj(picked(phase, row)));
        const auto most = greatest(fusel::slice(a.starts, 0, a.rows()), ends_of(a.starts), fusel::pointer(pull));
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
    static const auto most_nearby = traced([](auto i, auto starts, auto columns, auto x) {
        return for_loop(starts[i], starts[i + 1], x[i],
                        [&](auto k, auto most) { return fusel::max(most, x[columns[k]]); });
    });
    const context ctx(a.ghosts.ctx);
    const auto spread = [&](const vector<I>& x) {
        const std::vector<vector<I>> seen = with_ghosts(a, x);
        return vector_by_part<I>(ctx, [&](std::size_t d) {
            return most_nearby(iota(graph[d].starts.context(), graph[d].rows()), fusel::pointer(graph[d].starts),
                               fusel::pointer(graph[d].columns), fusel::pointer(seen[d]));
        });
    };
    // An unknown is a root, is out at 0, or has its priority.
    constexpr I root = I{1} << 62;
    const vector<I> degrees = vector_by_part<I>(ctx, [&](std::size_t d) { return lengths_of(graph[d].starts); });
    vector<I> state = fusel::where(
        degrees > 1, (fusel::cast<I>(fusel::random_bits<std::uint32_t>(I{1}) >> 11) << 40) + element_index() + 1, 0);
    while (fusel::any_of(state != 0 && state != root)) {
        const vector<I> best = spread(spread(state));
        state = fusel::where(state == 0 || state == root, state,
                             fusel::where(best == state, root, fusel::where(best == root, 0, state)));
    }
    const vector<I> numbers = starts_of(vector<I>(state == root));
    aggregates<I> found{fusel::where(state == root, fusel::slice(numbers, 0, state.size()), -1), total_of(numbers)};
    for (int distance = 0; distance < 2; ++distance)
        found.labels = fusel::where(found.labels < 0, spread(found.labels), found.labels);
    return found;
}

} // namespace fusel::detail
