#pragma once

#include <fusel/container/copy.hpp>
#include <fusel/expr/reductions.hpp>

#include <array>
#include <memory>
#include <tuple>
#include <vector>

namespace fusel {
namespace detail {

/// More accumulators than this would not stay in registers.
inline constexpr std::size_t products_a_pass = 8;

template <class Tree, class Visit> void for_each_tree(const std::vector<Tree>& trees, Visit visit) {
    for (const Tree& e : trees) visit(e);
}

template <class... Tree, class Visit> void for_each_tree(const std::tuple<Tree...>& trees, Visit visit) {
    std::apply([&](const Tree&... e) { (visit(e), ...); }, trees);
}

/// The vector of the inner products of `x` with each of `others`. It is computed before the statement that uses it.
template <class R, class X, class Others> struct inner_products_leaf {
    using value_type = R;
    static constexpr properties traits{.rank = 1};

    X x;
    Others others;
    std::size_t count;
    std::uint64_t serial = take_serials(1);

    void measure(extent& known) const {
        known.join(operands().ctx);
        agree(known.size, shape::line(count));
    }

    value_id record(statement& s, frame f) const {
        return s.read(op::load, s.once(serial, [&] { return compute(*s.ctx); }), type_of<R>, f.at[0], false);
    }

    [[nodiscard]] extent operands() const {
        extent all;
        for_each_tree(others, [&](const auto& y) { detail::measure(y, all); });
        detail::measure(x, all);
        return all;
    }

    storage compute(context_state& ctx) const {
        storage results = storage::on_part(ctx, ctx.lead, sizeof(R), count);
        statement s(&ctx, {});
        std::size_t k = 0;
        for_each_tree(others, [&](const auto& y) {
            const value_id value = detail::record<R>(lazy::dot(x, y), s, {no_map});
            s.write(op::result, {&results, type_of<R>, s.fixed(static_cast<std::int64_t>(k))}, value);
            ++k;
            if (k % products_a_pass != 0 && k != count) return;
            run(s);
            s = statement(&ctx, {});
        });
        return results;
    }

    /// Computes them and waits.
    void read(R* to) const {
        context_state* ctx = operands().ctx;
        if (ctx != nullptr) download(compute(*ctx), 0, to, count * sizeof(R));
    }
};

template <class X, class Y>
using dot_type = value_t<decltype(lazy::dot(std::declval<const X&>(), std::declval<const Y&>()))>;

template <class R>
concept range_of_vectors = host_range<const R> && vector_expression<std::ranges::range_value_t<const R>>;

} // namespace detail

namespace lazy {

/// The vector of the inner products of `x` with each of a tuple, to assign without a wait. It reads `x` once for
/// every eight.
template <vector_expression X, vector_expression... Y>
    requires(sizeof...(Y) > 0)
[[nodiscard]] auto dot(const X& x, const std::tuple<Y...>& others) {
    using trees = std::tuple<detail::tree_of<const Y&>...>;
    using leaf =
        detail::inner_products_leaf<std::common_type_t<detail::dot_type<X, Y>...>, detail::tree_of<const X&>, trees>;
    return detail::make_terminal(leaf{detail::as_tree(x),
                                      std::apply([](const auto&... y) { return trees{detail::as_tree(y)...}; }, others),
                                      sizeof...(Y)});
}

/// The same with each of a range.
template <vector_expression X, detail::range_of_vectors Range> [[nodiscard]] auto dot(const X& x, const Range& others) {
    using other = std::ranges::range_value_t<const Range>;
    using trees = std::vector<detail::tree_of<const other&>>;
    detail::inner_products_leaf<detail::dot_type<X, other>, detail::tree_of<const X&>, trees> leaf{
        detail::as_tree(x), {}, detail::host_size(others)};
    for (const other& y : others) leaf.others.push_back(detail::as_tree(y));
    return detail::make_terminal(std::move(leaf));
}

} // namespace lazy

/// The inner products of `x` with each of a tuple, such as `std::tie(a, b)`, as a `std::array`. Waits.
template <vector_expression X, vector_expression... Y>
    requires(sizeof...(Y) > 0)
[[nodiscard]] auto dot(const X& x, const std::tuple<Y...>& others) {
    const auto products = lazy::dot(x, others);
    std::array<value_t<decltype(products)>, sizeof...(Y)> values{};
    detail::leaf_in(products).read(values.data());
    return values;
}

/// The inner products of `x` with each of a range, as a `std::vector`. Waits.
template <vector_expression X, detail::range_of_vectors Range> [[nodiscard]] auto dot(const X& x, const Range& others) {
    const auto products = lazy::dot(x, others);
    std::vector<value_t<decltype(products)>> values(products.size());
    detail::leaf_in(products).read(values.data());
    return values;
}

} // namespace fusel
