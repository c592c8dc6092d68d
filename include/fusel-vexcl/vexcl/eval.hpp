#pragma once

#include <vexcl/vector_pointer.hpp>

#include <cstddef>
#include <vector>

namespace vex::detail {

/// What `atomic_add` returns.
template <class Target, class Value> struct addition {
    Target target;
    Value value;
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

/// For `eval`. The place is `&permutation(i)(y)`, `&p[i]`, `p + i` or `&y`.
template <class Place, operand E>
    requires requires(Place place) {
        { *place } -> writable_expression;
    }
[[nodiscard]] auto atomic_add(const Place& place, const E& e) {
    return vex::detail::addition<tree_of<decltype(*place)>, tree_of<const E&>>{as_tree(*place), as_tree(e)};
}

template <class Place, operand E>
    requires requires(Place place) {
        { *place } -> writable_expression;
    }
[[nodiscard]] auto atomic_sub(const Place& place, const E& e) {
    return layers::atomic_add(place, -fusel::cast<value_t<decltype(*place)>>(as_tree(e)));
}

template <class Place> [[nodiscard]] auto atomic_inc(const Place& place) -> decltype(layers::atomic_add(place, 1)) {
    return layers::atomic_add(place, 1);
}
template <class Place> [[nodiscard]] auto atomic_dec(const Place& place) -> decltype(layers::atomic_add(place, -1)) {
    return layers::atomic_add(place, -1);
}

} // namespace fusel::detail::layers

namespace vex {

/// Runs an addition. One that has no size takes the end of the `partition`, or else the size of the vector added to.
template <class Target, class Value>
void eval(const detail::addition<Target, Value>& work, const std::vector<command_queue>& /*queues*/ = {},
          const std::vector<std::size_t>& partition = {}) {
    if constexpr (detail::is_scatter<Target>) {
        auto whole = leaf_in(work.target).source;
        const fusel::detail::shape size = extent_of(work.value).size;
        const std::size_t default_size = partition.empty() ? whole.size() : partition.back();
        const std::size_t n = size.rank > 0 ? size.count() : default_size;
        fusel::scatter_add(whole, detail::with_size(leaf_in(work.target).indices, n), work.value);
    } else {
        Target(work.target) += work.value;
    }
}

template <fusel::operand E, class... Where>
auto eval(const E&, const Where&...) FUSEL_DETAIL_REFUSED("eval runs only atomic_add and its kin; assign a formula");

} // namespace vex
