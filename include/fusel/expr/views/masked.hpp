#pragma once

// `x[mask]`, which is only a target. Assigning `e` to it is `x = where(mask, e, x)`.

#include <fusel/expr/assign.hpp>

#include <cstddef>

namespace fusel::detail {

/// A mask as an array of the target's rank. One with fewer axes matches the target's first axes, and is repeated along
/// the rest, so that a vector chooses whole rows. Throws `size_mismatch`.
inline node_id fitted_mask(array_graph& g, node_id mask, const shape& target) {
    const shape own = g.shape_of(mask);
    if (own.rank == 0) return mask; // it is made of positions
    for (std::size_t axis = 0; axis < own.rank; ++axis)
        if (own.extents[axis] != target.extents[axis] && !own.stretches(axis))
            fail<size_mismatch>({"a mask of ", to_string(own), " cannot choose among ", to_string(target),
                                 " elements; give it the array's shape, or that of its first axes"});
    if (own.rank == target.rank) return mask;
    axis_plan longer = axis_plan::same_as(own);
    while (longer.size.rank < target.rank) longer.size.add_axis(1, true);
    return g.view(mask, longer);
}

/// `fresh` where the mask holds, and `old` elsewhere. Throws `size_mismatch`.
inline node_id add_masked_choice(array_graph& g, node_id mask, node_id fresh, node_id old) {
    const shape target = g.sized(old);
    mask = fitted_mask(g, mask, target);
    fresh = g.stretched(fresh, target);
    if (shape size{target.rank, target.extents}; !try_to_agree(size, g.shape_of(fresh)))
        fail<size_mismatch>({"x[mask] = e needs an e with the shape of x, ", to_string(target), ", not ",
                             to_string(g.shape_of(fresh)), "; for packed values, use x[nonzero(mask)] = e"});
    return g.apply(interned<choose>(), g.nodes[old].of, mask, fresh, old);
}

template <class Target, class Mask, bool Writable> struct masked_leaf {
    using value_type = typename Target::value_type;
    static constexpr properties traits = Target::traits;
    static constexpr bool writable = Writable;

    Target target;
    Mask mask;

    node_id lower(statement& /*s*/) const {
        // Only reading lowers this leaf, and an array's rank is never 0. So every read fails with this message.
        static_assert(traits.rank == 0, "x[mask] can only be assigned to: read it with compress(x, mask)");
        return no_node;
    }
};

template <class Array, class Mask> auto masked(Array& e, const Mask& mask) {
    static_assert(rank_of<Mask> <= rank_of<Array>, "a mask cannot have more axes than the array that it chooses from");
    using leaf = masked_leaf<tree_of<Array&>, tree_of<const Mask&>, writable_expression<Array>>;
    return make_terminal(leaf{as_tree(e), as_tree(mask)});
}

/// What the whole of a masked target holds after it is assigned `source`.
template <class Masked, class Source> struct masked_choice_leaf {
    using value_type = typename Masked::value_type;
    static constexpr properties traits = Masked::traits;

    const Masked* chosen;
    const Source* source;

    node_id lower(statement& s) const {
        const node_id old = detail::lower(chosen->target, s);
        const node_id fresh = detail::lower(*source, s, s.nodes[old].of);
        return add_masked_choice(s, detail::lower(chosen->mask, s), fresh, old);
    }
};

template <class Target, class Mask, class Source>
void add_store(statement& s, const terminal<masked_leaf<Target, Mask, true>>& target, const Source& source) {
    using choice = masked_choice_leaf<masked_leaf<Target, Mask, true>, Source>;
    add_store(s, leaf_in(target).target, make_terminal(choice{&leaf_in(target), &source}));
}

template <class Target, class Mask> const Target& old_value(const terminal<masked_leaf<Target, Mask, true>>& target) {
    return leaf_in(target).target;
}

} // namespace fusel::detail
