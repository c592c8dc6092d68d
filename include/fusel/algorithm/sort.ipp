#pragma once

#include <fusel/algorithm/sort.hpp>
#include <fusel/plan/sort.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace fusel::detail {

/// Runs a `sort` or a `merge`, with the settings that `sorter` describes.
inline void run_sorter(output_op kind, const storage& keys, const storage& values, const sort_order& order,
                       const std::vector<std::size_t>& settings) {
    statement s;
    const type value =
        values.element_bytes == size_of(type::c64) ? type::c64 : integer_type(values.element_bytes, false);
    s.add_output({kind, s.elements(keys, order.key), values.ctx ? s.elements(values, value) : no_node, no_node,
                  array_node::word_of(order.before)});
    s.settings.push_back(static_cast<std::int64_t>(order.way));
    for (const std::size_t setting : settings) s.settings.push_back(static_cast<std::int64_t>(setting));
    s.rules.outputs = sorter::plan;
    s.run();
}

/// Whether key `i` goes before key `j`, wherever they are. Waits.
inline bool goes_before(const storage& keys, const sort_order& order, std::size_t i, std::size_t j) {
    statement s;
    node_id last = no_node;
    for (const std::size_t at : {i, j})
        last = s.argument(s.single(keys, order.key, static_cast<std::int64_t>(at)), last);
    s.store(no_node, s.call(order.before, 0, type::boolean, last));
    s.run();
    return (s.results[0] & 1U) != 0;
}

/// The parts from `first` to `middle` hold one sorted run, and those from there to `last` another.
inline void merge_parts(const storage& keys, const storage& values, const sort_order& order, std::size_t first,
                        std::size_t middle, std::size_t last) {
    const std::size_t b = keys.offsets[middle], end = keys.offsets[last];
    if (keys.offsets[first] == b || b == end) return;
    std::vector<std::size_t> settings{first, b};
    for (std::size_t d = first, i = keys.offsets[first], j = b; d < last; ++d) {
        const std::size_t n = keys.part_size(d);
        std::size_t low = n - std::min(n, end - j), high = std::min(n, b - i);
        while (low < high) {
            const std::size_t taken = (low + high) / 2;
            goes_before(keys, order, j + n - 1 - taken, i + taken) ? high = taken : low = taken + 1;
        }
        settings.push_back(low);
        i += low;
        j += n - low;
    }
    run_sorter(output_op::merge, keys, values, order, settings);
}

FUSEL_DETAIL_API void sort_storage(const storage& keys, const storage& values, const sort_order& order) {
    run_sorter(output_op::sort, keys, values, order, {});
    const std::size_t parts = keys.blocks.size();
    for (std::size_t width = 1; width < parts; width *= 2)
        for (std::size_t first = 0; first + width < parts; first += 2 * width)
            merge_parts(keys, values, order, first, first + width, std::min(parts, first + 2 * width));
}

} // namespace fusel::detail
