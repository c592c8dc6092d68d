#pragma once

#include <fusel/expr/assign.hpp>
#include <fusel/expr/reduction_kinds.hpp>
#include <fusel/expr/views/reshape.hpp>

#include <cstddef>
#include <utility>

namespace fusel::detail {

/// The reduction of `Source`'s elements, each converted to `Element`, to one `R`.
template <class R, class Element, class Source> struct reduction_leaf {
    using value_type = R;
    static constexpr properties traits{.components = Source::traits.components};
    static constexpr std::size_t source_rank = Source::traits.rank;

    Source source;
    reduction_details details;
    host_leaf<lane_of<R>> start; ///< of a user's operator

    node_id lower_elements(statement& s) const { return detail::lower(source, s, computed_type(type_of<Element>)); }
    node_id lower_start(statement& s) const {
        return details.combine != nullptr ? start.lower_as(s, type_of<R>) : no_node;
    }

    node_id lower(statement& s) const {
        const node_id elements = lower_elements(s);
        return reduce_all(s, elements, computed_type(type_of<R>), details, lower_start(s));
    }
};

template <class R, class Element = R, class E>
auto make_reduction(E&& e, reduction_details details, lane_of<R> start = {}) {
    return make_terminal(reduction_leaf<R, Element, tree_of<E>>{as_tree(std::forward<E>(e)), details, {{start}}});
}

} // namespace fusel::detail
