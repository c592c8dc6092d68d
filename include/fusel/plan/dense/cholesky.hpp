#pragma once

// The rule of Cholesky's factorisation. It works on the transposes, `a = adjoint(u) * u`, so that a panel is a few
// whole rows. A range of rows is factored by factoring its first share, updating the rest, and factoring that.

#include <fusel/codegen/dense/cholesky_kernel.hpp>
#include <fusel/plan/dense/dense_node.hpp>

#include <algorithm>
#include <cstddef>

namespace fusel::detail {

class cholesky_steps {
public:
    cholesky_steps(const dense_steps& steps, const matrix_block& a, const matrix_block& u, const matrix_block& status)
        : steps_(steps), a_(a), u_(u), status_(status) {}

    FUSEL_DETAIL_COLD void factor() const {
        if (is_unblocked(steps_, a_.rows))
            factor_panel(0, a_.rows);
        else
            factor_rows(0, a_.rows);
    }

private:
    const dense_steps& steps_;
    matrix_block a_, u_, status_;

    FUSEL_DETAIL_COLD void factor_rows(std::size_t first, std::size_t height) const {
        while (height > panel_width) {
            const std::size_t top = first_share(steps_, height, a_.rows);
            factor_rows(first, top);
            update(u_.row_range(first, top), first + top, first + height);
            first += top;
            height -= top;
        }
        factor_panel(first, height);
    }

    /// Updates the rows from `first` to `end`. It takes them in strips, and so skips most of the lower triangle.
    FUSEL_DETAIL_COLD void update(const matrix_block& finished, std::size_t first, std::size_t end) const {
        const std::size_t strip = steps_.is_tuned_for_gpu() ? 2048 : 256;
        for (std::size_t row = first; row < end; row += strip) {
            const std::size_t height = std::min(strip, end - row);
            steps_.subtract(a_.from(row, row).row_range(0, height),
                            finished.block(0, row, finished.rows, height).adjoint(), finished.from(0, row));
        }
    }

    FUSEL_DETAIL_COLD void factor_panel(std::size_t first, std::size_t height) const {
        const bool in_registers = steps_.is_tuned_for_gpu();
        cholesky_kernel kernel{{steps_.settings_for_panel(a_.rows), in_registers}, a_, u_, status_, first, height};
        if (in_registers && height < a_.rows) {
            kernel.settings.dense = steps_.settings(4 * panel_width);
            kernel.groups = divide_up(a_.rows - height, kernel.settings.dense.group - panel_width);
        }
        steps_.launch(a_.count * kernel.groups, kernel);
    }
};

FUSEL_DETAIL_COLD inline void compute_cholesky(planner& plans, node_id id) {
    const node_id source = plans.g.nodes[id].in[0];
    const dense_node node(plans, id, source);
    const stored_stack a = node.working_copy(source, true), u = node.new_stack(a.rows, a.rows);
    const stored_stack status = node.new_stack(1, 1, type::i64);
    node.on_each_part(
        [&](const dense_share& share) { cholesky_steps(share, share[a], share[u], share[status]).factor(); });
    node.keep(0, u.transposed());
    node.keep(1, status);
}

inline constexpr planning_rule cholesky_rule{.compute = compute_cholesky};

} // namespace fusel::detail
