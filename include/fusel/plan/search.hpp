#pragma once

#include <fusel/plan/store_node.hpp>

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

/// The OpenCL C that says whether the element `seen` lies before the place of `x`. NaNs come last, and integers may
/// differ in whether they are signed.
inline const char* search_comparison(type compared, bool counts_equal) {
    if (is_integer(compared)) {
        if (counts_equal) return "(seen < 0) != (x < 0) ? seen < 0 : seen <= x";
        return "(seen < 0) != (x < 0) ? seen < 0 : seen < x";
    }
    if (counts_equal) return "seen <= x || x != x";
    return "seen < x || (x != x && seen == seen)";
}

inline const function& binary_search(type stored, type compared, bool counts_equal) {
    std::uint64_t key = counts_equal ? 1 : 0;
    for (const type t : {stored, compared}) key = key << 8U | static_cast<std::uint64_t>(t);
    return *intern_once(key, [&] {
        const type seen = is_integer(compared) ? stored : compared;
        return function{.name = "searchsorted",
                        .result = type::i64,
                        .parameters = {{stored, true, "sorted"}, {type::i64, false, "n"}, {compared, false, "x"}},
                        .body =
                            fill_holes(binary_search_skeleton,
                                       {{"T", type_name(seen)}, {"less", search_comparison(compared, counts_equal)}})};
    });
}

/// Each element is a call of a function that bisects the sorted array.
inline value_id join_search(recorder& record, node_id id, const frame& f) {
    const array_node& n = record.g.nodes[id];
    const node_id sorted = n.in[0], sought = n.in[1];
    pass& kernel = record.kernel;
    const type stored = record.g.nodes[sorted].of;
    const std::size_t size = record.g.shape_of(sorted).count();
    if (size == 0) return kernel.zero(n.of);

    const value_id table = kernel.read(op::pointer, in_memory(record.plans, sorted), stored, no_map, f.in_epilogue());
    const bool counts_equal = record.g.attributes<search_attributes>(id).counts_equal;
    const function& search = binary_search(stored, record.g.nodes[sought].of, counts_equal);
    return add_call(kernel.code, search, {table, kernel.add_parameter(type::i64, size), record.value(sought, f)}, n.of);
}

inline constexpr planning_rule search_rule{.join = join_search};

} // namespace fusel::detail
