#pragma once

// The rules of Jacobi's method, which finds both eigenvalues and singular values.
//
// The *two-sided* method rotates the rows and the columns of a Hermitian matrix until it is diagonal. The *one-sided*
// method rotates only the rows of any square matrix, until they are orthogonal: it takes its rotations from the rows'
// inner products. Both apply each rotation to the rows of a second matrix too, the *basis*.
//
// A matrix that fits local memory is done by one kernel. A larger one is cut into *bands* of rows. In each round,
// neighbouring bands form pairs, that kernel finds a rotation for each pair, and products apply them. The rotations
// also exchange the two bands, and the pairs of odd rounds begin one band earlier:
//
//     round 0:   (0 1) (2 3)        round 2:   (1 3) (0 2)
//     round 1:  1 (0 3) 2           round 3:  3 (1 2) 0
//
// So after as many rounds as there are bands, a *sweep*, each has met each other, and the rows are in reverse order.
// A band that has no partner is paired with one of zeros, which no rotation mixes with anything.

#include <fusel/codegen/dense/jacobi_kernels.hpp>
#include <fusel/plan/dense/qr.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <utility>

namespace fusel::detail {

class jacobi_steps {
public:
    /// A matrix and its basis. A basis with no data is the identity.
    struct state {
        matrix_block a, basis;
    };

    jacobi_steps(const dense_steps& steps, const jacobi_sweep_attributes& details, const matrix_block& unsettled)
        : steps_(steps), is_one_sided_(details.is_one_sided), is_thorough_(details.is_thorough), unsettled_(unsettled) {
    }

    /// Sets `made` to what one sweep makes of `given`, and `unsettled` to 1 for each matrix that needs another.
    FUSEL_DETAIL_COLD void sweep(const state& given, const state& made) const {
        steps_.set_zero(unsettled_);
        if (given.a.rows <= largest_order())
            rotate_whole(given, made);
        else
            rotate_bands(given, made);
    }

private:
    const dense_steps& steps_;
    bool is_one_sided_, is_thorough_;
    matrix_block unsettled_;

    /// The order of the largest matrix that the kernel can keep in local memory. Any device has room for 16.
    [[nodiscard]] std::size_t largest_order() const {
        std::size_t order = steps_.is_tuned() ? 64 : 16;
        while (jacobi_kernel::bytes_for(order, steps_.of) > steps_.device.local_bytes) order /= 2;
        return order;
    }

    /// Wider bands make the products more efficient, but a CPU spends more than that gains on finding the rotations.
    [[nodiscard]] std::size_t band_height() const {
        return std::min<std::size_t>(largest_order() / 2, steps_.device.gpu_schedule ? 32 : 16);
    }

    /// Elements below epsilon do not matter to the residual, and the one-sided method sees their squares. But the small
    /// eigenvalues of a badly scaled matrix depend on them, so a thorough sweep goes on until squares would underflow.
    [[nodiscard]] std::size_t significant_bits() const {
        const bool is_double = is_double_precision(steps_.of);
        const std::size_t of_epsilon = is_double ? 52 : 23, of_underflow = is_double ? 500 : 60;
        if (is_one_sided_) return 2 * of_epsilon;
        return is_thorough_ ? of_underflow : of_epsilon;
    }

    /// Where `a` has come from products, `length` is the number of terms in each of their sums, and otherwise 0. The
    /// kernel must take the rounding errors of those sums for zeros, or it would never finish.
    [[nodiscard]] jacobi_kernel kernel_for(const matrix_block& a, const matrix_block& rotation,
                                           std::size_t length) const {
        const std::size_t capacity =
            steps_.device.gpu_schedule ? std::max<std::size_t>(std::bit_ceil(a.rows), 16) : largest_order();
        dense_settings settings = steps_.settings(capacity * capacity / 8);
        settings.capacity = capacity;
        const auto noise = static_cast<std::size_t>(std::ceil(std::sqrt(static_cast<double>(length))));
        return {.settings = settings,
                .a = a,
                .rotation = rotation,
                .unsettled = unsettled_,
                .noise = noise,
                .significant_bits = significant_bits()};
    }

