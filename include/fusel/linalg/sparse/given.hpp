#pragma once

#include <fusel/linalg/sparse/entries.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <vector>

// A user's arrays, checked on the devices.
namespace fusel {
namespace detail {

/// A host range of integers of any type.
template <class R>
concept index_range = host_range<const R> && std::integral<std::ranges::range_value_t<const R>>;

/// That, or an expression of them.
template <class R>
concept index_array = index_range<R> || (vector_expression<R> && std::integral<value_t<R>>);

} // namespace detail

/// A host range whose elements convert to `T`.
template <class R, class T>
concept range_of = host_range<const R> && detail::converts_to<std::ranges::range_value_t<const R>, T>;

namespace detail {

template <class R, class T>
concept value_array = range_of<R, T> || (vector_expression<R> && converts_to<value_t<R>, T>);

/// How a user has given the values of a matrix, and so gives new ones. A computed matrix has none, even if it shares
/// its pattern with one that has.
struct given_order {
    std::size_t count = 0;
    storage keys{};       ///< of the values, unless those came row by row and distinct
    index_list on_host{}; ///< in their place, if they came from the host
    bool by_rank = false; ///< each process gives those of its own rows, which lie on its first part
    std::vector<std::size_t> cuts{};
};

template <class R> std::size_t size_of_array(const R& given) {
    if constexpr (host_range<const R>)
        return host_size(given);
    else
        return given.size();
}

/// A copy. Host indices of 32 bits travel as they are.
template <class T, class R> vector<T> on_devices(const context& ctx, const R& given) {
    if constexpr (!host_range<const R>) {
        vector<T> copy(ctx, given.size(), uninitialized);
        assign(as_tree(copy), borrow_tree(given));
        return copy;
    } else if constexpr (std::integral<T> && sizeof(std::ranges::range_value_t<const R>) == 4) {
        return vector(ctx, given);
    } else if constexpr (std::integral<T> && contiguous_of<const R, std::size_t>) {
        return vector_over<T>(shared(storage_of(vector(ctx, given))));
    } else {
        return vector<T>(ctx, given);
    }
}

/// The first position at which a condition holds, or else `nowhere`, as a lazy reduction.
inline constexpr std::int64_t nowhere = INT64_MAX;

template <class Condition> auto first_where(const Condition& holds) {
    return lazy::min(fusel::where(holds, element_index(), constant<nowhere>));
}

/// Throws `invalid_argument`, which names the first entry that lies outside the matrix.
template <class I>
vector<I> keys_of_triplets(const entry_keys& code, const vector<I>& i, const vector<I>& j, std::size_t values) {
    if (i.size() != values || j.size() != values)
        fail<invalid_argument>(
            {"there are ", i.size(), " row indices, ", j.size(), " column indices and ", values, " values"});
    const auto check = [&](const vector<I>& indices, std::size_t extent, const char* axis) {
        if (const I k = values == 0 ? nowhere : evaluate_tree(first_where(indices < 0 || indices >= as_index(extent)));
            k != nowhere)
            fail<invalid_argument>({"entry ", k, " of a sparse matrix has the ", axis, " ", indices[place_at(k)],
                                    ", and there are ", extent, " ", axis, "s"});
    };
    check(i, code.rows, "row");
    check(j, code.cols, "column");
    return code.of(i, j);
}

/// The same for CSR arrays.
template <class I>
vector<I> keys_of_rows(const entry_keys& code, const vector<I>& starts, const vector<I>& columns, std::size_t values) {
    const std::size_t rows = code.rows;
    if (starts.size() != rows + 1)
        fail<invalid_argument>({"there are ", starts.size(), " row pointers for ", rows, " rows, not ", rows + 1});
    if (starts[0] != 0) fail<invalid_argument>({"row pointer 0 is ", starts[0], "; indices start at 0"});
    if (const I row = evaluate_tree(first_where(starts < fusel::shift(starts, -1))); row != nowhere)
        fail<invalid_argument>({"row pointer ", row, " is ", starts[place_at(row)], ", less than ",
                                starts[place_at(row - 1)], " before it"});
    if (total_of(starts) != columns.size() || columns.size() != values)
        fail<invalid_argument>({"row pointer ", rows, ", the last, is ", starts[rows], ", but there are ",
                                columns.size(), " column indices and ", values, " values"});
    return keys_of_triplets(code, owners_of(starts, values), columns, values);
}

} // namespace detail
} // namespace fusel
