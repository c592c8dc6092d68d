#pragma once

#include <fusel/container/copy.hpp>
#include <fusel/container/matrix_data.hpp>
#include <fusel/expr/views/slice.hpp>

#include <algorithm>
#include <cstddef>
#include <utility>

namespace fusel::detail {

struct main_diagonal {
    axis_plan operator()(const shape& source) const {
        axis_plan view{shape::line(std::min(source.extents[0], source.extents[1]))};
        view.routes[0].driver = view.routes[1].driver = 0;
        return view;
    }
};

template <class Matrix> using row_view = decltype(std::declval<Matrix&>().row(0));

/// What `A[i]` gives: the view `A.row(i)`, except that `A[i][j]` is the matrix's own element `A(i, j)`.
template <class Matrix> class matrix_row : public row_view<Matrix> {
    using view = row_view<Matrix>;

public:
    matrix_row(Matrix& whole, std::size_t i) : view(whole.row(i)), whole_(&whole), index_(i) {}
    matrix_row(const matrix_row&) = default;
    ~matrix_row() = default;

    using view::operator=;
    matrix_row& operator=(const matrix_row& other) { // NOLINT(*-self-assignment): the statement allows it
        view::operator=(static_cast<const view&>(other));
        return *this;
    }

    using indexable<view, 1, false>::operator[];
    [[nodiscard]] decltype(auto) operator[](std::size_t j) const { return (*whole_)(index_, j); }

private:
    Matrix* whole_;
    std::size_t index_;
};

template <class Matrix> inline constexpr bool is_tree<matrix_row<Matrix>> = true;

/// Copies the elements that two matrices of one layout both have.
template <class T> void copy_corner(const variable& from, const variable& to) {
    const line_grid old = from.data().grid, fresh = to.data().grid;
    const std::size_t lines = std::min(old.lines, fresh.lines), length = std::min(old.length, fresh.length);
    if (lines == 0 || length == 0) return;
    if constexpr (element<T>) {
        const auto corner = [&](const variable& whole) {
            return make_axes_view<2, true>(make_terminal(matrix_leaf<T, false>{whole.share()}),
                                           selections<2>{{range(0, lines), range(0, length)}});
        };
        copy_by_statement(corner(from), corner(to));
    } else {
        std::vector<byte_move> moves(lines);
        for (std::size_t k = 0; k < lines; ++k)
            moves[k] = {k * old.pitch * sizeof(T), k * fresh.pitch * sizeof(T), length * sizeof(T)};
        copy_bytes(from.data(), to.data(), moves);
    }
}

} // namespace fusel::detail
