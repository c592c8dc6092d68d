#pragma once

// A sequence of Householder's reflections, kept in panels so that products can apply them.
//
// The vector of reflection `j` is column `j` of `v`, and is zero above the diagonal. One panel's reflections together
// are `I - z * adjoint(v)`, where `z` and `v` are that panel's columns. Q is what the panels' adjoints, from the last
// to the first, make of the identity.

#include <fusel/plan/dense/dense_steps.hpp>

#include <algorithm>
#include <cstddef>

namespace fusel::detail {

class reflection_panels {
public:
    /// There are `count` reflections. They will be applied to matrices of up to `most_columns`.
    FUSEL_DETAIL_COLD reflection_panels(const dense_steps& steps, const matrix_block& v, const matrix_block& z,
                                        std::size_t count, std::size_t most_columns)
        : steps_(steps), count_(count), v_(v), z_(z), weights_(steps.scratch(v.count, panel_width, most_columns)) {}

    /// The panel that begins with reflection `first`, without the zeros above it.
    [[nodiscard]] matrix_block v(std::size_t first) const { return panel_of(v_, first); }
    [[nodiscard]] matrix_block z(std::size_t first) const { return panel_of(z_, first); }

    /// Applies one panel's reflections to `rest`, which has that panel's rows.
    void apply(std::size_t first, const matrix_block& rest) const { reflect(rest, z(first), v(first)); }

    /// Sets `q` to the first columns of Q.
    FUSEL_DETAIL_COLD void form_q(const matrix_block& q) const {
        steps_.set_identity(q);
        for (std::size_t panel = divide_up(count_, panel_width); panel-- > 0;) {
            const std::size_t first = panel * panel_width;
            reflect(q.from(first, first), v(first), z(first));
        }
    }

private:
    const dense_steps& steps_;
    std::size_t count_;
    matrix_block v_, z_, weights_;

    [[nodiscard]] matrix_block panel_of(const matrix_block& whole, std::size_t first) const {
        return whole.block(first, first, whole.rows - first, std::min(panel_width, count_ - first));
    }

    /// `rest -= outer * (adjoint(inner) * rest)`
    FUSEL_DETAIL_COLD void reflect(const matrix_block& rest, const matrix_block& outer,
                                   const matrix_block& inner) const {
        const matrix_block amounts = weights_.block(0, 0, inner.columns, rest.columns);
        steps_.multiply(amounts, inner.adjoint(), rest);
        steps_.subtract(rest, outer, amounts);
    }
};

/// The least number of columns, of at least `columns`, that fills whole panels.
inline std::size_t in_whole_panels(std::size_t columns) { return divide_up(columns, panel_width) * panel_width; }

} // namespace fusel::detail
