#pragma once

// The rule that reduces a Hermitian matrix to a real tridiagonal one, `T = adjoint(Q) * a * Q`.
//
// It takes one launch for each column; see codegen/dense/tridiagonal_form_kernels.hpp. Those leave the reflections one
// by one. If Q is needed, they are joined into panels, from which products form it as they do for QR.

#include <fusel/codegen/dense/tridiagonal_form_kernels.hpp>
#include <fusel/plan/dense/dense_node.hpp>
#include <fusel/plan/dense/reflections.hpp>

#include <algorithm>
#include <cstddef>

namespace fusel::detail {

class tridiagonal_form_steps {
public:
    /// Overwrites `a`, and sets `diagonals` to those of T.
    FUSEL_DETAIL_COLD tridiagonal_form_steps(const dense_steps& steps, const matrix_block& a,
                                             const matrix_block& diagonals)
        : steps_(steps), vectors_(steps.zeros(a.count, in_whole_panels(a.rows), a.rows)),
          factors_(steps.zeros(a.count, 1, vectors_.rows)) {
        const matrix_block products = steps.zeros(a.count, 2, a.rows);
        tridiagonal_form_kernel kernel{settings_for(a.rows), a, vectors_, factors_, products, diagonals};
        for (; kernel.k < a.rows; ++kernel.k) steps.launch(a.count * kernel.groups(), kernel);
    }

    FUSEL_DETAIL_COLD void form_q(const matrix_block& q) const {
        const std::size_t panels = vectors_.rows / panel_width;
        const auto each_panel = [&](const matrix_block& rows) {
            return rows.row_range(0, panel_width).repeated(panels, panel_width, 0);
        };
        const matrix_block inner_products = steps_.scratch(q.count, vectors_.rows, panel_width);
        const matrix_block panels_of_v = each_panel(vectors_).transposed();
        steps_.multiply(each_panel(inner_products), panels_of_v.adjoint(), panels_of_v);

        const matrix_block v = vectors_.transposed(), z = steps_.scratch(q.count, v.columns, v.rows).transposed();
        steps_.launch_items(join_reflections_kernel{steps_.settings_for_items(), v, factors_, inner_products, z});
        reflection_panels(steps_, v, z, q.columns, q.columns).form_q(q);
    }

private:
    const dense_steps& steps_;
    matrix_block vectors_, factors_; // filled up to whole panels by reflections that change nothing

    /// The size of a group decides the order of its sums, so the reproducible mode has groups of one.
    [[nodiscard]] dense_settings settings_for(std::size_t order) const {
        if (!steps_.is_tuned()) return steps_.settings(1);
        const std::size_t useful = order <= tuning::gpu_group ? 2 * panel_width : tuning::gpu_group;
        const std::size_t fitting = group_size(steps_.device, tridiagonal_form_kernel::bytes_per_item(steps_.of));
        return steps_.settings(std::min(useful, fitting));
    }
};

FUSEL_DETAIL_COLD inline void compute_tridiagonal_form(planner& plans, node_id id) {
    const array_node& n = plans.g.nodes[id];
    const dense_node node(plans, id, n.in[0]);
    const stored_stack a = node.working_copy(n.in[0]), diagonals = node.new_stack(2, a.rows, n.of);
    node.on_each_part([&](const dense_share& share) {
        const tridiagonal_form_steps reduced(share, share[a], share[diagonals]);
        if (node.needs_result(1)) reduced.form_q(share[a]);
    });
    node.keep(0, diagonals);
    node.keep(1, a);
}

inline constexpr planning_rule tridiagonal_form_rule{.compute = compute_tridiagonal_form};

} // namespace fusel::detail
