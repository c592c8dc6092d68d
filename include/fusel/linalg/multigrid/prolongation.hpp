#pragma once

#include <fusel/expr/views/tile.hpp>
#include <fusel/linalg/multigrid/aggregation.hpp>
#include <fusel/linalg/sparse_arithmetic.hpp>

#include <cstddef>
#include <limits>
#include <tuple>
#include <utility>
#include <vector>

namespace fusel::detail {

/// Vectors that a matrix nearly takes to zero, and that the coarse levels must therefore hold. None stands for a
/// constant.
template <class T> using near_null_space = std::vector<vector<T>>;

/// The aggregates of unknowns that come in blocks, by the sizes of the blocks' couplings.
template <class T, class I = std::int64_t>
aggregates<I> aggregate_blocks(const sparse_matrix<T>& a, std::size_t block, double threshold) {
    const entry_keys code{a.rows() / block, a.rows() / block};
    entries<T> squares = entries_of<T>(
        storage_of(a), [&](const auto& i, const auto& j) { return code.of(i / as_index(block), j / as_index(block)); });
    const real_t<T> scale = fusel::norm_inf(squares.values);
    squares.values = squares.values / scale * fusel::conj(squares.values / scale);
    const storage nodes = store_rows(a.context(), code, assemble(std::move(squares), code));
    rows_by_part<T> graph = local_rows_of<T>(nodes);
    for_own_parts(a.context(), [&](std::size_t d) {
        local_rows<T>& own = graph[d];
        own.values = fusel::where(own.columns == owners_of(own.starts, own.columns.size()), 1, -1) *
                     fusel::sqrt(fusel::abs(own.values));
        own = kept_entries(own, couplings<T>(own, row_length_bound(own), threshold).strong);
    });
    aggregates<I> found = aggregate(*pattern_of(nodes), graph);
    found.labels = fusel::repeat(found.labels, block);
    return found;
}

/// The rows that have `columns[c][i]` in column `c` of the aggregate of each unknown `i`.
template <class T, class I>
rows_by_part<T> rows_of_aggregates(const aggregates<I>& found, const std::vector<vector<T>>& columns) {
    const std::size_t width = columns.size();
    rows_by_part<T> parts(found.labels.nparts());
    for_own_parts(found.labels.context(), [&](std::size_t d) {
        const vector<I> labels = part_of(found.labels, d);
        const std::size_t count = labels.size() * width;
        local_rows<T> padded{iota(labels.context(), labels.size() + 1) * as_index(width),
                             vector<I>(labels.context(), count, uninitialized),
                             vector<T>(labels.context(), count, uninitialized)};
        for (std::size_t c = 0; c < width && count > 0; ++c)
            fusel::tie(fusel::slice(padded.columns, c, count, width), fusel::slice(padded.values, c, count, width)) =
                std::tuple(labels * as_index(width) + as_index(c), +part_of(columns[c], d));
        parts[d] = kept_entries(padded, padded.columns >= 0);
    });
    return parts;
}

/// The tentative prolongation: the vectors, orthonormal within each aggregate. They become their coefficients in that
/// basis.
template <class T, class I> rows_by_part<T> tentative_rows(const aggregates<I>& found, near_null_space<T>& space) {
    const context ctx = found.labels.context();
    rows_by_part<T> members = rows_of_aggregates(found, std::vector{vector<T>(ctx, found.labels.size(), 1)});
    if (space.empty()) return members;
    const sparse_matrix<T> spread(store_rows(ctx, {found.labels.size(), found.count}, std::move(members))),
        total = transpose(spread);
    const std::size_t width = space.size(), coarse = width * found.count;
    near_null_space<T> basis = std::exchange(space, near_null_space<T>(width, vector<T>(ctx, coarse)));
    const auto inner = [&](std::size_t p, std::size_t c) -> vector<T> {
        return total * vector<T>(fusel::conj(basis[p]) * basis[c]);
    };
    for (std::size_t c = 0; c < width; ++c) {
        const vector<T> before = inner(c, c);
        for (std::size_t p = 0; p < c; ++p) {
            const vector<T> along = inner(p, c);
            basis[c] -= (spread * along) * basis[p];
            fusel::slice(space[c], p, coarse, width) = along;
        }
        // An aggregate may be too small to tell all the vectors apart.
        vector<T> length = inner(c, c);
        length =
            fusel::where(fusel::real(length) > 100 * std::numeric_limits<real_t<T>>::epsilon() * fusel::real(before),
                         fusel::sqrt(length), 0);
        fusel::slice(space[c], c, coarse, width) = length;
        basis[c] *= spread * vector<T>(fusel::where(length != 0, 1 / length, 0));
    }
    return rows_of_aggregates(found, basis);
}

/// Makes the kept entries of a part's rows a step of Jacobi's method. What was dropped goes to the diagonal, so that
/// the step treats a constant as the whole matrix would.
template <class T, class I>
void make_jacobi_step(local_rows<T, I>& kept, I longest, const vector<T>& whole_sums, const vector<T>& phase) {
    constexpr double damping = 1.55; // the usual 4/3, and more because the sizes of the rows overstate the eigenvalues
    const vector<I> row = owners_of(kept.starts, kept.columns.size());
    const vector<T> dropped = whole_sums - row_sums(kept.starts, longest, kept.values);
    kept.values += fusel::where(kept.columns == row, picked(dropped, row), 0);
    const vector<real_t<T>> size = row_sums(kept.starts, longest, vector<real_t<T>>(fusel::abs(kept.values)));
    const vector<T> weight = fusel::where(size > 0, damping / (size * phase), 0);
    kept.values = fusel::where(kept.columns == row, 1, 0) - picked(weight, row) * kept.values;
}

} // namespace fusel::detail
