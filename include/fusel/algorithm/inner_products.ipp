#pragma once

#include <fusel/algorithm/inner_products.hpp>
#include <fusel/plan/list.hpp>

#include <cstddef>

namespace fusel::detail {

FUSEL_DETAIL_API node_id add_list(statement& s, type of, node_id last_argument, std::size_t count) {
    s.rules.add(array_op::list, list_rule);
    return s.add({.kind = array_op::list, .of = of, .in = {last_argument, no_node, no_node}}, shape::line(count));
}

} // namespace fusel::detail
