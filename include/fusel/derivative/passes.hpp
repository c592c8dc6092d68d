#pragma once

// The two passes that differentiate a graph. Both only add nodes to it.
//
// A node is *active* if its value depends on an input of the derivative. Forward mode gives each active node a
// *tangent*: how it changes as the inputs move in one direction. Reverse mode gives it a *cotangent*: how the final
// result changes with it. Each kind of node has a rule for either; `rules.hpp` has the table.
//
// A derivative of `half` or `bfloat16` is carried as a `float`.

#include <fusel/derivative/term.hpp>
#include <fusel/graph/node_walk.hpp>

#include <array>
#include <cstddef>
#include <string_view>

namespace fusel::detail::derivative {

class forward_pass;
class reverse_pass;

struct derivative_rule {
    array_op kind;

    /// The node's tangent, from those of its inputs.
    term (*tangent)(forward_pass&, term node) = nullptr;

    /// Adds to the cotangents of the node's inputs, given its own.
    void (*adjoint)(reverse_pass&, term node, term cotangent) = nullptr;

    /// Why it has neither. A kind without rules raises an error if it is ever active.
    std::string_view refusal{};

    /// The same two rules for a `result` node that stands for one of its later results.
    term (*later_tangent)(forward_pass&, term result) = nullptr;
    void (*later_adjoint)(reverse_pass&, term result, term cotangent) = nullptr;

    /// The inputs that it is a function of. Any other only helps to compute it, as the factors of a matrix do.
    std::array<bool, 3> depends_on{true, true, true};
};

const derivative_rule& rule_of(array_op kind);

/// Whether a node's value is the same near almost any values of its inputs, as that of `floor` is.
bool is_piecewise_constant(term node);

[[noreturn]] inline void fail_without_derivative(std::string_view what, std::string_view advice = {}) {
    fail<unsupported>({what, " has no derivative, but its operand depends on an input; ",
                       advice.empty() ? "if it should count as a constant, put it in stop_gradient" : advice});
}

/// Which nodes of a graph are active.
class activity {
public:
    /// `is_active_leaf(id)` says which arrays, or which arguments of a function, depend on an input.
    template <class IsActiveLeaf> activity(statement& g, IsActiveLeaf is_active_leaf) : is_active_(g.nodes.size()) {
        for (node_id id = 0; id < is_active_.size(); ++id) {
            const array_node& n = g.nodes[id];
            const bool passes_derivatives = is_differentiable(n.of) || n.kind == array_op::argument;
            const bool is_leaf = row_of(n.kind).group == op_class::leaf;
            if (passes_derivatives && (is_leaf ? is_active_leaf(id) : has_active_input({&g, id}))) is_active_[id] = 1;
        }
    }

    /// The nodes that the rules add are never active.
    bool operator[](node_id id) const { return id < is_active_.size() && is_active_[id] != 0; }

    [[nodiscard]] node_id size() const { return static_cast<node_id>(is_active_.size()); }

private:
    small_vector<char> is_active_;

    [[nodiscard]] bool has_active_input(term node) const {
        const array_node n = node.node();
        if (n.kind == array_op::result) return has_active_input(node.input(0));
        for (std::size_t k = 0; k < n.in.size(); ++k)
            if ((*this)[n.in[k]] && rule_of(n.kind).depends_on[k]) return !is_piecewise_constant(node);
        return false;
    }
};

class forward_pass {
public:
    statement& g;
    const activity& is_active;

    forward_pass(statement& graph, const activity& active)
        : g(graph), is_active(active), tangents_(active.size(), no_node) {}

    void set(node_id leaf, term tangent) { tangents_[leaf] = tangent.id; }

