#pragma once

#include <fusel/linalg/sparse/csr.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <utility>
#include <vector>

namespace fusel::detail {

inline void check_indices(const index_list& indices, std::size_t extent, const char* axis) {
    for (std::size_t k = 0; k < indices.size(); ++k)
        if (place_at(indices[k]) >= extent)
            fail<invalid_argument>({"entry ", k, " of a sparse matrix has the ", axis, " ", indices[k],
                                    ", and there are ", extent, " ", axis, "s"});
}

/// Sorts each row and joins its repeated columns. `origins` numbers the entries as they were given, or is empty.
inline csr_pattern tidy_rows(index_list starts, index_list columns, const index_list& origins) {
    bool tidy = std::is_sorted(origins.begin(), origins.end());
    for (std::size_t row = 1; tidy && row < starts.size(); ++row) {
        const auto last = columns.begin() + starts[row];
        tidy = std::adjacent_find(columns.begin() + starts[row - 1], last, std::greater_equal<>()) == last;
    }
    if (tidy) return {std::move(starts), std::move(columns)};

    csr_pattern joined{{0}, {}, index_list(columns.size())};
    std::vector<std::pair<std::int64_t, std::size_t>> entries;
    for (std::size_t row = 1; row < starts.size(); ++row) {
        entries.clear();
        for (std::size_t k = place_at(starts[row - 1]); k < place_at(starts[row]); ++k)
            entries.emplace_back(columns[k], origins.empty() ? k : place_at(origins[k]));
        std::sort(entries.begin(), entries.end());
        for (std::size_t k = 0; k < entries.size(); ++k) {
            if (k == 0 || entries[k].first != entries[k - 1].first) joined.columns.push_back(entries[k].first);
            joined.destinations[entries[k].second] = std::ssize(joined.columns) - 1;
        }
        joined.starts.push_back(std::ssize(joined.columns));
    }
    return joined;
}

FUSEL_DETAIL_API csr_pattern csr_from_rows(std::size_t rows, std::size_t cols, index_list starts, index_list columns,
                                           std::size_t values) {
    if (starts.size() != rows + 1)
        fail<invalid_argument>({"there are ", starts.size(), " row pointers for ", rows, " rows, not ", rows + 1});
    if (starts[0] != 0) fail<invalid_argument>({"row pointer 0 is ", starts[0], "; indices start at 0"});
    for (std::size_t row = 1; row <= rows; ++row)
        if (starts[row] < starts[row - 1])
            fail<invalid_argument>(
                {"row pointer ", row, " is ", starts[row], ", less than ", starts[row - 1], " before it"});
    if (place_at(starts[rows]) != columns.size() || columns.size() != values)
        fail<invalid_argument>({"row pointer ", rows, ", the last, is ", starts[rows], ", but there are ",
                                columns.size(), " column indices and ", values, " values"});
    check_indices(columns, cols, "column");
    return tidy_rows(std::move(starts), std::move(columns), {});
}

FUSEL_DETAIL_API csr_pattern csr_from_triplets(std::size_t rows, std::size_t cols, const index_list& i,
                                               const index_list& j, std::size_t values) {
    if (i.size() != values || j.size() != values)
        fail<invalid_argument>(
            {"there are ", i.size(), " row indices, ", j.size(), " column indices and ", values, " values"});
    check_indices(i, rows, "row");
    check_indices(j, cols, "column");
    index_list starts(rows + 1), columns(values), origins(values);
    for (const std::int64_t row : i) ++starts[place_at(row) + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    index_list next = starts;
    for (std::size_t k = 0; k < values; ++k) {
        const std::size_t to = place_at(next[place_at(i[k])]++);
        columns[to] = j[k];
        origins[to] = static_cast<std::int64_t>(k);
    }
    return tidy_rows(std::move(starts), std::move(columns), origins);
}

} // namespace fusel::detail
