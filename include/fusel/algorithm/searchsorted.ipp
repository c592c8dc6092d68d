#pragma once

#include <fusel/algorithm/searchsorted.hpp>
#include <fusel/plan/search.hpp>

namespace fusel::detail {

FUSEL_DETAIL_API node_id add_search(statement& s, node_id sorted, node_id sought, side end) {
    static_cast<void>(s.sized(sorted));
    s.rules.add(array_op::search, search_rule);
    const shape size = s.shape_of(sought);
    return s.add({.kind = array_op::search, .of = type::i64, .in = {sorted, sought, no_node}}, size,
                 search_attributes{end == side::right});
}

} // namespace fusel::detail
