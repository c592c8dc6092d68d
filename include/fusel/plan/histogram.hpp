#pragma once

#include <fusel/codegen/histogram_kernel.hpp>
#include <fusel/plan/axis_reduction.hpp>
#include <fusel/plan/recorder.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace fusel::detail {

/// Whether a work-group of each device can count the numbers up to `bins` in its own memory.
inline bool fits_local_memory(const device_traits& device, std::size_t bins) {
    const std::size_t counters = std::bit_ceil(bins + 1);
    return counters <= tuning::most_local_bins && counters * sizeof(std::uint32_t) <= device.local_bytes;
}

/// Each work-group leaves a row of counts, and the rows are added up by the reduction in the node's `word`.
inline void compute_histogram(planner& plans, node_id id) {
    const array_node& n = plans.source.nodes[id];
    const std::size_t bins = plans.source.shape_of(id).count();
    pass s(plans, plans.source.shape_of(n.in[0]));
    recorder r(plans, s);
    r.takes_loops = false;
    const value_id place = r.value(n.in[0], s.everywhere());
    s.code.outputs.push_back(
        {.kind = op::tally, .of = type::u32, .in = {place, no_value, no_value}, .slot = std::bit_ceil(bins + 1)});
    division work = divide(s);
    std::vector<std::size_t> cuts(plans.devices.size + 1), slots;
    for (launch_range& p : work.ranges) {
        prepare(s, p, variant_for(s, p, kernel_family::histogram), generate_histogram);
        p.tiles = tile_pass(s.code, p.form, shape_of_range(s, p), 0, s.effort, p.kernel->layout, s.traits(p.part));
        p.tiles.groups =
            std::max(p.tiles.groups, shape_of_range(s, p).count() / index_32_limit); // no counter overflows
        p.tiles.items = bins;
        slots.push_back((cuts[p.part + 1] - cuts[p.part]) / bins);
        for (std::size_t d = p.part + 1; d < cuts.size(); ++d) cuts[d] += p.tiles.groups * bins;
    }
    const array_layout& rows = plans.temporary(sizeof(std::uint32_t), cuts);
    launch_all(s, work, [&](std::size_t k) { return scratch_use{rows.handle(work.ranges[k].part), slots[k]}; });

    pass sums(plans, {2, {rows.size() / bins, bins}});
    const value_id count =
        sums.read(op::load, rows, type::u32, sums.strided(sums.pass_coordinates(), 2, dense_strides(sums.size)));
    const value_id total = sums.code.add({.kind = op::reduce,
                                          .of = n.of,
                                          .in = {sums.code.convert(count, n.of), no_value, no_value},
                                          .definition = &n.defined_by<reduction>()});
    plans.keep(id, *plan_axis_reductions(sums, {total})[0]);
}

} // namespace fusel::detail
