#pragma once

#include <fusel/algorithm/sort_along.hpp>

#include <fusel/plan/sort.hpp>
#include <fusel/runtime/context_state.hpp>

namespace fusel::detail {

FUSEL_DETAIL_API storage sort_short_lines(statement& s, node_id lines, std::size_t length, const function* before,
                                          bool gives_positions) {
    const type key = s.nodes[lines].of;
    const std::size_t n = s.sized(lines).count();
    if (s.ctx == nullptr || n == 0) return {};
    for (const auto& p : s.ctx->parts)
        if (!line_layout_of(p->kernels->traits, length, key, gives_positions).fits) return {};
    std::vector<std::size_t> cuts = split(s.ctx->weights, n / length, length);
    for (std::size_t& cut : cuts) cut *= length;
    const type of = gives_positions ? type::i64 : key;
    storage sorted = make_cut(*s.ctx, size_of(of), cuts);

    s.rules.add(array_op::line_sort, line_sort_rule);
    const node_id result = s.add({.kind = array_op::line_sort, .of = of, .in = {lines, no_node, no_node}},
                                 shape::line(n), line_sort_attributes{before, length, gives_positions});
    s.store(s.elements(sorted, of), result);
    s.run();
    return sorted;
}

} // namespace fusel::detail
