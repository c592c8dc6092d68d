#pragma once

// The rule of the QR factorisation. Each panel's reflections are `I - z * adjoint(v)`, which takes two products to
// apply to the columns on its right. Q is what their adjoints, from the last to the first, make of the identity.

#include <fusel/codegen/dense/qr_kernel.hpp>
#include <fusel/plan/dense/dense_node.hpp>

#include <algorithm>
#include <cstddef>

namespace fusel::detail {

class qr_steps {
public:
    /// Leaves R in the upper triangle of `a`.
    FUSEL_DETAIL_COLD qr_steps(const dense_steps& steps, const matrix_block& a)
        : steps_(steps), order_(std::min(a.rows, a.columns)),
          v_(steps.scratch(a.count, a.rows, divide_up(order_, panel_width) * panel_width)),
          z_(steps.scratch(a.count, a.rows, v_.columns)), weights_(steps.scratch(a.count, panel_width, a.columns)) {
        for (std::size_t first = 0; first < order_; first += panel_width) {
            factor_panel(panel_of(a, first), panel_of(v_, first), panel_of(z_, first));
            reflect(a.from(first, first + width_at(first)), panel_of(z_, first), panel_of(v_, first));
        }
    }

    /// Sets `q` to the first columns of Q.
    FUSEL_DETAIL_COLD void form_q(const matrix_block& q) const {
        steps_.set_identity(q);
        for (std::size_t panel = divide_up(order_, panel_width); panel-- > 0;) {
            const std::size_t first = panel * panel_width;
            reflect(q.from(first, first), panel_of(v_, first), panel_of(z_, first));
        }
    }

private:
    const dense_steps& steps_;
    std::size_t order_;
    matrix_block v_, z_, weights_;
    group_team team_{};

    [[nodiscard]] std::size_t width_at(std::size_t first) const { return std::min(panel_width, order_ - first); }

    [[nodiscard]] matrix_block panel_of(const matrix_block& whole, std::size_t first) const {
        return whole.block(first, first, whole.rows - first, width_at(first));
    }

    /// `rest -= outer * (adjoint(inner) * rest)`
    FUSEL_DETAIL_COLD void reflect(const matrix_block& rest, const matrix_block& outer,
                                   const matrix_block& inner) const {
        const matrix_block amounts = weights_.block(0, 0, inner.columns, rest.columns);
        steps_.multiply(amounts, inner.adjoint(), rest);
        steps_.subtract(rest, outer, amounts);
    }

    FUSEL_DETAIL_COLD void factor_panel(const matrix_block& a, const matrix_block& v, const matrix_block& z) {
        // A group of one panel's width adds each column's terms in order, as a group of one does.
        dense_settings settings = steps_.settings_for_panel(steps_.is_tuned() ? v_.rows : panel_width);
        const std::size_t groups = divide_up(a.rows, settings.group);
        const bool in_registers = steps_.is_tuned_for_gpu() && (groups == 1 || steps_.can_cooperate(a.count, groups));
        settings.cooperates = in_registers && groups > 1;

        // The first panel that needs a team is the tallest.
        if (settings.cooperates && team_.mail.data == nullptr)
            team_ = steps_.new_team(a.count, groups + 1, panel_width);
        team_.groups = in_registers ? groups : 1;
        steps_.launch(a.count * team_.groups, qr_kernel{{settings, in_registers}, a, v, z, team_});
        if (settings.cooperates) team_.arrived += groups * a.columns;
    }
};

FUSEL_DETAIL_COLD inline void compute_qr(planner& plans, node_id id) {
    const node_id source = plans.g.nodes[id].in[0];
    const dense_node node(plans, id, source);
    const stored_stack a = node.working_copy(source);
    const std::size_t order = std::min(a.rows, a.columns);
    const stored_stack r = node.new_stack(order, a.columns), q = node.new_stack(a.rows, order);
    node.on_each_part([&](const dense_share& share) {
        const qr_steps factored(share, share[a]);
        share.copy_upper_triangle(share[r], share[a]);
        if (node.needs_result(1)) factored.form_q(share[q]);
    });
    node.keep(0, r);
    node.keep(1, q);
}

inline constexpr planning_rule qr_rule{.compute = compute_qr};

} // namespace fusel::detail
