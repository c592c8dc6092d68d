#pragma once

#include <fusel/linalg/sparse_matrix.hpp>
#include <vexcl/core/operations.hpp>
#include <vexcl/core/own_value_matrix.hpp>
#include <vexcl/core/partitioning.hpp>

#include <array>
#include <cstddef>
#include <span>
#include <vector>

namespace vex::detail {

/// A sparse matrix of one of OpenCL's vector types: a matrix for each lane.
template <class T> class lane_matrices {
    using lane = fusel::detail::lane_of<T>;
    static constexpr std::size_t count = fusel::detail::scalar_count<T>;

public:
    using value_type = T;

    lane_matrices() = default;

    template <class Starts, class Columns, class Values>
    lane_matrices(const fusel::context& ctx, std::size_t n, std::size_t m, const Starts& starts, const Columns& columns,
                  const Values& values) {
        for (std::size_t k = 0; k < count; ++k) {
            std::vector<lane> own;
            for (const T& value : values) own.push_back(value.s[k]);
            if (k == 0) {
                lanes_[k] = {ctx, n, m, starts, columns, own};
            } else {
                lanes_[k] = lanes_[0];
                lanes_[k].set_values(own);
            }
        }
    }

    [[nodiscard]] std::size_t rows() const { return lanes_[0].rows(); }
    [[nodiscard]] std::size_t cols() const { return lanes_[0].cols(); }
    [[nodiscard]] std::size_t nonzeros() const { return lanes_[0].nonzeros(); }

    template <fusel::array_expression X> friend auto operator*(const lane_matrices& a, const X& x) {
        using namespace fusel::detail;
        const auto each = make_terminal(cast_leaf<lane, tree_of<const X&>>{as_tree(x)});
        using product = decltype(a.lanes_[0] * each);
        return make_terminal(
            std::apply([&](const auto&... own) { return product_leaf<product>{{own * each...}}; }, a.lanes_));
    }

private:
    std::array<fusel::sparse_matrix<lane>, count> lanes_;

    template <class Product> struct product_leaf {
        using value_type = T;
        static constexpr fusel::detail::properties traits = Product::traits;

        std::array<Product, count> products;

        fusel::detail::node_id lower(fusel::detail::statement& s) const {
            return fusel::detail::lower(products[s.chosen_member()], s);
        }
    };
};

template <class T> auto choose_matrix() {
    if constexpr (has_own_arithmetic<T> || std::integral<fusel::detail::lane_of<T>>) // fusel's are floating
        return std::type_identity<own_value_matrix<T>>{};
    else if constexpr (fusel::detail::opencl_vector<T>)
        return std::type_identity<lane_matrices<T>>{};
    else
        return std::type_identity<fusel::sparse_matrix<T>>{};
}

template <class T> using sparse_of = typename decltype(choose_matrix<T>())::type;

/// What all of VexCL's sparse matrices are. fusel chooses the format.
template <class T, class Column, class Start> class sparse_base : public sparse_of<T> {
    using base = sparse_of<T>;

public:
    using val_type = T;
    using col_type = Column;
    using ptr_type = Start;

    sparse_base() = default;
    explicit sparse_base(const command_queue& /*queue*/) {}
    explicit sparse_base(std::vector<command_queue> queues) : queues_(std::move(queues)) {}

    /// From CSR arrays, as pointers or ranges. Throws `fusel::invalid_argument` if they describe no matrix of the size.
    template <class Starts, class Columns, class Values>
    sparse_base(const std::vector<command_queue>& queues, std::size_t n, std::size_t m, const Starts& starts,
                const Columns& columns, const Values& values, bool /*fast_setup*/ = true)
        : base(fusel_context(queues), n, m, front_of(starts, n + 1),
               front_of(columns, entries(front_of(starts, n + 1))), front_of(values, entries(front_of(starts, n + 1)))),
          queues_(queues) {}

    [[nodiscard]] const std::vector<command_queue>& queue_list() const { return queues_; }

    /// `y = alpha * A * x`, or `+=`.
    template <class X, class Y>
    void apply(const X& x, Y& y, fusel::detail::lane_of<T> alpha = 1, bool append = false) const {
        if (append)
            y += alpha * (*this * x);
        else
            y = alpha * (*this * x);
    }

private:
    std::vector<command_queue> queues_;

    template <class List> static auto front_of(const List& list, std::size_t n) {
        if constexpr (std::is_pointer_v<List>)
            return std::span(list, n);
        else
            return std::ranges::subrange(
                std::begin(list), std::ranges::next(std::begin(list), static_cast<std::ptrdiff_t>(n), std::end(list)));
    }

    template <class Starts> static std::size_t entries(const Starts& starts) {
        return !starts.empty() && starts.back() > 0 ? static_cast<std::size_t>(starts.back()) : 0;
    }
};

} // namespace vex::detail

namespace fusel::detail::layers {

/// A product may stand anywhere as it is.
template <array_expression E> auto make_inline(E&& product) { return as_tree(std::forward<E>(product)); }

} // namespace fusel::detail::layers
