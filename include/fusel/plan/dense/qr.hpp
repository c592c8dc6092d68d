#pragma once

// The rule of the QR factorisation. One launch finds a panel's reflections, and two products apply them to the columns
// on its right; see reflections.hpp.

#include <fusel/codegen/dense/qr_kernel.hpp>
#include <fusel/plan/dense/dense_node.hpp>
#include <fusel/plan/dense/reflections.hpp>

#include <algorithm>
#include <cstddef>

namespace fusel::detail {

class qr_steps {
public:
    /// Leaves R in the upper triangle of `a`.
    FUSEL_DETAIL_COLD qr_steps(const dense_steps& steps, const matrix_block& a)
        : steps_(steps), tallest_(a.rows), reflections_(room_for_reflections(steps, a)) {
        for (std::size_t first = 0; first < std::min(a.rows, a.columns); first += panel_width) {
            const matrix_block v = reflections_.v(first);
            factor_panel(a.block(first, first, v.rows, v.columns), v, reflections_.z(first));
            reflections_.apply(first, a.from(first, first + v.columns));
        }
    }

    /// Sets `q` to the first columns of Q.
    void form_q(const matrix_block& q) const { reflections_.form_q(q); }

private:
    const dense_steps& steps_;
    std::size_t tallest_; // the rows of the first panel
    reflection_panels reflections_;
    group_team team_{};

    FUSEL_DETAIL_COLD static reflection_panels room_for_reflections(const dense_steps& steps, const matrix_block& a) {
        const std::size_t order = std::min(a.rows, a.columns);
        const matrix_block v = steps.scratch(a.count, a.rows, in_whole_panels(order));
        const matrix_block z = steps.scratch(a.count, a.rows, v.columns);
        return {steps, v, z, order, a.columns};
    }

    FUSEL_DETAIL_COLD void factor_panel(const matrix_block& a, const matrix_block& v, const matrix_block& z) {
        // A group of one panel's width adds each column's terms in order, as a group of one does.
        dense_settings settings = steps_.settings_for_panel(steps_.is_tuned() ? tallest_ : panel_width);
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
