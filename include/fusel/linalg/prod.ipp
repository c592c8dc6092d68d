#pragma once

#include <fusel/linalg/gemm.hpp>
#include <fusel/linalg/prod.hpp>
#include <fusel/plan/product.hpp>

#include <cstddef>

namespace fusel::detail {

FUSEL_DETAIL_API node_id add_product(statement& s, node_id a, node_id b) {
    const shape left = s.sized(a), right = s.sized(b), size{2, {left.extents[0], right.extents[1]}};
    if (left.extents[1] != right.extents[0])
        fail<size_mismatch>({"cannot multiply ", to_string(left), " by ", to_string(right)});
    check_countable(size);
    if (left.extents[1] == 0) return s.view(s.constant(s.nodes[a].of, {type::i32}), {size});
    const library_function offered = s.libraries[static_cast<std::size_t>(library::gemm)] = gemm_library();
    s.rules[array_op::product].compute = compute_product;
    return s.add(
        {.kind = array_op::product, .of = s.nodes[a].of, .in = {a, b, no_node}, .word = offered != nullptr ? 1U : 0U},
        size);
}

} // namespace fusel::detail
