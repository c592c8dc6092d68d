#pragma once

#include <fusel/algorithm/recurrence.hpp>
#include <fusel/expr/views/composed.hpp>
#include <fusel/plan/recurrence.hpp>

#include <span>

namespace fusel::detail {

FUSEL_DETAIL_API node_id add_recurrence(statement& s, const recurrence_attributes& details,
                                        std::span<const node_id> starts, node_id inputs) {
    const shape size = fixed_shape(s, inputs), lines = size.without(details.axis);
    node_id start_list = no_node;
    for (const node_id given : starts) {
        const node_id start = s.stretched(given, lines);
        if (shape both = lines; !try_to_agree(both, s.shape_of(start)))
            fail<size_mismatch>({"a recurrence along axis ", std::size_t{details.axis}, " of ", to_string(size),
                                 " needs a start of ", to_string(lines), ", not ", to_string(s.shape_of(start))});
        start_list = s.argument(s.broadcast(start, lines), start_list);
    }
    s.rules.add(array_op::recurrence, recurrence_rule);
    const type of = s.nodes[starts[details.state]].of;
    return s.add({.kind = array_op::recurrence, .of = of, .in = {inputs, start_list, no_node}}, size, details);
}

} // namespace fusel::detail
