#pragma once

#include <fusel/expr/functions.hpp>
#include <fusel/linalg/dense/stacks.hpp>
#include <fusel/linalg/prod.hpp>
#include <fusel/plan/dense/dense_node.hpp>
#include <fusel/runtime/context_state.hpp>
#include <fusel/runtime/transfer.hpp>

#include <algorithm>
#include <string>
#include <vector>

namespace fusel::detail {

FUSEL_DETAIL_API device_stack::device_stack(statement& s, node_id value)
    : size_(stack_shape(s.shape_of(value).extents[0], s.shape_of(value).extents[1], s.shape_of(value).extents[2])),
      of_(s.nodes[value].of) {
    const context owner = s.ctx != nullptr ? context(share(*s.ctx)) : context();
    context_state& ctx = state_of(owner);
    const std::size_t count = size_.extents[0], rows = size_.extents[1], columns = size_.extents[2];
    const line_grid grid{count * rows, columns, dense_pitch(columns, of_)};
    std::vector<std::size_t> cuts = cuts_of_stack(split(ctx.weights, count, rows * columns), ctx.lead);
    for (std::size_t& cut : cuts) cut *= columns == 0 ? 0 : rows * grid.pitch;
    storage data = make_cut(ctx, size_of(of_), cuts);
    data.grid = grid;
    data_ = std::make_shared<const storage>(std::move(data));
    const node_id place = node(s);
    if (size_.count() == 0) return;

    // With the axes that it has in memory, a result can be handed over with no copy. But a stack of several matrices
    // keeps its three, since they may have to be transposed.
    if (is_integer(of_))
        s.store(s.elements(*data_, of_), s.flatten(value));
    else if (count == 1)
        s.store(s.lines(*data_, of_, false), s.reshape(value, matrix_shape(grid, false)));
    else
        s.store(place, value);
}

FUSEL_DETAIL_API node_id device_stack::node(statement& s) const {
    if (data_ == nullptr) fail<invalid_argument>({"this factorisation has been moved from"});
    return s.reshape(s.lines(*data_, of_, false), size_);
}

FUSEL_DETAIL_API std::vector<std::int64_t> device_stack::integers() const {
    std::vector<std::int64_t> elements(size_.count());
    if (!elements.empty()) download(*data_, 0, elements.data(), data_->bytes());
    return elements;
}

FUSEL_DETAIL_API shape leading_axes(const shape& size, std::size_t rank, std::initializer_list<std::size_t> more) {
    shape made;
    for (std::size_t axis = 0; axis < rank; ++axis) made.add_axis(size.extents[axis]);
    for (const std::size_t extent : more) made.add_axis(extent);
    return made;
}

FUSEL_DETAIL_API node_id as_stack(statement& s, node_id matrices) {
    const shape size = s.sized(matrices);
    const std::size_t row_axis = size.rank - 2;
    return s.reshape(matrices, stack_shape(leading_axes(size, row_axis).count(), size.extents[row_axis],
                                           size.extents[row_axis + 1]));
}

FUSEL_DETAIL_API node_id as_right_sides(statement& s, node_id b, const shape& matrices, std::string_view operation) {
    const shape size = s.sized(b);
    const std::size_t row_axis = matrices.rank - 2;
    if (!(leading_axes(size, row_axis + 1) == leading_axes(matrices, row_axis + 1)))
        fail<size_mismatch>({operation, " has a matrix of ", to_string(matrices), " and a right side of ",
                             to_string(size), ", which must begin with ",
                             to_string(leading_axes(matrices, row_axis + 1))});
    const std::size_t sides = size.rank == matrices.rank ? size.extents[row_axis + 1] : 1;
    return s.reshape(b, stack_shape(leading_axes(size, row_axis).count(), size.extents[row_axis], sides));
}

FUSEL_DETAIL_API shape shape_of_solution(const shape& matrices, const shape& b) {
    shape size = b;
    size.extents[matrices.rank - 2] = matrices.extents[matrices.rank - 1];
    return size;
}

FUSEL_DETAIL_API node_id from_stack(statement& s, node_id source, const shape& size) {
    if (size.rank > 0) return s.reshape(source, size);
    // The sum of a single element has no axes.
    return reduce_all(s, source, s.nodes[source].of, {interned<reductions::short_sum>()}, no_node);
}

FUSEL_DETAIL_API void require_square(const shape& matrices, std::string_view operation) {
    if (matrices.extents[matrices.rank - 2] == matrices.extents[matrices.rank - 1]) return;
    const char* advice = operation == "solve" ? "; for least squares, use linalg::lstsq" : "";
    fail<size_mismatch>({operation, " needs a square matrix, and this one is ", to_string(matrices), advice});
}

FUSEL_DETAIL_API std::string name_of_matrix(const shape& matrices, std::size_t number) {
    return matrices.rank == 2 ? "the matrix" : concat({"matrix ", number, " of the stack"});
}

FUSEL_DETAIL_API void require_good_pivots(const device_stack& status, const shape& matrices, std::string_view operation,
                                          std::string_view defect) {
    const std::vector<std::int64_t> words = status.integers();
    const std::size_t length = status.size().extents[2];
    for (std::size_t k = 0; k < words.size(); k += length)
        if (words[k] != 0)
            fail<singular_matrix>(
                {operation, " finds that pivot ", words[k] - 1, " of ", name_of_matrix(matrices, k / length), defect});
}

FUSEL_DETAIL_API node_id add_constant(statement& s, type of, double value, const shape& size) {
    return s.broadcast(s.constant(of, {type::f64, 0, value}), size);
}

FUSEL_DETAIL_API node_id add_identity(statement& s, type of, const shape& size) {
    const node_id zeros = add_constant(s, of, 0, size);
    return add_by_triangle(s, zeros, add_constant(s, of, 1, size), zeros);
}

FUSEL_DETAIL_API node_id add_adjoint(statement& s, node_id stack) {
    const shape size = s.shape_of(stack);
    const type of = s.nodes[stack].of;
    const node_id transposed =
        s.view(stack, {stack_shape(size.extents[0], size.extents[2], size.extents[1]), {{{0, {}}, {2, {}}, {1, {}}}}});
    return is_complex(of) ? s.apply(interned<rows::conj_row>(), of, transposed) : transposed;
}

FUSEL_DETAIL_API node_id add_spread(statement& s, node_id stack, const shape& size) {
    axis_plan view{size};
    for (std::size_t axis = 0; axis < size.rank; ++axis)
        if (s.shape_of(stack).extents[axis] == size.extents[axis]) view.routes[axis].driver = axis;
    return s.view(stack, view);
}

FUSEL_DETAIL_API node_id add_by_triangle(statement& s, node_id lower, node_id diagonal, node_id upper) {
    const shape size = s.shape_of(lower);
    const type of = s.nodes[lower].of;
    const node_id row = s.position(1, size), column = s.position(2, size);
    const node_id is_above = s.apply(interned<rows::less>(), type::boolean, row, column);
    const node_id is_below = s.apply(interned<rows::less>(), type::boolean, column, row);
    return s.apply(interned<choose>(), of, is_below, lower, s.apply(interned<choose>(), of, is_above, upper, diagonal));
}

FUSEL_DETAIL_API node_id add_diagonal(statement& s, node_id stack) {
    const shape size = s.shape_of(stack);
    return s.view(stack, {stack_shape(size.extents[0], 1, std::min(size.extents[1], size.extents[2])),
                          {{{0, {}}, {2, {}}, {2, {}}}}});
}

FUSEL_DETAIL_API node_id add_stack_product(statement& s, node_id left, node_id right) {
    return add_product(s, left, right, interned<reductions::floating_sum>());
}

} // namespace fusel::detail
