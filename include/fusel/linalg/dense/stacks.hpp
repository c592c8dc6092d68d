#pragma once

// Below its templates, dense linear algebra knows only *stacks*: nodes of three axes, the first of which numbers the
// matrices. A single matrix is a stack of one, and a vector is a matrix of one column. This has what converts between
// those and a user's arrays, and the formulas on stacks that the operations share.

#include <fusel/container/scalar.hpp>
#include <fusel/container/tensor.hpp>

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace fusel::detail {

/// A stack on the devices, laid out as the factorisations want it. It never changes, so copies share it.
class device_stack {
public:
    device_stack() = default;

    /// Makes room for a stack, and has the statement store it there. That must run before this is read.
    device_stack(statement& s, node_id value);

    [[nodiscard]] node_id node(statement& s) const;
    [[nodiscard]] const shape& size() const { return size_; }
    [[nodiscard]] bool has_value() const { return data_ != nullptr; }

    /// The elements of a stack of 64-bit integers, row by row. Waits.
    [[nodiscard]] std::vector<std::int64_t> integers() const;

private:
    std::shared_ptr<const storage> data_;
    shape size_;
    type of_ = type::f32;
};

inline shape stack_shape(std::size_t count, std::size_t rows, std::size_t columns) {
    return {3, {count, rows, columns}};
}

/// What a reduction of a stack may run over, with a bit for each axis.
namespace stack_axes {
inline constexpr std::size_t within_column = 0b010, within_row = 0b100, within_matrix = within_column | within_row;
} // namespace stack_axes

/// The first `rank` axes of a shape, and then those with the extents `more`.
shape leading_axes(const shape& size, std::size_t rank, std::initializer_list<std::size_t> more = {});

/// A user's matrix or stack, as a stack.
node_id as_stack(statement& s, node_id matrices);

/// A user's right sides for matrices of the user's shape, as a stack. Throws `size_mismatch`.
node_id as_right_sides(statement& s, node_id b, const shape& matrices, std::string_view operation);

/// The shape of the solutions for a user's matrices and right sides.
shape shape_of_solution(const shape& matrices, const shape& b);

/// Throws `size_mismatch`.
void require_square(const shape& matrices, std::string_view operation);

/// Throws `singular_matrix` if a status, as `graph/operations.hpp` explains it, has a bad pivot. `matrices` is the
/// user's shape. Waits.
void require_good_pivots(const device_stack& status, const shape& matrices, std::string_view operation,
                         std::string_view defect);

/// "the matrix", or "matrix 3 of the stack".
std::string name_of_matrix(const shape& matrices, std::size_t number);

node_id add_constant(statement& s, type of, double value, const shape& size);
node_id add_identity(statement& s, type of, const shape& size);

/// The conjugate transposes.
node_id add_adjoint(statement& s, node_id stack);

/// Repeats a stack along each axis where it has an extent of 1.
node_id add_spread(statement& s, node_id stack, const shape& size);

/// The element of `lower` below the diagonal, that of `diagonal` on it, and that of `upper` above it.
node_id add_by_triangle(statement& s, node_id lower, node_id diagonal, node_id upper);

/// The diagonals, as rows.
node_id add_diagonal(statement& s, node_id stack);

node_id add_stack_product(statement& s, node_id left, node_id right);

/// The leaf of an expression whose node is whatever `make(statement)` adds. It lets a container be made from a node.
template <class T, std::size_t Rank, class Make> struct made_leaf {
    using value_type = T;
    static constexpr properties traits{.rank = Rank};

    const Make* make;

    node_id lower(statement& s) const { return (*make)(s); }
};

/// A `scalar`, `vector`, `matrix` or `tensor`.
template <class T, std::size_t Rank> struct container_of_rank {
    using type = array_of<T, Rank>;
};
template <class T> struct container_of_rank<T, 0> {
    using type = scalar<T>;
};
template <class T, std::size_t Rank> using container_of = typename container_of_rank<T, Rank>::type;

/// A stack in a user's shape, which may have no axes.
node_id from_stack(statement& s, node_id source, const shape& size);

/// A new container of this shape, with the elements of the stack that `make(statement)` adds.
template <class T, std::size_t Rank, class Make> container_of<T, Rank> to_container(const shape& size, Make make) {
    const auto shaped = [&](statement& s) { return from_stack(s, make(s), size); };
    return container_of<T, Rank>(make_terminal(made_leaf<T, Rank, decltype(shaped)>{&shaped}));
}

template <class T, std::size_t Rank> container_of<T, Rank> to_container(const shape& size, const device_stack& stack) {
    return to_container<T, Rank>(size, [&](statement& s) { return stack.node(s); });
}

/// Adds a user's expression, with elements of the type `T`.
template <class T, class E> node_id lower_as(statement& s, const E& e) {
    const node_id value = lower(borrow_tree(e), s, type_of<T>);
    return s.broadcast(value, s.sized(value));
}

template <class E> shape shape_of_operand(const E& e) {
    const shape size = shape_of(borrow_tree(e));
    return {size.rank, size.extents};
}

} // namespace fusel::detail

#ifndef FUSEL_COMPILED
#include <fusel/linalg/dense/stacks.ipp>
#endif
