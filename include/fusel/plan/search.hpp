#pragma once

#include <fusel/plan/assignments.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace fusel::detail {

inline constexpr std::string_view binary_search_skeleton = R"(long low = 0;
    for (long high = n; low < high;) {
        const long middle = (low + high) >> 1;
        const ${T} seen = sorted[middle];
        if (${less}) low = middle + 1;
        else high = middle;
    }
    return low;)";

inline const function& binary_search(type stored, type compared, std::uint64_t counts_equal) {
    constexpr std::array floating{"seen < x || (x != x && seen == seen)", "seen <= x || x != x"},
        integer{"(seen < 0) != (x < 0) ? seen < 0 : seen < x", "(seen < 0) != (x < 0) ? seen < 0 : seen <= x"};
    return *intern_once(
        counts_equal << 16U | static_cast<std::uint64_t>(stored) << 8U | static_cast<std::uint64_t>(compared), [&] {
            return function{.name = "searchsorted",
                            .result = type::i64,
                            .parameters = {{stored, true, "sorted"}, {type::i64, false, "n"}, {compared, false, "x"}},
                            .body =
                                fill_holes(binary_search_skeleton,
                                           {{"T", type_name(is_integer(compared) ? stored : compared)},
                                            {"less", (is_integer(compared) ? integer : floating).at(counts_equal)}})};
        });
}

inline value_id record_search(recorder& r, node_id id, const frame& f) {
    const array_node& n = r.g.nodes[id];
    const type stored = r.g.nodes[n.in[0]].of;
    const std::size_t size = r.g.shape_of(n.in[0]).count();
    if (size == 0) return r.s.zero(n.of);
    const value_id table = r.s.read(op::pointer, in_memory(r.plans, n.in[0]), stored, no_map, f.in_epilogue());
    return add_call(r.s.code, binary_search(stored, r.g.nodes[n.in[1]].of, n.word),
                    {table, r.s.add_parameter(type::i64, size), r.value(n.in[1], f)}, n.of);
}

} // namespace fusel::detail
