#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/exec/statement_watcher.hpp>
#include <fusel/linalg/sparse/given.hpp>
#include <fusel/linalg/sparse/multiply.hpp>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <tuple>
#include <utility>
#include <vector>

namespace fusel {

template <floating_element T> class sparse_matrix;

namespace detail {

/// An adapter gives another library's sparse matrix a `value_type` and `for_each_entry(matrix, visit(i, j, value))`.
template <class Matrix> struct foreign_sparse;

template <class T, class X> struct sparse_product_leaf {
    using value_type = typename typing<rows::times, typed<T, false>, typed_of<X>>::result;
    static constexpr properties traits{.rank = X::traits.rank, .components = X::traits.components};

    storage_handle matrix;
    X x;

    node_id lower(statement& s) const {
        return add_sparse_product(s, matrix->current(), type_of<T>, detail::lower(x, s, type_of<value_type>));
    }
};

/// A positive number that is computed when it is first needed. Several threads may ask for it at once.
class cached_number {
public:
    cached_number() = default;
    cached_number(const cached_number& other) noexcept : value_(other.value_.load()) {}
    cached_number(cached_number&& other) noexcept : value_(other.value_.load()) {}
    cached_number& operator=(cached_number&& other) noexcept { return *this = other; }
    ~cached_number() = default;

    cached_number& operator=(const cached_number& other) noexcept { // NOLINT(*-self-assignment): it is harmless
        value_ = other.value_.load();
        return *this;
    }

