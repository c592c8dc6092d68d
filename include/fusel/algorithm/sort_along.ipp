#pragma once

#include <fusel/algorithm/sort_along.hpp>

#include <fusel/plan/line_sort.hpp>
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
    storage keys = make_cut(*s.ctx, size_of(key), cuts),
            places = gives_positions ? make_cut(*s.ctx, size_of(type::i64), cuts) : storage();
    s.store(s.elements(keys, key), lines);
    s.run();

    statement sorting;
    sorting.add_output({output_op::sort, sorting.elements(keys, key),
                        gives_positions ? sorting.elements(places, type::i64) : no_node, no_node,
                        array_node::word_of(before)});
    sorting.settings.push_back(static_cast<std::int64_t>(length));
    sorting.rules.outputs = plan_line_sort;
    sorting.run();
    return gives_positions ? std::move(places) : std::move(keys);
}

} // namespace fusel::detail
