#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/linalg/tensordot.hpp>

namespace fusel::detail {

/// Adds the product of two matrices, or of two stacks of them, of one type. Throws `size_mismatch`.
node_id add_product(statement& s, node_id a, node_id b, const reduction* sum);

} // namespace fusel::detail

#ifndef FUSEL_COMPILED
#include <fusel/linalg/matrix_product.ipp>
#endif

#include <fusel/base/pop_macros.inc>
