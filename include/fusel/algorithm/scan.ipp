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

FUSEL_DETAIL_API void run_scan(statement& s, array_output scan) {
    s.rules.outputs = plan_scan;
    if (const byte_range range = s.bytes_of(scan.target);
        range.data != nullptr && !range.by_lines && s.nodes[scan.target].kind == array_op::reshape) {
        const type of = s.nodes[scan.target].of;
        scan.target =
            along_axis(s, s.elements(*range.data, of), 0, {static_cast<std::int64_t>(range.first / size_of(of)), 1},
                       s.shape_of(scan.target).count());
    }
    s.add_output(scan);
    // A scan's kernel stores only along a line, so any other target gets a copy.
    bool is_line = true;
    for (node_id id = scan.target; id != no_node; id = s.nodes[id].in[0])
        is_line = is_line && s.nodes[id].kind != array_op::gather &&
                  (s.nodes[id].kind != array_op::reshape || s.shape_of(s.nodes[id].in[0]).rank == 1);
    if (is_line || s.size.count() == 0) {
        s.run();
        return;
    }
    const storage scanned(*s.ctx, size_of(s.nodes[scan.value].of), s.size.count());
    const node_id values = s.outputs[0].target = s.elements(scanned, s.nodes[scan.value].of);
    s.run();
    s.outputs[0] = {output_op::store, scan.target, values};
    s.rules.outputs = nullptr;
    s.run();
}

} // namespace fusel::detail
