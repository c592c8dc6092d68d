#pragma once

// The rule that finds the eigenpairs of a real symmetric tridiagonal matrix, by Cuppen's divide and conquer.
//
// The matrix is cut into blocks of one row. Each *level* then merges neighbouring blocks in pairs, until one is left.
// The blocks of a level have one width, but the last may be narrower or have no partner. With 5 rows:
//
//     width 1:   (0 | 1) (2 | 3) (4)
//     width 2:   (0 1 | 2 3) (4)
//     width 4:   (0 1 2 3 | 4)
//
// The kernels in codegen/dense/divide_and_conquer_kernels.hpp find a merge's eigenvalues and its *mixture*. The merged
// block's eigenvectors are those of its two halves times that mixture. How much of a merge is deflated changes no
// launch, so the host never waits.

#include <fusel/codegen/dense/divide_and_conquer_kernels.hpp>
#include <fusel/plan/dense/dense_node.hpp>

#include <algorithm>
#include <cstddef>
#include <utility>

namespace fusel::detail {

class divide_and_conquer_steps {
public:
    /// Finds the eigenvalues, in no order. The last level's eigenvectors are left to `form_vectors`.
    FUSEL_DETAIL_COLD divide_and_conquer_steps(const dense_steps& steps, const matrix_block& diagonals,
                                               const matrix_block& values)
        : steps_(steps), order_(values.columns), kernel_(kernel_with_room(steps, diagonals, values)) {
        matrix_block spare = steps.scratch(values.count, order_, order_);
        launch(merge_stage::divide);
        merge_values();
        while (kernel_.merges() > 1) {
            form_vectors(spare);
            std::swap(kernel_.vectors, spare);
            kernel_.width *= 2;
            merge_values();
        }
    }

    /// Sets the squares on the diagonal of `merged` to the eigenvectors of the latest level's merges.
    FUSEL_DETAIL_COLD void form_vectors(const matrix_block& merged) {
        launch(merge_stage::fit_z);
        launch(merge_stage::write_mixture);
        const std::size_t whole_size = 2 * kernel_.width, whole_merges = order_ / whole_size;
        multiply_by_mixtures(merged, {0, whole_size, whole_merges});
        multiply_by_mixtures(merged, {whole_merges * whole_size, order_ % whole_size, 1});
    }

private:
    const dense_steps& steps_;
    std::size_t order_;
    divide_and_conquer_kernel kernel_;

    /// Merges of one size, which lie side by side from row `first` on.
    struct equal_merges {
        std::size_t first, size, count;

        /// Each one's square on the diagonal of `whole`.
        [[nodiscard]] matrix_block squares_of(const matrix_block& whole) const {
            return whole.block(first, first, size, size).repeated(count, size, size);
        }
    };

    FUSEL_DETAIL_COLD static divide_and_conquer_kernel
    kernel_with_room(const dense_steps& steps, const matrix_block& diagonals, const matrix_block& values) {
        const std::size_t count = values.count, n = values.columns;
        divide_and_conquer_kernel kernel{.settings = {steps.settings_for_items(), merge_stage::divide},
                                         .diagonals = diagonals,
                                         .values = values,
                                         .vectors = steps.scratch(count, n, n),
                                         .mixture = steps.scratch(count, n, n)};
        for (matrix_block* list : {&kernel.sorted_values, &kernel.sorted_z, &kernel.cosines, &kernel.sines,
                                   &kernel.poles, &kernel.z, &kernel.origins, &kernel.offsets})
            *list = steps.scratch(count, 1, n);
        for (matrix_block* list : {&kernel.sources, &kernel.slots, &kernel.kept_ends})
            *list = steps.scratch(count, 1, n, type::i32);
        return kernel;
    }

    FUSEL_DETAIL_COLD void launch(merge_stage stage) {
        kernel_.settings.stage = stage;
        steps_.launch_items(kernel_);
    }

    void merge_values() {
        launch(merge_stage::sort_poles);
        launch(merge_stage::deflate);
        launch(merge_stage::find_roots);
    }

    /// Each half's eigenvectors meet only that half's rows of the mixture.
    FUSEL_DETAIL_COLD void multiply_by_mixtures(const matrix_block& merged, const equal_merges& merges) const {
        if (merges.count == 0) return;
        const matrix_block target = merges.squares_of(merged), vectors = merges.squares_of(kernel_.vectors);
        const matrix_block mixture = merges.squares_of(kernel_.mixture);
        for (std::size_t top = 0; top < merges.size; top += kernel_.width) {
            const std::size_t height = std::min(kernel_.width, merges.size - top);
            steps_.multiply(target.row_range(top, height), vectors.block(top, top, height, height),
                            mixture.row_range(top, height));
        }
    }
};

FUSEL_DETAIL_COLD inline void compute_tridiagonal_eigh(planner& plans, node_id id) {
    // The parts should share the stack as they share whole matrices, of which the diagonals are only a small piece.
    const node_id source = plans.g.nodes[id].in[0], result = find_result(plans, id, 1);
    const bool needs_vectors = result != no_node;
    const dense_node node(plans, id, needs_vectors ? result : source);
    const stored_stack diagonals = node.input(source), values = node.new_stack(1, diagonals.columns);
    const stored_stack vectors = needs_vectors ? node.new_stack(values.columns, values.columns) : stored_stack{};
    node.on_each_part([&](const dense_share& share) {
        divide_and_conquer_steps merged(share, share[diagonals], share[values]);
        if (needs_vectors) merged.form_vectors(share[vectors]);
    });
    node.keep(0, values);
    if (needs_vectors) node.keep(1, vectors);
}

inline constexpr planning_rule tridiagonal_eigh_rule{.compute = compute_tridiagonal_eigh};

} // namespace fusel::detail
