#pragma once

#include <fusel/container/vector.hpp>
#include <fusel/expr/operators.hpp>
#include <fusel/linalg/sparse/csr.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <ranges>
#include <utility>
#include <vector>

namespace fusel {

namespace detail {

/// A host range of integers of any type.
template <class R>
concept index_range = host_range<const R> && std::integral<std::ranges::range_value_t<const R>>;

} // namespace detail

/// A host range whose elements convert to `T`.
template <class R, class T>
concept range_of = host_range<const R> && detail::converts_to<std::ranges::range_value_t<const R>, T>;

namespace detail {

/// An adapter gives another library's sparse matrix a `value_type` and `for_each_entry(matrix, visit(i, j, value))`.
template <class Matrix> struct foreign_sparse;

struct from_pattern {};

template <class R> index_list widened(const R& indices) {
    index_list wide;
    wide.reserve(host_size(indices));
    for (const auto index : indices) wide.push_back(convert_element<std::int64_t>(index));
    return wide;
}

/// Runs `make`, which lays out a matrix on the host, once the size is known to be possible. If any process fails, all
/// throw.
void make_on_host(const context_state& ctx, std::size_t rows, std::size_t cols, action_ref make);

// A sparse matrix is a storage of its values, to which its pattern is attached.

/// Null for a matrix of no context.
const sparse_structure* structure_of(const storage& values);
/// Uninitialised values for a new pattern.
storage make_sparse(context_state& ctx, std::size_t rows, std::size_t cols, csr_pattern csr, std::size_t element);
/// Sets the values of this process from those of its entries, row by row. Waits.
void upload_entries(const storage& values, const void* entries);
storage diagonal_of(const storage& values, type of);
storage transpose_of(const storage& values);
node_id add_sparse_product(statement& s, const storage& values, type entry, node_id x);

template <class T, class X> struct sparse_product_leaf {
    using value_type = typename typing<rows::times, typed<T, false>, typed_of<X>>::result;
    static constexpr properties traits{.rank = 1, .components = X::traits.components};

    storage_handle matrix;
    X x;

    node_id lower(statement& s) const {
        return add_sparse_product(s, matrix->current(), type_of<T>, detail::lower(x, s, type_of<value_type>));
    }
};

} // namespace detail

/// A sparse matrix whose rows are shared among the devices of a context. It has value semantics.
///
/// Columns may come in any order, and repeated entries add. Constructors wait, and throw `invalid_argument`, naming
/// the entry, for indices that do not describe a matrix of the size.
template <floating_element T> class sparse_matrix {
public:
    using value_type = T;

    /// 0 x 0, and of no context.
    sparse_matrix() = default;

    /// From CSR arrays: row `i` has the entries from `row_ptr[i]` to before `row_ptr[i + 1]`.
    template <detail::index_range Starts = std::vector<std::int64_t>,
              detail::index_range Columns = std::vector<std::int64_t>, range_of<T> Values = std::vector<T>>
    sparse_matrix(const fusel::context& ctx, detail::element_count rows, detail::element_count cols,
                  const Starts& row_ptr, const Columns& col, const Values& val)
        : sparse_matrix(detail::from_pattern{}, ctx, rows.value, cols.value, val, [&] {
              return detail::csr_from_rows(rows.value, cols.value, detail::widened(row_ptr), detail::widened(col),
                                           detail::host_size(val));
          }) {}

    /// From another library's matrix, whose header under `interop/` is included.
    template <class Matrix>
        requires detail::converts_to<typename detail::foreign_sparse<Matrix>::value_type, T>
    sparse_matrix(const fusel::context& ctx, const Matrix& a) {
        detail::index_list i, j;
        std::vector<T> val;
        detail::foreign_sparse<Matrix>::for_each_entry(a, [&](std::int64_t row, std::int64_t col, const auto& value) {
            i.push_back(row);
            j.push_back(col);
            val.push_back(detail::convert_element<T>(value));
        });
        *this = from_triplets(ctx, a.rows(), a.cols(), i, j, val);
    }

    /// The matrix that has `val[k]` in row `i[k]` and column `j[k]`.
    template <detail::index_range Rows = std::vector<std::int64_t>,
              detail::index_range Columns = std::vector<std::int64_t>, range_of<T> Values = std::vector<T>>
    [[nodiscard]] static sparse_matrix from_triplets(const fusel::context& ctx, detail::element_count rows,
                                                     detail::element_count cols, const Rows& i, const Columns& j,
                                                     const Values& val) {
        return {detail::from_pattern{}, ctx, rows.value, cols.value, val, [&] {
                    return detail::csr_from_triplets(rows.value, cols.value, detail::widened(i), detail::widened(j),
                                                     detail::host_size(val));
                }};
    }

    template <class Values, std::invocable MakePattern>
    sparse_matrix(detail::from_pattern /*tag*/, const fusel::context& ctx, std::size_t rows, std::size_t cols,
                  const Values& val, MakePattern make) {
        detail::csr_pattern csr;
        make_on_host(state_of(ctx), rows, cols, [&] { csr = make(); });
        data_.reset(make_sparse(state_of(ctx), rows, cols, std::move(csr), sizeof(T)));
        upload_values(val);
    }

    sparse_matrix(const sparse_matrix& other) : data_(detail::duplicate(other.data_.data())) {}
    sparse_matrix(sparse_matrix&&) noexcept = default;
    sparse_matrix& operator=(sparse_matrix&&) noexcept = default;
    ~sparse_matrix() = default;

    sparse_matrix& operator=(const sparse_matrix& other) { // NOLINT(*-self-assignment): the copy is made first
        data_.reset(detail::duplicate(other.data_.data()));
        return *this;
    }

    void swap(sparse_matrix& other) noexcept { data_.swap(other.data_); }
    friend void swap(sparse_matrix& a, sparse_matrix& b) noexcept { a.swap(b); }

    [[nodiscard]] std::size_t rows() const noexcept { return pattern() != nullptr ? pattern()->rows() : 0; }
    [[nodiscard]] std::size_t cols() const noexcept { return pattern() != nullptr ? pattern()->cols() : 0; }
    /// The stored entries. Repeats count once, and given zeros count.
    [[nodiscard]] std::size_t nonzeros() const noexcept { return pattern() != nullptr ? pattern()->nonzeros : 0; }
    [[nodiscard]] fusel::context context() const { return detail::context_of(data_.data()); }

    /// New values on the same pattern, in the order in which the first were given. Waits. Throws `size_mismatch`.
    template <range_of<T> Values = std::vector<T>> void set_values(const Values& val) {
        const std::size_t given = pattern() != nullptr ? pattern()->given : 0;
        detail::together(data_.data().ctx.get(), 0, [&] {
            if (detail::host_size(val) != given)
                detail::fail<size_mismatch>(
                    {"there are ", detail::host_size(val), " new values for ", given, " entries"});
        });
        if (given > 0) upload_values(val);
    }

    /// A copy of the main diagonal. Waits.
    [[nodiscard]] vector<T> diagonal() const {
        if (pattern() == nullptr) return {};
        return detail::vector_over<T>(diagonal_of(data_.data(), detail::type_of<T>));
    }

    /// A transposed copy, not conjugated. It is made on the host, and waits.
    [[nodiscard]] friend sparse_matrix transpose(const sparse_matrix& a) { return a.transposed(); }

    /// The same, as a member.
    [[nodiscard]] sparse_matrix transposed() const {
        sparse_matrix result;
        if (pattern() != nullptr) result.data_.reset(transpose_of(data_.data()));
        return result;
    }

    /// The product with a vector or a multivector, as an expression. Throws `size_mismatch` at each use.
    template <array_expression X>
        requires(rank_of<X> == 1)
    [[nodiscard]] friend auto operator*(const sparse_matrix& a, X&& x) {
        return detail::make_terminal(
            detail::sparse_product_leaf<T, detail::tree_of<X>>{a.data_.share(), detail::as_tree(std::forward<X>(x))});
    }

private:
    detail::variable data_;

    [[nodiscard]] const detail::sparse_structure* pattern() const { return structure_of(data_.data()); }

    template <class Values> void upload_values(const Values& val) {

        const detail::index_list& destinations = pattern()->destinations;
        std::vector<T> entries(pattern()->given);
        std::size_t k = 0;
        for (const std::ranges::range_value_t<const Values> value : val) {
            entries[destinations.empty() ? k : detail::place_at(destinations[k])] += detail::convert_element<T>(value);
            ++k;
        }
        upload_entries(data_.data(), entries.data());
    }
};

template <operand X, floating_element T>
void operator*(const X&, const sparse_matrix<T>&) FUSEL_DETAIL_REFUSED("a sparse matrix only multiplies as A * x");

/// The same as `a * x`.
template <floating_element T, array_expression X>
    requires(rank_of<X> == 1)
[[nodiscard]] auto prod(const sparse_matrix<T>& a, X&& x) {
    return a * std::forward<X>(x);
}

} // namespace fusel

#ifndef FUSEL_COMPILED
#include <fusel/linalg/sparse_matrix.ipp>
#endif