    /// Finds the tangents that those of these nodes need. The active leaves must have been `set`.
    void run(const small_vector<node_id>& wanted) {
        small_vector<char> is_needed(is_active.size());
        for (const node_id id : wanted) is_needed[id] = 1;
        for (node_id id = is_active.size(); id-- > 0;) {
            const bool is_on_path = is_needed[id] != 0 && (is_active[id] || row_of(g.nodes[id].kind).results > 1);
            for (const node_id input : g.nodes[id].in)
                if (is_on_path && input != no_node) is_needed[input] = 1;
        }
        for (node_id id = 0; id < is_active.size(); ++id) {
            const array_op kind = g.nodes[id].kind;
            const bool is_given = row_of(kind).group == op_class::leaf || kind == array_op::argument;
            if (is_needed[id] == 0 || !is_active[id] || is_given) continue;
            const derivative_rule& rule = rule_of(kind);
            if (rule.tangent == nullptr) fail_without_derivative(row_of(kind).name, rule.refusal);
            tangents_[id] = rule.tangent(*this, {&g, id}).id;
        }
    }

    /// A node's tangent; absent if that is 0. It may have fewer axes than the node, or stretch where that does not.
    term operator[](term node) const { return {&g, node.id < tangents_.size() ? tangents_[node.id] : no_node}; }

    /// A node's tangent, which is a constant 0 if it has none.
    [[nodiscard]] term or_zero(term node) const {
        const term known = (*this)[node];
        return known ? known : node.with(g.constant(computed_type(node.of()), {type::i32}));
    }

    /// A node's tangent with just the node's shape, as a view or a reduction of it needs.
    [[nodiscard]] term shaped(term node) const {
        const term tangent = or_zero(node);
        if (tangent.node().shape_id == node.node().shape_id) return tangent;
        const array_node widened{.kind = array_op::broadcast, .of = tangent.of(), .in = {tangent.id, no_node, no_node}};
        return node.with(g.add(widened, shape{g.shape_of(node.id)}));
    }

private:
    small_vector<node_id> tangents_;
};

class reverse_pass {
public:
    /// The cotangent of some elements of an array.
    struct contribution {
        node_id place;
        node_id cotangent;
    };

    statement& g;
    const activity& is_active;
    small_vector<contribution> contributions;

    reverse_pass(statement& graph, const activity& active)
        : g(graph), is_active(active), cotangents_(active.size(), no_node), has_position_(active.size()) {
        for (node_id id = 0; id < active.size(); ++id) {
            const array_node& n = g.nodes[id];
            has_position_[id] = n.kind == array_op::position ? 1 : 0;
            for (std::size_t k = 0; k < n.in.size(); ++k)
                if (n.in[k] != no_node && row_of(n.kind).inputs[k] == input_use::in_step && has_position_[n.in[k]] != 0)
                    has_position_[id] = 1;
        }
    }

    /// Adds to a node's cotangent. What is added has the shape of the node, or one that the node is broadcast to.
    void add(term node, term cotangent) {
        if (!cotangent || !is_active[node.id]) return;
        const bool is_broadcast = cotangent.size() != node.size();
        if (is_broadcast && has_position_[node.id] != 0) {
            // Its elements differ along the axes that it lacks, so they cannot be added up yet.
            hand_on(node, cotangent);
            return;
        }
        const term own = sum_to(cotangent, node.size());
        cotangents_[node.id] = derivative::add(node.with(cotangents_[node.id]), own).id;
    }

    /// Goes from the nodes that have cotangents back to the arrays, whose cotangents become the `contributions`.
    void run() {
        for (node_id id = is_active.size(); id-- > 0;) {
            const term node{&g, id}, cotangent{&g, cotangents_[id]};
            if (!cotangent || node.size().count() == 0 || node.node().kind == array_op::input) continue;
            if (node.node().kind == array_op::data || is_better_added_in_place(node))
                contributions.push_back({id, cotangent.id});
            else
                hand_on(node, cotangent);
        }
    }

    /// A node's cotangent, after `run`; absent if that is 0.
    term operator[](term node) const { return {&g, cotangents_[node.id]}; }

private:
    small_vector<node_id> cotangents_;
    small_vector<char> has_position_;

    void hand_on(term node, term cotangent) {
        const array_op kind = node.node().kind;
        const derivative_rule& rule = rule_of(kind);
        if (rule.adjoint == nullptr) fail_without_derivative(row_of(kind).name, rule.refusal);
        rule.adjoint(*this, node, cotangent);
    }

    /// A cotangent of a few elements is added to just those. Padding it with zeros would cost a pass over the array.
    [[nodiscard]] bool is_better_added_in_place(term node) const;
};

} // namespace fusel::detail::derivative
