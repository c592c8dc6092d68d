#pragma once

#include <fusel/algorithm/scan.hpp>
#include <fusel/algorithm/scan_across.hpp>
#include <fusel/plan/scan.hpp>

namespace fusel::detail {

FUSEL_DETAIL_API bool run_scan_across(statement& s, node_id target, node_id source, std::size_t axis, node_id start,
                                      const function* combine) {
    // The chunks depend on the device. As lines, the scan is refused like any other of floating numbers.
    if (is_reproducible(s) && !is_integer(s.nodes[source].of)) return false;
    scan_across scan(s, axis, combine);
    if (!scan.suits(target)) return false;
    std::array<std::int64_t, max_rank> back{};
    back[axis] = -1;
    scan.run(target, start == no_node ? source : s.shift(source, back.data(), boundary_rule::clamp, start));
    return true;
}

inline void check_reproducible_scan(const statement& s, type of) {
    if (is_reproducible(s) && !is_integer(computed_type(of)))
        fail<unsupported>({"scans and reduce_by_key group floating numbers by the split, and so are not reproducible"});
}

FUSEL_DETAIL_API node_id add_scan_of_members(statement& s, std::span<const node_id> members, std::size_t wanted,
                                             node_id heads, const function* combine) {
    node_id list = no_node;
    for (const node_id member : members) {
        check_reproducible_scan(s, s.nodes[member].of);
        list = s.argument(member, list);
    }
    const array_op kind = heads == no_node ? array_op::scan : array_op::segmented_scan;
    const node_id first = add_scan(s, kind, members.size() == 1 ? members[0] : list, heads, combine);
    return wanted == 0 ? first : s.result(first, wanted, s.nodes[members[wanted]].of, s.shape_of(first));
}

FUSEL_DETAIL_API node_id add_scan(statement& s, array_op kind, node_id source, node_id start_or_heads,
                                  const function* combine) {
    const type of = s.nodes[members_of_scan(s, source)[0]].of;
    check_reproducible_scan(s, of);
    shape size = fixed_shape(s, source);
    if (start_or_heads != no_node) agree(size, s.shape_of(start_or_heads));
    s.rules.add(kind, scan_rule);
    return s.add({.kind = kind, .of = of, .in = {source, start_or_heads, no_node}}, size, scan_attributes{combine});
}

} // namespace fusel::detail
