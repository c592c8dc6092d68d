#pragma once

#include <fusel/graph/array_graph.hpp>

namespace fusel::detail {

/// The quotient or the remainder of 64-bit integers by a multiplication, which a GPU does several times as fast. No
/// node unless the divisor is a host scalar.
node_id divide_by_scalar(array_graph& g, node_id dividend, node_id divisor, bool remainder);

} // namespace fusel::detail

#ifndef FUSEL_COMPILED
#include <fusel/exec/division_by_scalar.ipp>
#endif
