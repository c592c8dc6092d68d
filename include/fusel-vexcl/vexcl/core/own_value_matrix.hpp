#pragma once

// A sparse matrix whose arithmetic is the user's. It keeps CSR arrays, and its product is a function that loops over a
// row.

#include <fusel/expr/creation.hpp>
#include <vexcl/sparse/spmv_ops.hpp>
#include <vexcl/vector_pointer.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

namespace vex::detail {

template <class Ops>
concept unspecialised = std::same_as<typename Ops::unspecialised, Ops>;

template <class Value>
concept has_own_arithmetic =
    own_struct<Value> || !unspecialised<sparse::spmv_ops_impl<Value, typename sparse::rhs_of<Value>::type>>;

/// Takes a row's number, the starts, the columns, the entries and the vector.
template <class Value, class X, class Sum>
struct row_product : UserFunction<row_product<Value, X, Sum>,
                                  Sum(std::int64_t, const std::int64_t*, const std::int64_t*, const Value*, const X*)> {
    static std::string name() { return "row_product"; }

    static std::string body() {
        using ops = sparse::spmv_ops_impl<Value, X>;
        backend::source_generator source;
        ops::decl_accum_var(source, "row_sum");
        source.new_line() << "for (long row_place = prm2[prm1]; row_place < prm2[prm1 + 1]; ++row_place)";
        source.open("{");
        ops::append_product(source, "row_sum", "prm4[row_place]", "prm5[prm3[row_place]]");
        source.close("}").new_line() << "return row_sum;";
        return source.str();
    }
};

/// `A * x`. Only the user's text knows the type of a row's sum, which in mixed precision need not be `X`. So a function
/// that takes the product as another struct asks for that by `summed_as`.
template <class Value, class X, class Rows> struct own_product_leaf {
    using value_type = X;
    static constexpr fusel::detail::properties traits = Rows::traits;

    Rows rows;
    fusel::detail::pointer_argument<std::int64_t> starts, columns;
    fusel::detail::pointer_argument<Value> values;
    fusel::detail::pointer_argument<X> x;

    template <class Sum> [[nodiscard]] auto summed_as() const {
        return row_product<Value, X, Sum>()(rows, starts, columns, values, x);
    }

    fusel::detail::node_id lower(fusel::detail::statement& s) const { return fusel::detail::lower(summed_as<X>(), s); }
};

template <class Value> class own_value_matrix {
public:
    using value_type = Value;

    own_value_matrix() = default;

    template <class Starts, class Columns, class Values>
    own_value_matrix(const fusel::context& ctx, std::size_t n, std::size_t m, const Starts& starts,
                     const Columns& columns, const Values& values)
        : rows_(n), cols_(m) {
        const std::vector<std::int64_t> all_starts(starts.begin(), starts.end());
        const std::vector<std::int64_t> all_columns(columns.begin(), columns.end());
        const std::vector<Value> all_values(values.begin(), values.end());
        check_arrays(all_starts, all_columns, all_values.size());
        starts_ = fusel::vector<std::int64_t>(ctx, all_starts);
        columns_ = fusel::vector<std::int64_t>(ctx, all_columns);
        values_ = fusel::vector<Value>(ctx, all_values);
    }

    [[nodiscard]] std::size_t rows() const { return rows_; }
    [[nodiscard]] std::size_t cols() const { return cols_; }
    [[nodiscard]] std::size_t nonzeros() const { return values_.size(); }

    /// A formula `x` is computed here and now. Throws `fusel::size_mismatch`.
    template <fusel::vector_expression E> friend auto operator*(const own_value_matrix& a, const E& x) {
        using element = fusel::value_t<E>;
        if constexpr (std::derived_from<E, fusel::vector<element>>) {
            return a.times(x);
        } else {
            fusel::vector<element> computed(a.starts_.context(), a.cols_, fusel::uninitialized);
            fusel::tie(computed) = std::tuple(fusel::detail::as_tree(x));
            return a.times(computed);
        }
    }

private:
    std::size_t rows_ = 0, cols_ = 0;
    fusel::vector<std::int64_t> starts_, columns_;
    fusel::vector<Value> values_;

    template <class X> [[nodiscard]] auto times(const fusel::vector<X>& x) const {
        if (x.size() != cols_)
            fusel::detail::fail<fusel::size_mismatch>(
                {"a matrix of ", cols_, " columns cannot multiply a vector of size ", x.size()});
        auto rows = fusel::iota(starts_.context(), rows_);
        return fusel::detail::make_terminal(own_product_leaf<Value, X, decltype(rows)>{
            rows, fusel::pointer(starts_), fusel::pointer(columns_), fusel::pointer(values_), fusel::pointer(x)});
    }

    void check_arrays(const std::vector<std::int64_t>& starts, const std::vector<std::int64_t>& columns,
                      std::size_t value_count) const {
        using fusel::detail::fail;
        if (starts.size() != rows_ + 1 || starts.front() != 0 || !std::is_sorted(starts.begin(), starts.end()))
            fail<fusel::invalid_argument>(
                {"a matrix of ", rows_, " rows needs ", rows_ + 1, " starts that rise from 0"});
        if (columns.size() != static_cast<std::size_t>(starts.back()) || value_count != columns.size())
            fail<fusel::invalid_argument>({"the starts name ", starts.back(), " entries, but there are ",
                                           columns.size(), " columns and ", value_count, " values"});
        for (const std::int64_t column : columns)
            if (static_cast<std::size_t>(column) >= cols_)
                fail<fusel::invalid_argument>({"column ", column, " is outside a matrix of ", cols_, " columns"});
    }
};

} // namespace vex::detail
