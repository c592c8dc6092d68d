#pragma once

#include <fusel/container/copy.hpp>
#include <fusel/container/element_reference.hpp>
#include <fusel/container/matrix_data.hpp>
#include <fusel/expr/views/slice.hpp>

#include <algorithm>
#include <cstddef>
#include <type_traits>
#include <utility>

namespace fusel::detail {

struct main_diagonal {
    axis_plan operator()(const shape& source) const {
        axis_plan view{shape::line(std::min(source.extents[0], source.extents[1]))};
        view.routes[0].driver = view.routes[1].driver = 0;
        return view;
    }
};

/// Where element `(i, j)` lies in a matrix's storage. Throws `out_of_range`.
inline std::size_t place_in_matrix(const storage& data, bool by_columns, std::size_t i, std::size_t j) {
    const shape size = matrix_shape(data.grid, by_columns);
    check_index(i, size.extents[0]);
    check_index(j, size.extents[1]);
    return by_columns ? j * data.grid.pitch + i : i * data.grid.pitch + j;
}

template <class Matrix> using row_view = decltype(std::declval<Matrix&>().row(0));

/// What `A[i]` gives: the view `A.row(i)`, except that `A[i][j]` is the matrix's own element `A(i, j)`. Like any
/// view, it keeps the matrix's data alive, and follows it through a move.
template <class Matrix> class matrix_row : public row_view<Matrix> {
    using view = row_view<Matrix>;
    using number = typename Matrix::value_type;
    using element = std::conditional_t<std::is_const_v<Matrix>, const number, element_reference<number>>;

public:
    matrix_row(Matrix& whole, storage_handle data, std::size_t i)
        : view(whole.row(i)), data_(std::move(data)), index_(i) {}
    matrix_row(const matrix_row&) = default;
    ~matrix_row() = default;

    using view::operator=;
    matrix_row& operator=(const matrix_row& other) { // NOLINT(*-self-assignment): the statement allows it
        view::operator=(static_cast<const view&>(other));
        return *this;
    }

    using indexable<view, 1, false>::operator[];
    [[nodiscard]] element operator[](std::size_t j) const { // NOLINT(*-const-return-type): const refuses an assignment
        constexpr bool by_columns = std::same_as<typename Matrix::layout_type, column_major>;
        return element_reference<number>(data_, place_in_matrix(data_->current(), by_columns, index_, j));
    }

private:
    storage_handle data_;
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
