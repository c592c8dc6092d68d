#pragma once

// A tree holds a copy of each formula that it is made from, and each copy is lowered again. The graph has equal nodes
// only once, so that costs the device nothing. But a solver's statements use some long formulas five or six times, and
// on a small system the host would then take longer for an iteration than the device.

#include <fusel/expr/operators.hpp>

namespace fusel::detail {

/// A formula of numbers that a statement lowers only once. It must outlive that statement.
template <class Tree> class shared_formula : public expression_base {
    static_assert(element<typename Tree::value_type> && Tree::traits.components == 0, "it remembers only one node");

public:
    template <class E> explicit shared_formula(const E& formula) : tree_(as_tree(formula)) {}
    shared_formula(const shared_formula&) = delete;
    shared_formula& operator=(const shared_formula&) = delete;
    ~shared_formula() = default;

    friend auto leaf_of(const shared_formula& shared) { return leaf{&shared.tree_}; }

private:
    struct leaf {
        using value_type = typename Tree::value_type;
        static constexpr properties traits = Tree::traits;

        const Tree* formula;

        node_id lower(statement& s) const { return lower_as(s, type_of<value_type>); }

        node_id lower_as(statement& s, type to) const {
            for (const statement::lowered_formula& known : s.shared_formulas)
                if (known.tree == formula && s.nodes[known.node].of == to) return known.node;
            const node_id node = detail::lower(*formula, s, to);
            s.shared_formulas.push_back({formula, node});
            return node;
        }
    };

    Tree tree_;
};

template <class E> shared_formula(const E&) -> shared_formula<tree_of<const E&>>;

} // namespace fusel::detail
