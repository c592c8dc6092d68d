#pragma once

#include <fusel/algorithm/keyed.hpp>
#include <fusel/algorithm/sort.hpp>
#include <vexcl/vector_pointer.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <tuple>
#include <utility>
#include <vector>

namespace vex::detail {

/// What `atomic_add` and its kin return. `Change` says what becomes of an element.
template <class Change, class Target, class... Value> struct atomic_work {
    Target target;
    std::tuple<Value...> values;
};

template <class Change, class Place, class... E> auto make_atomic(const Place& place, const E&... values) {
    using fusel::detail::as_tree;
    return atomic_work<Change, target_at<Place>, fusel::detail::tree_of<const E&>...>{as_tree(*place),
                                                                                      {as_tree(values)...}};
}

// Each change has `in_place(target, values...)`, for a target with an element for each position, and
// `scattered(whole, indices, values...)`, where several positions may name one element.

struct addition {
    static void in_place(auto& target, const auto& value) { target += value; }
    static void scattered(auto& whole, const auto& indices, const auto& value) {
        fusel::scatter_add(whole, indices, value);
    }
};

struct exchange {
    static void in_place(auto& target, const auto& value) { target = value; }
    static void scattered(auto& whole, const auto& indices, const auto& value) {
        fusel::permute(whole, indices) = value;
    }
};

struct conditional_exchange {
    static void in_place(auto& target, const auto& expected, const auto& value) {
        target = fusel::where(target == expected, value, target);
    }

    /// One of the positions that would change an element does. It is as if it ran after all others that expect
    /// another value or leave the same, and before the rest.
    static void scattered(auto& whole, const auto& indices, const auto& expected, const auto& value) {
        const auto old = fusel::permute(whole, indices);
        const auto chosen = fusel::where(old == expected && old != value, fusel::cast<std::int64_t>(indices), -1);
        fusel::permute(whole, chosen, fusel::boundary::zero) = value;
    }
};

/// By an operator whose order does not matter.
template <class Op> struct combination {
    static void in_place(auto& target, const auto& value) { target = Op()(target, value); }

    /// fusel has no such atomics, so the values for each element are sorted together and combined first.
    template <class Whole> static void scattered(Whole& whole, const auto& indices, const auto& value) {
        const fusel::context ctx(share(*extent_of(whole).ctx));
        fusel::vector<std::int64_t> places(ctx, indices.size(), fusel::uninitialized);
        fusel::vector<fusel::value_t<Whole>> values(ctx, indices.size(), fusel::uninitialized);
        fusel::tie(places, values) = std::tuple(indices, value);
        fusel::sort_by_key(places, values);
        const auto [distinct, combined] = fusel::reduce_by_key(places, values, Op());
        auto target = fusel::permute(whole, distinct);
        in_place(target, combined);
    }
};

struct least {
    auto operator()(const auto& a, const auto& b) const { return fusel::min(a, b); }
};

struct greatest {
    auto operator()(const auto& a, const auto& b) const { return fusel::max(a, b); }
};

/// `&view`.
template <class View> struct address_of {
    View view;

    View operator*() const { return view; }
};

template <class Tree> inline constexpr bool is_scatter = false;
template <class Source, class Indices, class Boundary>
inline constexpr bool
    is_scatter<fusel::detail::terminal<fusel::detail::permute_leaf<Source, Indices, Boundary, true>>> = true;

} // namespace vex::detail

