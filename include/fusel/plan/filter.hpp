#pragma once

#include <fusel/codegen/filter_kernel.hpp>
#include <fusel/plan/assignments.hpp>
#include <fusel/plan/routine.hpp>

#include <cstddef>
#include <vector>

namespace fusel::detail {

/// Stores a block of a node on part `d`: it has these extents, from index `first` of the first axis on.
inline const array_layout& block_on(planner& plans, std::size_t d, node_id id, const shape& size, std::size_t first,
                                    std::size_t spare) {
    const type of = plans.source.nodes[id].of;
    const array_layout& block = plans.temporary_on(d, size_of(of), size.count() + spare);
    pass s(plans, size);
    recorder r(plans, s);
    frame within{s.everywhere().at, &plans.source.shape_of(id)};
    const map_id place = s.strided(within.at, size.rank, dense_strides(size));
    within.at[0] = s.affine(within.at[0], {static_cast<std::int64_t>(first), 1});
    const value_id value = r.value(id, within);
    s.write(op::store, {&block, of, place}, value);
    plan_stores(s);
    return block;
}

/// Each part gets a copy of the weights and of the padded source that its results need.
inline void compute_filter(planner& plans, node_id id) {
    const array_node& n = plans.source.nodes[id];
    const shape &size = plans.source.shape_of(id), &taps = plans.source.shape_of(n.in[1]);
    const auto from_last = [](const shape& of, std::size_t k) { return k < of.rank ? of.extents[of.rank - 1 - k] : 1; };
    const std::size_t slab = size.without(0).count(), taps_down = from_last(taps, 1);
    const std::vector<std::size_t> firsts = plans.devices.split(size.extents[0], slab);
    std::vector<std::size_t> cuts = firsts;
    for (std::size_t& cut : cuts) cut *= slab;
    const array_layout& result = plans.temporary(size_of(n.of), cuts);
    for (std::size_t d = 0; d < plans.devices.size; ++d) {
        if (result.part_size(d) == 0) continue;
        shape own = size, wider = plans.source.shape_of(n.in[0]);
        own.extents[0] = firsts[d + 1] - firsts[d];
        wider.extents[0] = own.extents[0] + taps.extents[0] - 1;
        const device_traits& device = plans.devices.traits(d);
        const std::size_t group = group_size(device, 1), width = device.gpu_schedule ? 1 : tuning::cpu_filter_columns;
        const std::size_t height =
            taps_down > 1 && taps_down <= tuning::most_unrolled_taps ? tuning::column_patch_rows : 1;
        const array_layout &source = block_on(plans, d, n.in[0], wider, firsts[d],
                                              (height - 1) * from_last(wider, 0) + width),
                           &weights = block_on(plans, d, n.in[1], taps, 0, 0);
        routine(plans, d)
            .reads(&source, n.of)
            .reads(&weights, n.of)
            .writes(&result, n.of)
            .number(from_last(own, 2))
            .number(from_last(own, 1))
            .number(from_last(own, 0))
            .number(from_last(taps, 2))
            .number(from_last(taps, 0))
            .setting(group)
            .setting(height)
            .setting(width)
            .setting(taps_down)
            .launch(kernel_family::filter, generate_filter,
                    divide_up(from_last(own, 2) * divide_up(from_last(own, 1), height) *
                                  divide_up(from_last(own, 0), width),
                              group));
    }
    plans.keep(id, result, dense_strides(size));
}

} // namespace fusel::detail
