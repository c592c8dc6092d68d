#pragma once

// The rules of the LU factorisation and of what uses its factors.
//
// A range of columns is factored by factoring its first share, updating the rest by one triangular solve and one
// product, and factoring that. The recursion ends at panels, each of which exchanges rows across the whole matrix.

#include <fusel/codegen/dense/lu_kernels.hpp>
#include <fusel/plan/dense/substitution.hpp>

#include <cstddef>

namespace fusel::detail {

class lu_steps {
public:
    lu_steps(const dense_steps& steps, const matrix_block& a, const matrix_block& permutation,
             const matrix_block& status)
        : steps_(steps), a_(a), permutation_(permutation), status_(status) {}

    FUSEL_DETAIL_COLD void factor() {
        if (is_unblocked(steps_, a_.rows))
            factor_in_memory(0, a_.rows);
        else
            factor_columns(0, a_.rows);
    }

private:
    const dense_steps& steps_;
    matrix_block a_, permutation_, status_, moves_{};
    group_team team_{};

    FUSEL_DETAIL_COLD void factor_columns(std::size_t first, std::size_t width) {
        while (width > panel_width) {
            const std::size_t share = first_share(steps_, width, a_.rows), middle = first + share;
            factor_columns(first, share);
            width -= share;
            const triangle_block lower{.square = a_.block(first, first, share, share), .has_unit_diagonal = true};
            const matrix_block upper = a_.block(first, middle, share, width);
            substitute_by_halves(steps_, lower, upper);
            const std::size_t height = a_.rows - middle;
            steps_.subtract(a_.block(middle, middle, height, width), a_.block(middle, first, height, share), upper);
            first = middle;
        }
        factor_panel(first, width);
    }

    FUSEL_DETAIL_COLD void factor_in_memory(std::size_t first, std::size_t width) const {
        steps_.launch(a_.count,
                      lu_in_memory_kernel{steps_.settings_for_panel(a_.rows), a_, permutation_, status_, first, width});
    }

    /// How many rows of a panel each work-item holds. It takes several if one group can then do without the others.
    [[nodiscard]] std::size_t rows_of_item(std::size_t height, std::size_t group) const {
        const std::size_t most = tuning::panel_item_bytes / (panel_width * size_of(steps_.of));
        return height > group && height <= most * group ? most : 1;
    }

    FUSEL_DETAIL_COLD void factor_panel(std::size_t first, std::size_t width) {
        dense_settings settings = steps_.settings_for_panel(a_.rows);
        const std::size_t held = rows_of_item(a_.rows - first, settings.group);
        const std::size_t groups = divide_up(a_.rows - first, held * settings.group);
        settings.cooperates = groups > 1;
        if (!steps_.is_tuned_for_gpu() || (settings.cooperates && !steps_.can_cooperate(a_.count, groups))) {
            factor_in_memory(first, width);
            return;
        }

        // The first panel that needs these is the tallest.
        if (settings.cooperates && team_.mail.data == nullptr)
            team_ = steps_.new_team(a_.count, groups, lu_in_registers_kernel::message_length);
        if (width < a_.rows && moves_.data == nullptr) moves_ = steps_.scratch(a_.count, 2, panel_width, type::i32);

        team_.groups = groups;
        steps_.launch(a_.count * groups,
                      lu_in_registers_kernel{{settings, held}, a_, permutation_, status_, moves_, first, width, team_});
        team_.arrived += groups * width;
        steps_.launch_items(move_rows_kernel{steps_.settings_for_items(), a_, moves_, first, width});
    }
};

FUSEL_DETAIL_COLD inline void compute_lu(planner& plans, node_id id) {
    const node_id source = plans.g.nodes[id].in[0];
    const dense_node node(plans, id, source);
    const stored_stack a = node.working_copy(source), permutation = node.new_stack(1, a.rows, type::i64);
    const stored_stack status = node.new_stack(1, lu_status_length, type::i64);
    node.on_each_part(
        [&](const dense_share& share) { lu_steps(share, share[a], share[permutation], share[status]).factor(); });
    node.keep(0, a);
    node.keep(1, permutation);
    node.keep(2, status);
}

inline constexpr planning_rule lu_rule{.compute = compute_lu};

FUSEL_DETAIL_COLD inline void compute_lu_solve(planner& plans, node_id id) {
    const array_node& n = plans.g.nodes[id];
    const bool is_adjoint = plans.g.attributes<lu_solve_attributes>(id).is_adjoint;
    const dense_node node(plans, id, n.in[1]);
    const stored_stack factors = node.input(n.in[1]), x = node.working_copy(n.in[2]);
    node.on_each_part([&](const dense_share& share) {
        const triangle_block lower{.square = share[factors], .has_unit_diagonal = true};
        const triangle_block upper{.square = share[factors], .is_upper = true};
        substitute(share, is_adjoint ? upper.adjoint() : lower, share[x]);
        substitute(share, is_adjoint ? lower.adjoint() : upper, share[x]);
    });
    node.keep(0, x);
}

inline constexpr planning_rule lu_solve_rule{.compute = compute_lu_solve};

FUSEL_DETAIL_COLD inline void compute_determinant(planner& plans, node_id id) {
    const node_id source = plans.g.nodes[id].in[1];
    const bool takes_logarithm = plans.g.attributes<determinant_attributes>(id).takes_logarithm;
    const dense_node node(plans, id, source);
    const stored_stack factors = node.input(source), result = node.new_stack(1, 1);
    node.on_each_part([&](const dense_share& share) {
        share.launch_items(
            diagonal_product_kernel{share.settings_for_items(), share[factors], share[result], takes_logarithm});
    });
    node.keep(0, result);
}

inline constexpr planning_rule determinant_rule{.compute = compute_determinant};

} // namespace fusel::detail
