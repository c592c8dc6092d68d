#pragma once

#include <fusel/linalg/gemm.hpp>
#include <fusel/linalg/matrix_product.hpp>
#include <fusel/plan/product.hpp>

#include <cstddef>
#include <cstdint>

namespace fusel::detail {

/// A product of `size` as sums along an axis, which the reproducible mode adds exactly.
inline node_id add_product_by_sums(statement& s, node_id a, node_id b, shape size, const reduction* sum) {
    const std::size_t row = size.rank - 2, column = size.rank - 1, term = size.rank;
    size.add_axis(s.shape_of(a).extents[column]);
    placement left{size}, right{size}; // a batch's axis stays the first
    left.drivers[row] = row;
    left.drivers[column] = term;
    right.drivers[row] = term;
    right.drivers[column] = column;
    const type of = s.nodes[a].of;
    const node_id x = s.view(a, left(s.sized(a)));
    const node_id y = s.view(b, right(s.sized(b)));
    return reduce_along(s, s.apply(interned<rows::times>(), of, x, y), of, {sum}, no_node, std::size_t{1} << term,
                        false);
}

/// A product of two stacks of small matrices, in which the `terms` of each element's sum are written out.
inline node_id add_written_out_product(statement& s, node_id a, node_id b, const shape& size, std::size_t terms) {
    const type of = s.nodes[a].of;
    const axis_plan::route by_matrix{0, {}}, by_row{1, {}}, by_column{2, {}};
    node_id total = no_node;
    for (std::size_t k = 0; k < terms; ++k) {
        const axis_plan::route at_term{no_axis, {static_cast<std::int64_t>(k), 0}};
        const node_id x = s.view(a, {size, {by_matrix, by_row, at_term}});
        const node_id y = s.view(b, {size, {by_matrix, at_term, by_column}});
        const node_id term = s.apply(interned<rows::times>(), of, x, y);
        total = k == 0 ? term : s.apply(interned<rows::plus>(), of, total, term);
    }
    return total;
}

/// A stack of one matrix is repeated to be as long as the other stack.
inline node_id as_long_as(statement& s, node_id stack, const shape& other) {
    const shape size = s.sized(stack);
    if (size.rank != 3 || size.extents[0] != 1 || other.extents[0] == 1) return stack;
    axis_plan repeated = axis_plan::same_as(size);
    repeated.size.extents[0] = other.extents[0];
    repeated.routes[0].driver = no_axis;
    return s.view(stack, repeated);
}

FUSEL_DETAIL_API node_id add_product(statement& s, node_id a, node_id b, const reduction* sum) {
    a = as_long_as(s, a, s.sized(b));
    b = as_long_as(s, b, s.sized(a));
    const shape left = s.sized(a), right = s.sized(b);
    const std::size_t last = left.rank - 1, terms = left.extents[last];
    if (terms != right.extents[last - 1] || (left.rank == 3 && left.extents[0] != right.extents[0]))
        fail<size_mismatch>({"cannot multiply ", to_string(left), " by ", to_string(right)});
    shape size{left.rank, left.extents};
    size.extents[last] = right.extents[last];
    check_countable(size);
    const type of = s.nodes[a].of;
    if (terms == 0) return s.view(s.constant(of, {type::i32}), {size});
    if (is_reproducible(s) && !is_integer(of)) return add_product_by_sums(s, a, b, size, sum);
    const bool is_too_small_for_tiles = left.rank == 3 && terms <= tuning::short_loop &&
                                        size.extents[1] * size.extents[2] <= tuning::least_product_group;
    if (is_too_small_for_tiles) return add_written_out_product(s, a, b, size, terms);
    const library_function offered = gemm_library();
    s.libraries[static_cast<std::size_t>(library::gemm)] = offered;
    s.rules.add(array_op::product, product_rule);
    return s.add({.kind = array_op::product, .of = of, .in = {a, b, no_node}}, size,
                 product_attributes{sum, offered != nullptr});
}

} // namespace fusel::detail