    FUSEL_DETAIL_COLD void rotate_whole(const state& given, const state& made) const {
        constexpr std::size_t most_sweeps = 20, least_length = 16;
        const std::size_t count = given.a.count, n = given.a.rows;
        const bool has_basis = given.basis.data != nullptr;
        const matrix_block rotation = has_basis ? steps_.scratch(count, n, n) : made.basis;
        jacobi_kernel kernel = kernel_for(given.a, rotation, is_one_sided_ ? std::max(n, least_length) : 0);
        kernel.sweeps = most_sweeps;
        if (is_one_sided_) {
            kernel.a = steps_.scratch(count, n, n);
            steps_.multiply(kernel.a, given.a, given.a.adjoint());
        } else {
            kernel.rotated = made.a;
        }
        steps_.launch(count, kernel);
        if (is_one_sided_) steps_.multiply(made.a, rotation, given.a);
        if (has_basis) steps_.multiply(made.basis, rotation, given.basis);
    }

    /// The pairs of bands in one round. They lie side by side, from row `first` of the padded matrix on.
    struct round {
        std::size_t first, pairs, height;

        [[nodiscard]] matrix_block rows_of(const matrix_block& a) const {
            return a.row_range(first, height).repeated(pairs, height, 0);
        }
        [[nodiscard]] matrix_block columns_of(const matrix_block& a) const {
            return rows_of(a.transposed()).transposed();
        }
        [[nodiscard]] matrix_block diagonal_of(const matrix_block& a) const {
            return a.block(first, first, height, height).repeated(pairs, height, height);
        }
        /// A square for each pair, one below the other.
        [[nodiscard]] matrix_block squares_in(const matrix_block& list) const {
            return list.row_range(0, height).repeated(pairs, height, 0);
        }
    };