namespace fusel::detail::layers {

/// Only of a temporary, which has no address otherwise.
template <class View>
    requires is_tree<View> && View::writable
vex::detail::address_of<View> operator&(View&& view) {
    return {std::forward<View>(view)};
}

/// These are for `eval`. The place is `&permutation(i)(y)`, `&p[i]`, `p + i` or `&y`.
template <vex::detail::address Place, operand E> [[nodiscard]] auto atomic_add(const Place& place, const E& e) {
    return vex::detail::make_atomic<vex::detail::addition>(place, e);
}

/// An operand in the type of a place's elements.
template <class Place, class E> auto as_element_at(const E& e) {
    return fusel::cast<value_t<vex::detail::target_at<Place>>>(as_tree(e));
}

template <vex::detail::address Place, operand E> [[nodiscard]] auto atomic_sub(const Place& place, const E& e) {
    return layers::atomic_add(place, -as_element_at<Place>(e));
}

template <vex::detail::address Place> [[nodiscard]] auto atomic_inc(const Place& place) {
    return layers::atomic_add(place, 1);
}
template <vex::detail::address Place> [[nodiscard]] auto atomic_dec(const Place& place) {
    return layers::atomic_add(place, -1);
}

template <vex::detail::address Place, operand Expected, operand E>
[[nodiscard]] auto atomic_cmpxchg(const Place& place, const Expected& expected, const E& e) {
    return vex::detail::make_atomic<vex::detail::conditional_exchange>(place, as_element_at<Place>(expected),
                                                                       as_element_at<Place>(e));
}

// NOLINTBEGIN(bugprone-macro-parentheses, *-identifier-naming): the arguments are names, and CUDA's
#define FUSEL_DETAIL_VEX_ATOMIC(name, change)                                                                          \
    template <vex::detail::address Place, operand E> [[nodiscard]] auto name(const Place& place, const E& e) {         \
        return vex::detail::make_atomic<vex::detail::change>(place, as_element_at<Place>(e));                          \
    }
FUSEL_DETAIL_VEX_ATOMIC(atomic_xchg, exchange)
FUSEL_DETAIL_VEX_ATOMIC(atomic_min, combination<vex::detail::least>)
FUSEL_DETAIL_VEX_ATOMIC(atomic_max, combination<vex::detail::greatest>)
FUSEL_DETAIL_VEX_ATOMIC(atomic_and, combination<std::bit_and<>>)
FUSEL_DETAIL_VEX_ATOMIC(atomic_or, combination<std::bit_or<>>)
FUSEL_DETAIL_VEX_ATOMIC(atomic_xor, combination<std::bit_xor<>>)
#undef FUSEL_DETAIL_VEX_ATOMIC

/// CUDA's names for the same functions.
#define FUSEL_DETAIL_VEX_CUDA_NAME(name, in_opencl)                                                                    \
    template <vex::detail::address Place, operand... E>                                                                \
    [[nodiscard]] auto name(const Place& place, const E&... values) {                                                  \
        return layers::in_opencl(place, values...);                                                                    \
    }
FUSEL_DETAIL_VEX_CUDA_NAME(atomicAdd, atomic_add)
FUSEL_DETAIL_VEX_CUDA_NAME(atomicSub, atomic_sub)
FUSEL_DETAIL_VEX_CUDA_NAME(atomicInc, atomic_inc)
FUSEL_DETAIL_VEX_CUDA_NAME(atomicDec, atomic_dec)
FUSEL_DETAIL_VEX_CUDA_NAME(atomicExch, atomic_xchg)
FUSEL_DETAIL_VEX_CUDA_NAME(atomicCAS, atomic_cmpxchg)
FUSEL_DETAIL_VEX_CUDA_NAME(atomicMin, atomic_min)
FUSEL_DETAIL_VEX_CUDA_NAME(atomicMax, atomic_max)
FUSEL_DETAIL_VEX_CUDA_NAME(atomicAnd, atomic_and)
FUSEL_DETAIL_VEX_CUDA_NAME(atomicOr, atomic_or)
FUSEL_DETAIL_VEX_CUDA_NAME(atomicXor, atomic_xor)
#undef FUSEL_DETAIL_VEX_CUDA_NAME
// NOLINTEND(bugprone-macro-parentheses, *-identifier-naming)

} // namespace fusel::detail::layers

namespace vex {

/// Runs an atomic operation. One that has no size takes the end of the `partition`, or else the size of its vector.
template <class Change, class Target, class... Value>
void eval(const detail::atomic_work<Change, Target, Value...>& work, const std::vector<command_queue>& /*queues*/ = {},
          const std::vector<std::size_t>& partition = {}) {
    if constexpr (detail::is_scatter<Target>) {
        auto whole = leaf_in(work.target).source;
        std::size_t n = partition.empty() ? whole.size() : partition.back();
        const auto take_size = [&n](const fusel::detail::shape& size) { n = size.rank > 0 ? size.count() : n; };
        const auto run = [&](const Value&... values) {
            (take_size(extent_of(values).size), ...);
            Change::scattered(whole, detail::with_size(leaf_in(work.target).indices, n), values...);
        };
        std::apply(run, work.values);
    } else {
        Target target(work.target);
        std::apply([&](const Value&... values) { Change::in_place(target, values...); }, work.values);
    }
}

/// Runs `sincos(x, &y)` or one of its kin for the second result alone.
template <class First, class Second, class Target>
void eval(const fusel::detail::terminal<detail::two_results_leaf<First, Second, Target>>& call) {
    Target target(leaf_in(call).target);
    target = leaf_in(call).second;
}

template <fusel::operand E, class... Where>
auto eval(const E&, const Where&...)
    FUSEL_DETAIL_REFUSED("eval runs only atomic_add, sincos and their kin; assign a formula");

} // namespace vex
