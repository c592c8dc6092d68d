#pragma once

// The rules of triangular and tridiagonal solves. A large triangle is halved again and again, so that nearly all the
// work is in products.

#include <fusel/codegen/dense/substitution_kernel.hpp>
#include <fusel/codegen/dense/tridiagonal_kernel.hpp>
#include <fusel/plan/dense/dense_node.hpp>

#include <cstddef>

namespace fusel::detail {

/// One triangle of a square block.
struct triangle_block {
    matrix_block square;
    bool is_upper = false, has_unit_diagonal = false;

    [[nodiscard]] triangle_block adjoint() const { return {square.adjoint(), !is_upper, has_unit_diagonal}; }

    [[nodiscard]] triangle_block on_diagonal(std::size_t first, std::size_t order) const {
        return {square.block(first, first, order, order), is_upper, has_unit_diagonal};
    }
};

/// Below so many right sides, a product would be as slow as reading the triangle once for each.
inline constexpr std::size_t few_right_sides = 8;

inline substitution_kernel substitution_by(substitution_method method, const dense_settings& settings,
                                           const triangle_block& t, const matrix_block& x) {
    return {{settings, method}, t.square, x, t.is_upper, t.has_unit_diagonal};
}

/// For a GPU and few right sides. Where groups cannot wait for each other, each launch solves for one group's rows.
FUSEL_DETAIL_COLD inline void substitute_by_rows(const dense_steps& steps, const triangle_block& t,
                                                 const matrix_block& x) {
    dense_settings settings = steps.settings(2 * panel_width);
    while ((settings.group + 2) * settings.group * size_of(steps.of) > steps.device.local_bytes) settings.group /= 2;
    substitution_kernel kernel = substitution_by(substitution_method::by_rows, settings, t, x);
    if (steps.device.has_grid_barrier && x.rows > 2 * settings.group) {
        kernel.settings.dense.cooperates = true;
        kernel.counters = steps.new_counters(x.count, 1 + x.columns);
        steps.launch(x.count * x.columns * divide_up(x.rows, settings.group), kernel);
        return;
    }
    for (; kernel.first < x.rows; kernel.first += settings.group)
        steps.launch(x.count * x.columns * divide_up(x.rows - kernel.first, settings.group), kernel);
}

/// Takes one launch. On a GPU, the triangle may then have at most `panel_width` rows.
FUSEL_DETAIL_COLD inline void substitute_at_once(const dense_steps& steps, const triangle_block& t,
                                                 const matrix_block& x) {
    constexpr std::size_t cpu_share = 128;
    const auto method = steps.is_tuned_for_gpu() ? substitution_method::in_registers : substitution_method::in_memory;
    substitution_kernel kernel = substitution_by(method, steps.settings_for_items(), t, x);
    if (!steps.device.gpu_schedule) kernel.share = cpu_share;
    steps.launch_items(kernel);
}

FUSEL_DETAIL_COLD inline void substitute_by_halves(const dense_steps& steps, const triangle_block& t,
                                                   const matrix_block& x) {
    if (x.rows <= panel_width) {
        substitute_at_once(steps, t, x);
        return;
    }
    const std::size_t top = divide_up(x.rows / 2, panel_width) * panel_width, bottom = x.rows - top;
    const matrix_block top_rows = x.row_range(0, top), bottom_rows = x.row_range(top, bottom);
    if (t.is_upper) {
        substitute_by_halves(steps, t.on_diagonal(top, bottom), bottom_rows);
        steps.subtract(top_rows, t.square.block(0, top, top, bottom), bottom_rows);
        substitute_by_halves(steps, t.on_diagonal(0, top), top_rows);
    } else {
        substitute_by_halves(steps, t.on_diagonal(0, top), top_rows);
        steps.subtract(bottom_rows, t.square.block(top, 0, bottom, top), top_rows);
        substitute_by_halves(steps, t.on_diagonal(top, bottom), bottom_rows);
    }
}

/// Replaces `x`, whose rows are contiguous, by the solution of `t * solution = x`.
FUSEL_DETAIL_COLD inline void substitute(const dense_steps& steps, const triangle_block& t, const matrix_block& x) {
    const bool has_few_sides = x.columns < few_right_sides;
    if (steps.is_tuned_for_gpu() && has_few_sides && x.rows > panel_width)
        substitute_by_rows(steps, t, x);
    else if (is_unblocked(steps, x.rows) || has_few_sides)
        substitute_at_once(steps, t, x);
    else
        substitute_by_halves(steps, t, x);
}

FUSEL_DETAIL_COLD inline void compute_triangular_solve(planner& plans, node_id id) {
    const array_node& n = plans.g.nodes[id];
    const auto details = plans.g.attributes<triangular_solve_attributes>(id);
    const dense_node node(plans, id, n.in[0]);
    const stored_stack a = node.input(n.in[0]), x = node.working_copy(n.in[1]);
    const stored_stack status = node.new_stack(1, 1, type::i64);
    node.on_each_part([&](const dense_share& share) {
        const triangle_block t{share[a], details.is_upper, details.has_unit_diagonal};
        if (node.needs_result(1))
            share.launch(t.square.count, zero_pivot_kernel{share.settings_for_panel(a.rows), t.square, share[status]});
        substitute(share, details.is_adjoint ? t.adjoint() : t, share[x]);
    });
    node.keep(0, x);
    node.keep(1, status);
}

inline constexpr planning_rule triangular_solve_rule{.compute = compute_triangular_solve};

FUSEL_DETAIL_COLD inline void compute_tridiagonal_solve(planner& plans, node_id id) {
    const array_node& n = plans.g.nodes[id];
    const dense_node node(plans, id, n.in[1]);
    const small_vector<node_id> diagonals = plans.g.arguments_of(n.in[0]);
    const stored_stack below = node.input(diagonals[0]), diagonal = node.input(diagonals[1]);
    const stored_stack above = node.input(diagonals[2]), b = node.input(n.in[1]);
    const stored_stack x = node.new_stack(b.rows, b.columns), status = node.new_stack(1, b.columns, type::i64);
    node.on_each_part([&](const dense_share& share) {
        tridiagonal_kernel kernel{
            share.settings_for_items(), share[below], share[diagonal], share[above], share[b], share[x], share[status]};
        // What neighbouring work-items of a GPU save lies side by side. On a CPU, what one work-item saves does.
        const std::size_t saved = tridiagonal_kernel::saved_per_row * b.rows;
        if (share.device.gpu_schedule) {
            kernel.scratch = share.scratch(1, saved, kernel.items());
            kernel.scratch.stack_step = 1;
        } else {
            kernel.scratch = share.scratch(kernel.items(), saved, 1);
        }
        share.launch_items(kernel);
    });
    node.keep(0, x);
    node.keep(1, status);
}

inline constexpr planning_rule tridiagonal_solve_rule{.compute = compute_tridiagonal_solve};

} // namespace fusel::detail
