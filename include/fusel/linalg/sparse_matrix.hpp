#pragma once

#include <fusel/container/vector.hpp>
#include <fusel/expr/operators.hpp>
#include <fusel/linalg/sparse/product.hpp>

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

inline void check_sparse_shape(std::size_t rows, std::size_t cols) {
    if (!is_countable(shape::line(std::max(rows, cols))))
        fail<invalid_argument>(
            {"a sparse matrix cannot be ", static_cast<std::int64_t>(rows), " x ", static_cast<std::int64_t>(cols)});
}

template <class T, class X> struct sparse_product_leaf {
    using value_type = typename typing<rows::times, typed<T, false>, typed_of<X>>::result;
    static constexpr properties traits{.rank = 1, .components = X::traits.components};
    static constexpr std::size_t serials = sparse_product::serials + 1;

    std::shared_ptr<const shared_storage> matrix;
    X x;
    std::uint64_t serial = take_serials(serials * component_count<X>);

    void measure(extent& known) const {
        const storage& values = matrix->current();
        const shape size{2, {values.pattern ? values.pattern->rows() : 0, values.pattern ? values.pattern->cols() : 0}};
        extent own;
        detail::measure(x, own);
        if (own.size.rank != 0 && own.size.count() != size.extents[1])
            fail<size_mismatch>({"cannot multiply ", to_string(size), " by ", to_string(own.size)});
        known.join(values.ctx.get());
        known.join(own.ctx);
        agree(known.size, size.without(1));
    }

    value_id record(statement& s, frame f) const {
        const storage& values = matrix->current();
        if (!values.pattern || values.pattern->nonzeros == 0) return record_constant(s.code, value_type{});
        const std::uint64_t first = serial + serials * (traits.components == 0 ? 0 : f.component);
        const storage* factor = whole_storage<value_type>(x);
        if (factor == nullptr || factor->offsets != values.pattern->column_cuts)
            factor = &s.once(first, [&] {
                return materialize<value_type>(x, {*s.ctx, sizeof(value_type), values.pattern->column_cuts},
                                               f.component);
            });
        return sparse_product{values, *factor, type_of<T>, type_of<value_type>, first + 1}.record(s, f.at[0]);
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
        state_of(ctx).together(rows, [&] {
            detail::check_sparse_shape(rows, cols);
            csr = make();
        });
        state_of(ctx).together(cols, [] {});
        auto made = std::make_shared<const detail::sparse_pattern>(state_of(ctx), rows, cols, std::move(csr));
        detail::storage values = detail::make_lists(state_of(ctx), sizeof(T), made->stages[0].indices.offsets);
        values.pattern = std::move(made);
        data_.reset(std::move(values));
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
        detail::together(data_.data().ctx.get(), [&] {
            if (detail::host_size(val) != given)
                detail::fail<size_mismatch>(
                    {"there are ", detail::host_size(val), " new values for ", given, " entries"});
        });
        if (given > 0) upload_values(val);
    }

    /// A copy of the main diagonal. Waits.
    [[nodiscard]] vector<T> diagonal() const {
        if (pattern() == nullptr) return {};
        return detail::vector_over<T>(pattern()->diagonal(data_.data(), detail::type_of<T>));
    }

    /// A transposed copy, not conjugated. It is made on the host, and waits.
    [[nodiscard]] friend sparse_matrix transpose(const sparse_matrix& a) { return a.transposed(); }

    /// The same, as a member.
    [[nodiscard]] sparse_matrix transposed() const {
        if (pattern() == nullptr) return {};
        data_.data().ctx->refuse_ranks("transposing a sparse matrix");
        auto [i, j] = pattern()->coordinates();
        std::vector<T> val(i.size());
        detail::download(data_.data(), 0, val.data(), val.size() * sizeof(T));
        std::size_t kept = 0;
        for (std::size_t slot = 0; slot < val.size(); ++slot)
            if (i[slot] >= 0) val[kept++] = val[slot];
        val.resize(kept);
        std::erase(i, -1);
        std::erase(j, -1);
        return from_triplets(context(), cols(), rows(), j, i, val);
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

    [[nodiscard]] const detail::sparse_pattern* pattern() const { return data_.data().pattern.get(); }

    template <class Values> void upload_values(const Values& val) {
        const detail::storage& data = data_.data();
        const detail::index_list& destinations = pattern()->destinations;
        std::vector<T> entries(pattern()->given);
        std::size_t k = 0;
        for (const std::ranges::range_value_t<const Values> value : val) {
            entries[destinations.empty() ? k : detail::place_at(destinations[k])] += detail::convert_element<T>(value);
            ++k;
        }
        for (std::size_t d = 0; d < data.blocks.size(); ++d) {
            if (!data.ctx->is_here(d)) continue;
            std::vector<T> slots(data.part_size(d));
            pattern()->on_host[d].entries.for_each_item(
                [&](std::size_t entry, std::size_t slot) { slots[slot] = entries[entry]; });
            detail::upload_list(data, d, slots.data());
        }
    }
};

template <operand X, floating_element T>
void operator*(const X&, const sparse_matrix<T>&) = delete; // a sparse matrix only multiplies a vector on its right

/// The same as `a * x`.
template <floating_element T, array_expression X>
    requires(rank_of<X> == 1)
[[nodiscard]] auto prod(const sparse_matrix<T>& a, X&& x) {
    return a * std::forward<X>(x);
}

} // namespace fusel
