#pragma once

#include <fusel/expr/assign.hpp>
#include <fusel/expr/axis.hpp>

#include <algorithm>
#include <cstddef>
#include <tuple>
#include <utility>

namespace fusel::detail {

/// An expression whose `Rule` makes it of other nodes: `rule(statement, a node for each source...)`.
template <class T, std::size_t Rank, bool Writable, class Rule, class... Source> struct composed_leaf {
    using value_type = T;
    static constexpr properties traits{.rank = Rank,
                                       .components = std::max({std::size_t{0}, Source::traits.components...})};
    static constexpr bool writable = Writable;

    Rule rule;
    std::tuple<Source...> sources;

    node_id lower(statement& s) const {
        return std::apply([&](const Source&... source) { return rule(s, detail::lower(source, s)...); }, sources);
    }
};

/// Makes the expression, and checks it once now.
template <class T, std::size_t Rank, bool Writable = false, class Rule, class... E>
auto compose(Rule rule, E&&... sources) {
    auto made = make_terminal(
        composed_leaf<T, Rank, Writable, Rule, tree_of<E>...>{std::move(rule), {as_tree(std::forward<E>(sources))...}});
    extent_of(made);
    return made;
}

/// A node's shape, of which no axis stretches. Throws `invalid_argument` if it has none.
inline shape fixed_shape(const array_graph& g, node_id id) {
    const shape size = g.sized(id);
    return {size.rank, size.extents};
}

/// The view of `count` indices along an axis, each of which is `path.at` its own.
inline node_id along_axis(array_graph& g, node_id source, std::size_t axis, affine_map path, std::size_t count) {
    axis_plan view = axis_plan::same_as(g.sized(source));
    view.size.extents[axis] = count;
    view.routes[axis].path = path;
    return g.view(source, view);
}

/// The view that has a new axis, along which the source repeats.
inline node_id with_new_axis(array_graph& g, node_id source, std::size_t place, std::size_t extent) {
    return g.view(source, axis_plan::with_axis(g.sized(source), place, extent, false));
}

} // namespace fusel::detail