    FUSEL_DETAIL_COLD void rotate_bands(const state& given, const state& made) const {
        const std::size_t count = given.a.count, n = given.a.rows, band = band_height();
        const std::size_t pairs = divide_up(n, 2 * band), padded = 2 * band * (pairs + 1);
        const std::size_t columns = is_one_sided_ ? n : padded;
        const auto matrix_at = [&](const matrix_block& a, std::size_t first) {
            return a.block(first, is_one_sided_ ? 0 : first, n, n);
        };

        state now{steps_.zeros(count, padded, columns), steps_.zeros(count, padded, n)};
        state next{steps_.zeros(count, padded, columns), steps_.zeros(count, padded, n)};
        steps_.copy(matrix_at(now.a, band), given.a);
        if (given.basis.data != nullptr)
            steps_.copy(now.basis.row_range(band, n), given.basis);
        else
            steps_.set_identity(now.basis.row_range(band, n));

        const matrix_block rotations = steps_.scratch(count, padded, 2 * band);
        const matrix_block inner_products = steps_.scratch(count, padded, 2 * band);
        for (std::size_t number = 0; number < 2 * pairs; ++number) {
            const std::size_t odd = number % 2;
            const round current{band - odd * band, pairs + odd, 2 * band};
            const matrix_block rotation = current.squares_in(rotations);
            const matrix_block squares =
                is_one_sided_ ? current.squares_in(inner_products) : current.diagonal_of(now.a);
            if (is_one_sided_) steps_.multiply(squares, current.rows_of(now.a), current.rows_of(now.a).adjoint());

            jacobi_kernel kernel = kernel_for(squares, rotation, is_one_sided_ ? n : 2 * band);
            kernel.first_reversed = odd;
            kernel.end_reversed = pairs;
            steps_.launch(count * current.pairs, kernel);

            steps_.multiply(current.rows_of(next.a), rotation, current.rows_of(now.a));
            steps_.multiply(current.rows_of(next.basis), rotation, current.rows_of(now.basis));
            std::swap(now.basis, next.basis);
            if (is_one_sided_)
                std::swap(now.a, next.a);
            else
                steps_.multiply(current.columns_of(now.a), current.columns_of(next.a), rotation.adjoint());
        }

        // The zeros that filled up the last band are now in the first.
        const std::size_t first = padded - band - n;
        steps_.copy(made.a, matrix_at(now.a, first));
        steps_.copy(made.basis, now.basis.row_range(first, n));
    }
};

FUSEL_DETAIL_COLD inline void compute_jacobi_sweep(planner& plans, node_id id) {
    const array_node& n = plans.g.nodes[id];
    const auto details = plans.g.attributes<jacobi_sweep_attributes>(id);
    const dense_node node(plans, id, n.in[0]);
    const stored_stack a = node.input(n.in[0]), basis = n.in[1] == no_node ? stored_stack{} : node.input(n.in[1]);
    const stored_stack new_a = node.new_stack(a.rows, a.rows), new_basis = node.new_stack(a.rows, a.rows);
    const stored_stack unsettled = node.new_stack(1, 1);
    node.on_each_part([&](const dense_share& share) {
        jacobi_steps(share, details, share[unsettled])
            .sweep({share[a], share[basis]}, {share[new_a], share[new_basis]});
    });
    node.keep(0, new_a);
    node.keep(1, new_basis);
    node.keep(2, unsettled);
}

inline constexpr planning_rule jacobi_sweep_rule{.compute = compute_jacobi_sweep};

/// Each work-item ranks its row anew, so it should have as many elements to copy as there are rows.
FUSEL_DETAIL_COLD inline void sort_rows(const dense_steps& steps, sort_rows_kernel kernel) {
    kernel.settings = steps.settings_for_items();
    if (steps.device.gpu_schedule && !kernel.source.empty())
        kernel.lanes = panel_width * divide_up(kernel.source.columns, panel_width * kernel.keys.columns);
    steps.launch_items(kernel);
}

/// It only sorts the eigenpairs, whichever method has found them.
FUSEL_DETAIL_COLD inline void compute_eigh(planner& plans, node_id id) {
    const array_node& n = plans.g.nodes[id];
    const dense_node node(plans, id, n.in[0]);
    const stored_stack unsorted = node.input(n.in[1]),
                       basis = n.in[2] == no_node ? stored_stack{} : node.input(n.in[2]);
    const std::size_t order = unsorted.columns;
    const stored_stack values = node.new_stack(1, order, n.of), rows = node.new_stack(order, basis.columns);
    node.on_each_part([&](const dense_share& share) {
        const matrix_block conjugates = share[basis].adjoint().transposed();
        sort_rows(share, {{}, share[unsorted], share[values], conjugates, share[rows]});
    });
    node.keep(0, values);
    node.keep(1, rows.transposed());
}

inline constexpr planning_rule eigh_rule{.compute = compute_eigh};

/// The orthogonal rows are the right singular vectors times the singular values. Dividing by those would fail where
/// they are zero or lost in rounding. So QR makes the rows orthonormal, from the longest to the shortest.
FUSEL_DETAIL_COLD inline void compute_svd(planner& plans, node_id id) {
    const array_node& n = plans.g.nodes[id];
    const dense_node node(plans, id, n.in[1]);
    const bool needs_vectors = node.needs_result(1) || node.needs_result(2);
    const stored_stack orthogonal = node.input(n.in[1]), left = needs_vectors ? node.input(n.in[2]) : stored_stack{};
    const std::size_t order = orthogonal.rows;
    const stored_stack values = node.new_stack(1, order, n.of);
    const stored_stack u_transposed = node.new_stack(order, left.columns), vh_transposed = node.new_stack(order, order);
    node.on_each_part([&](const dense_share& share) {
        const matrix_block rows = share[orthogonal], each_row = rows.row_range(0, 1).repeated(order, 1, 0);
        const matrix_block squares = share.scratch(rows.count, 1, order);
        share.multiply(squares.block(0, 0, 1, 1).repeated(order, 0, 1), each_row, each_row.adjoint());

        const matrix_block columns = share.scratch(rows.count, order, order);
        sort_rows_kernel sorting{{}, squares, share[values], rows, columns.transposed(), {}, true};
        sort_rows(share, sorting);
        if (!needs_vectors) return;
        qr_steps(share, columns).form_q(share[vh_transposed]);

        // Where QR has negated a right vector, the left one is negated too.
        sorting.source = share[left].adjoint().transposed();
        sorting.target = share[u_transposed];
        sorting.signs = columns.diagonal();
        sort_rows(share, sorting);
    });
    node.keep(0, values);
    node.keep(1, u_transposed.transposed());
    node.keep(2, vh_transposed.transposed());
}

inline constexpr planning_rule svd_rule{.compute = compute_svd};

} // namespace fusel::detail