    template <class Compute> double get(const Compute& compute) const {
        if (value_ == 0) value_ = compute();
        return value_;
    }

private:
    mutable std::atomic<double> value_ = 0;
};

template <class T> const storage& storage_of(const sparse_matrix<T>& a) { return a.data_.data(); }
template <class T> const cached_number& cached_row_size_ratio(const sparse_matrix<T>& a) { return a.row_size_ratio_; }

/// The storage of a user's entries. Their keys are kept in `order` if new values will need them.
template <class T, class I>
storage store_given(entries<T, I> given, const entry_keys& code, given_order& order, bool is_from_host) {
    const context ctx = given.keys.context();
    order.count = given.keys.size();
    const bool are_sorted_and_distinct =
        !fusel::any_of(given.keys <= fusel::shift(given.keys, -1, boundary::value(I{-1})));
    if (are_sorted_and_distinct) return store_rows(ctx, code, deal_rows(std::move(given), code, false));
    if (is_from_host)
        order.on_host = fusel::to_host(given.keys);
    else
        order.keys = duplicate(storage_of(given.keys));
    return store_rows(ctx, code, assemble(std::move(given), code));
}

} // namespace detail

/// A sparse matrix whose rows are shared among the devices of a context. It has value semantics.
///
/// Its arrays are host ranges or vector expressions. Columns may come in any order, and repeated entries add. All that
/// makes a matrix runs on the devices, and waits. Constructors throw `invalid_argument`, naming the entry, for indices
/// that do not describe a matrix of the size.
template <floating_element T> class sparse_matrix {
    using index = std::conditional_t<floating_element<T>, std::int64_t, T>; // as `I` in entries.hpp

public:
    using value_type = T;

    /// 0 x 0, and of no context.
    sparse_matrix() = default;

    /// From CSR arrays: row `i` has the entries from `row_ptr[i]` to before `row_ptr[i + 1]`.
    template <detail::index_array Starts = std::vector<std::int64_t>,
              detail::index_array Columns = std::vector<std::int64_t>, detail::value_array<T> Values = std::vector<T>>
    sparse_matrix(const fusel::context& ctx, detail::element_count rows, detail::element_count cols,
                  const Starts& row_ptr, const Columns& col, const Values& val)
        : sparse_matrix(from_arrays(detail::keys_of_rows<index>, ctx, {rows.value, cols.value}, row_ptr, col, val)) {}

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
    template <detail::index_array Rows = std::vector<std::int64_t>,
              detail::index_array Columns = std::vector<std::int64_t>, detail::value_array<T> Values = std::vector<T>>
    [[nodiscard]] static sparse_matrix from_triplets(const fusel::context& ctx, detail::element_count rows,
                                                     detail::element_count cols, const Rows& i, const Columns& j,
                                                     const Values& val) {
        return from_arrays(detail::keys_of_triplets<index>, ctx, {rows.value, cols.value}, i, j, val);
    }

    /// With each value converted.
    template <detail::converts_to<T> U>
    explicit sparse_matrix(const sparse_matrix<U>& other)
        : data_(detail::mapped_values<T, U>(detail::storage_of(other), [](const auto& x) { return x; })) {}

    /// For fusel's own use: a computed matrix, and one whose entries a user has given.
    explicit sparse_matrix(detail::storage values) : data_(std::move(values)) {}
    sparse_matrix(detail::storage values, detail::given_order order)
        : data_(std::move(values)), given_(std::make_shared<const detail::given_order>(std::move(order))) {}

    sparse_matrix(const sparse_matrix& other)
        : data_(detail::shared(detail::storage_of(other))), given_(other.given_),
          row_size_ratio_(other.row_size_ratio_) {}
    sparse_matrix(sparse_matrix&&) noexcept = default;
    sparse_matrix& operator=(sparse_matrix&&) noexcept = default;
    ~sparse_matrix() = default;

    sparse_matrix& operator=(const sparse_matrix& other) { // NOLINT(*-self-assignment): the copy is made first
        data_.reset(detail::shared(detail::storage_of(other)));
        given_ = other.given_;
        row_size_ratio_ = other.row_size_ratio_;
        return *this;
    }

    void swap(sparse_matrix& other) noexcept {
        data_.swap(other.data_);
        given_.swap(other.given_);
        std::swap(row_size_ratio_, other.row_size_ratio_);
    }

    friend void swap(sparse_matrix& a, sparse_matrix& b) noexcept { a.swap(b); }

    [[nodiscard]] std::size_t rows() const noexcept { return pattern() != nullptr ? pattern()->rows() : 0; }
    [[nodiscard]] std::size_t cols() const noexcept { return pattern() != nullptr ? pattern()->cols() : 0; }

    /// The stored entries. Repeats count once, and given zeros count.
    [[nodiscard]] std::size_t nonzeros() const noexcept { return pattern() != nullptr ? pattern()->nonzeros : 0; }

    [[nodiscard]] fusel::context context() const { return detail::context_of(data_.data()); }

    /// New values on the same pattern, in the order in which the first were given; a copy keeps that order. For a
    /// matrix that was computed, converted or loaded, they go row by row. Throws `size_mismatch`.
    template <detail::value_array<T> Values = std::vector<T>> void set_values(const Values& val) {
        using namespace detail;
        const given_order row_by_row{.count = nonzeros()};
        const given_order& given = given_ ? *given_ : row_by_row;
        vector<T> values = in_given_order(given, val);
        if (given.count == 0) return;
        row_size_ratio_ = {};
        const bool has_keys = given.keys.ctx || !given.on_host.empty();
        vector<index> keys;
        if (given.keys.ctx)
            keys = vector_over<index>(duplicate(given.keys));
        else if (has_keys)
            keys = vector<index>(context(), given.on_host);
        if (statement_watcher* derivative = watcher_that_follows(storage_of(values))) {
            data_.reset(derivative->sparse_values(data_.data(), storage_of(keys), storage_of(values), type_of<T>));
            return;
        }
        rows_by_part<T> parts(values.nparts());
        if (has_keys) {
            parts = assemble(detail::entries<T>{std::move(keys), std::move(values)}, {rows(), cols()});
        } else {
            const auto entries_in = [&](std::size_t d) { return total_of(row_starts_of<index>(*pattern(), d)); };
            const storage cut = recut(storage_of(values), cuts_after(numbers_by_part(context(), entries_in)));
            for_own_parts(context(), [&](std::size_t d) { parts[d].values = vector_over<T>(part_of(cut, d)); });
        }
        data_.reset(
            store_values<T, index>(data_.data(), [&](std::size_t d) -> const auto& { return parts[d].values; }));
    }

    /// A copy of the main diagonal.
    [[nodiscard]] vector<T> diagonal() const {
        using namespace detail;
        if (pattern() == nullptr) return {};
        const rows_by_part<T> parts = rows_of<T>(data_.data());
        const vector<T> found = vector_by_part<T>(context(), [&](std::size_t d) {
            const auto& cuts = pattern()->row_cuts;
            vector<T> own(parts[d].starts.context(), std::min(cuts[d + 1], cols()) - std::min(cuts[d], cols()));
            const vector<index> row = owners_of(parts[d].starts, parts[d].columns.size());
            if (!own.empty())
                fusel::permute(own, fusel::where(parts[d].columns == row + as_index(cuts[d]), row, constant<-1>),
                               boundary::zero) = parts[d].values;
            return own;
        });
        return vector_over<T>(recut(storage_of(found), context().partition(found.size())));
    }

    /// Copies of the rows, the columns and the values of the stored entries, row by row. Waits.
    [[nodiscard]] std::tuple<vector<index>, vector<index>, vector<T>> entries() const {
        if (pattern() == nullptr) return {};
        const detail::entry_keys code{rows(), cols()};
        const detail::entries<T> stored = detail::entries_of<T>(data_.data());
        return {code.row(stored.keys), code.column(stored.keys), +stored.values};
    }

    /// A transposed copy, not conjugated.
    [[nodiscard]] friend sparse_matrix transpose(const sparse_matrix& a) { return a.transposed(); }

    /// The same, as a member.
    [[nodiscard]] sparse_matrix transposed() const {
        using namespace detail;
        if (pattern() == nullptr) return {};
        check_sparse_size(context(), cols(), rows());
        const entry_keys code{cols(), rows()};
        detail::entries<T> mirrored =
            entries_of<T>(data_.data(), [&](const auto& i, const auto& j) { return code.of(j, i); });
        sort_entries(mirrored, place_at(code.bits), code.all_bits());
        return sparse_matrix(store_rows(context(), code, deal_rows(std::move(mirrored), code, false)));
    }

    /// The product with a vector, a multivector or a dense matrix, as an expression. Throws `size_mismatch` at each
    /// use.
    template <detail::lane_expression X>
        requires(rank_of<X> <= 2)
    [[nodiscard]] friend auto operator*(const sparse_matrix& a, const X& x) {
        return detail::make_terminal(
            detail::sparse_product_leaf<T, detail::tree_of<X>>{a.data_.share(), detail::as_tree(x)});
    }

private:
    template <class U> friend const detail::storage& detail::storage_of(const sparse_matrix<U>&);
    template <class U> friend const detail::cached_number& detail::cached_row_size_ratio(const sparse_matrix<U>&);

    detail::variable data_;
    std::shared_ptr<const detail::given_order> given_; ///< null if new values go row by row
    detail::cached_number row_size_ratio_; ///< of the largest row to the smallest, which the solvers ask for

    [[nodiscard]] const detail::sparse_pattern* pattern() const { return pattern_of(data_.data()); }

    template <class KeysOf, class First, class Columns, class Values>
    static sparse_matrix from_arrays(KeysOf keys_of, const fusel::context& ctx, const detail::entry_keys& code,
                                     const First& first, const Columns& col, const Values& val) {
        using namespace detail;
        check_sparse_size(ctx, code.rows, code.cols);
        detail::entries<T> given{
            keys_of(code, on_devices<index>(ctx, first), on_devices<index>(ctx, col), size_of_array(val)),
            on_devices<T>(ctx, val)};

        // Values that depend on the input of a derivative are kept out of the set-up, and put in afterwards.
        statement_watcher* derivative = watcher_that_follows(storage_of(given.values));
        detail::entries<T> followed;
        if (derivative != nullptr)
            followed = {given.keys, std::exchange(given.values, vector<T>(ctx, given.keys.size()))};

        given_order order;
        storage values = store_given(std::move(given), code, order, host_range<const Columns>);
        if (derivative != nullptr)
            values =
                derivative->sparse_values(values, storage_of(followed.keys), storage_of(followed.values), type_of<T>);
        return {std::move(values), std::move(order)};
    }

    template <class Values>
    [[nodiscard]] vector<T> in_given_order(const detail::given_order& given, const Values& val) const {
        using namespace detail;
        const auto check = [&](std::size_t wanted) {
            if (size_of_array(val) != wanted)
                fail<size_mismatch>({"there are ", size_of_array(val), " new values for ", wanted, " entries"});
        };
        if (!given.by_rank || !host_range<const Values>) {
            together(data_.data().ctx.get(), 0, [&] { check(given.count); });
            return given.count > 0 ? on_devices<T>(context(), val) : vector<T>();
        }
        return vector_by_part<T>(context(), [&](std::size_t d) {
            if (d > 0 && context().is_local(d - 1)) return vector<T>();
            check(given.cuts[d + 1] - given.cuts[d]);
            return on_devices<T>(part_context(context(), d), val);
        });
    }
};

template <array_expression X, floating_element T>
auto operator*(const X&, const sparse_matrix<T>&) FUSEL_DETAIL_REFUSED("a sparse matrix only multiplies as A * x");

/// The same as `a * x`.
template <floating_element T, detail::lane_expression X>
    requires(rank_of<X> <= 2)
[[nodiscard]] auto prod(const sparse_matrix<T>& a, const X& x) {
    return a * x;
}

} // namespace fusel

#include <fusel/base/pop_macros.inc>
