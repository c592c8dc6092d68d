#pragma once

// Contexts that span the ranks of an MPI program, and access to each rank's own share. The CMake target is fusel::mpi.
// All of this works on a context of one process too, which owns everything.

#include <fusel/base/push_macros.inc>

#include <fusel/container/matrix.hpp>
#include <fusel/container/vector.hpp>
#include <fusel/interop/mpi_context.hpp>
#include <fusel/linalg/sparse_matrix.hpp>

#include <cstddef>
#include <vector>

namespace fusel {
namespace mpi {

/// The positions from `first` to before `last`.
struct own_positions {
    std::size_t first = 0, last = 0;

    [[nodiscard]] std::size_t size() const { return last - first; }
};

} // namespace mpi

namespace detail {

template <class Cut> mpi::own_positions own_between(const context_state& ctx, const Cut& cut) {
    const auto [first, last] = ctx.own_parts();
    return {cut(first), cut(last)};
}

/// Of a vector's elements, or a matrix's lines.
inline mpi::own_positions own_share(const storage& data) {
    if (!data.ctx) return {};
    return own_between(*data.ctx,
                       [&](std::size_t d) { return data.grid.pitch == 0 ? data.offsets[d] : first_line(data, d); });
}

inline std::size_t own_elements(const storage& data) {
    return own_share(data).size() * (data.grid.pitch == 0 ? 1 : data.grid.length);
}

inline void transfer_own_share(direction way, const storage& data, void* host) {
    if (data.grid.pitch != 0)
        transfer_own_lines(way, data, host);
    else
        transfer_own(way, data, own_share(data).first * data.element_bytes, host,
                     own_elements(data) * data.element_bytes);
}

template <class C>
concept dense_container = device_range<C> && requires(const C& x) {
    { leaf_of(x).source->current() } -> std::same_as<const storage&>;
};

} // namespace detail

namespace mpi {

/// This rank's elements of a new vector of `n`, which are also its rows of a sparse matrix of `n` rows.
[[nodiscard]] inline own_positions own_range(const context& ctx, detail::element_count n) {
    return detail::own_between(state_of(ctx), [cuts = ctx.partition(n.value)](std::size_t d) { return cuts[d]; });
}

/// This rank's elements of a vector, rows of a row-major matrix, or columns of a column-major one.
template <detail::dense_container C> [[nodiscard]] own_positions own_range(const C& x) {
    return detail::own_share(leaf_of(x).source->current());
}

/// Those elements, in the container's own order. Waits for this rank's devices; the other ranks need not call it.
template <detail::dense_container C> [[nodiscard]] std::vector<value_t<C>> read_own(const C& x) {
    const detail::storage& data = leaf_of(x).source->current();
    const detail::host_buffer<value_t<C>> values(detail::own_elements(data));
    detail::transfer_own_share(detail::direction::down, data, values.begin());
    if (data.ctx) data.ctx->after_own_wait();
    if constexpr (std::same_as<value_t<C>, bool>) detail::make_bools(values.begin(), detail::own_elements(data));
    return {values.begin(), values.end()};
}

/// Sets those elements, converting each. Every rank calls it, and waits. Throws `size_mismatch` on all if any rank's
/// range has another size, and then writes nothing.
template <host_range R, detail::dense_container C>
    requires detail::copies_to<std::ranges::range_value_t<const R>, value_t<C>>
void write_own(const R& values, C& x) {
    const detail::storage& data = leaf_of(x).source->current();
    detail::check_copy_sizes(detail::host_size(values), detail::own_elements(data), detail::as_tree(x));
    const detail::host_buffer<value_t<C>> converted(detail::host_size(values));
    value_t<C>* next = converted.begin();
    for (const auto& value : values)
        std::construct_at(next++, detail::convert_element<value_t<C>, std::ranges::range_value_t<const R>>(value));
    detail::transfer_own_share(detail::direction::up, data, converted.begin());
}

/// A sparse matrix of which each rank gives the rows of `own_range(ctx, rows)`, as CSR arrays whose pointers start at 0
/// and whose columns are those of the whole matrix. `set_values` then takes this rank's values too.
template <floating_element T, detail::index_range Starts, detail::index_range Columns, range_of<T> Values>
[[nodiscard]] sparse_matrix<T> from_own_rows(const context& ctx, detail::element_count rows, detail::element_count cols,
                                             const Starts& row_ptr, const Columns& col, const Values& val) {
    using namespace detail;
    using index = typename decltype(entries<T>::keys)::value_type;
    check_sparse_size(ctx, rows.value, cols.value);
    const own_positions own = own_range(ctx, rows);
    const entry_keys code{rows.value, cols.value};
    const std::size_t first = state_of(ctx).own_parts().first;
    const context alone = part_context(ctx, first);
    entries<T> given{
        vector_by_part<index>(ctx,
                              [&](std::size_t d) -> vector<index> {
                                  if (d != first) return {};
                                  return keys_of_rows({own.size(), code.cols}, on_devices<index>(alone, row_ptr),
                                                      on_devices<index>(alone, col), host_size(val)) +
                                         code.of(as_index(own.first), 0);
                              }),
        vector_by_part<T>(ctx, [&](std::size_t d) { return d == first ? on_devices<T>(alone, val) : vector<T>(); })};
    given_order order{.by_rank = true, .cuts = given.keys.partition()};
    storage values = store_given(std::move(given), code, order, false);
    return {std::move(values), std::move(order)};
}

} // namespace mpi
} // namespace fusel

#include <fusel/base/pop_macros.inc>
