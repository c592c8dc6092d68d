#pragma once

#include <fusel/exec/statement_class.hpp>

namespace fusel::detail {

/// A value of one axis in new storage, which is cut by the weights; without a context, none.
storage materialize(statement& s, const element_layout& layout, const node_id* values);

inline storage materialize(statement& s, node_id value) {
    const scalar_place number{s.nodes[value].of, 0};
    return materialize(s, {size_of(number.of), {&number, 1}}, &value);
}

/// Whether the context of the arrays that have been lowered so far is in the reproducible mode.
bool is_reproducible(const statement& s);

/// Goes before each reduction is added. Throws `unsupported` if the reproducible mode cannot have it.
void prepare_reduction(statement& s, type result, const reduction_details& details);

/// Adds a reduction of all elements.
node_id reduce_all(statement& s, node_id source, type result, const reduction_details& details, node_id start);

} // namespace fusel::detail

#ifndef FUSEL_COMPILED
#include <fusel/exec/statement.ipp>
#endif
