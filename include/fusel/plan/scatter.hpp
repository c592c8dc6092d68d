#pragma once

#include <fusel/codegen/scatter_kernel.hpp>
#include <fusel/plan/pass_schedule.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace fusel::detail {

/// The schedule of a pass that adds to a target by indices.
inline void schedule_scatter(pass& s, division& work) {
    const node& output = s.code.outputs[0];
    const auto capacity = [&](const launch_range& p) {
        const device_traits& device = s.traits(p.part);
        const std::size_t wanted = device.gpu_schedule ? tuning::scatter_local_bytes : tuning::cpu_scatter_local_bytes;
        return std::bit_floor(std::min(wanted, device.local_bytes - 64) / size_of(output.of));
    };
    const auto touched = [&](const launch_range& p) {
        return intersect(reach(s, s.accesses[output.slot], p.positions), p.bindings[output.slot].held);
    };
    const auto bins = [&](const launch_range& p) { return static_cast<std::size_t>(touched(p).size()); };
    const auto fits = [&](const launch_range& p) { return bins(p) <= capacity(p); };
    const auto lines = [&](const launch_range& p) { return std::min(tuning::scatter_cache_lines, capacity(p) / 2); };
    bool collides = output.kind == op::add && !is_complex(output.of) && s.code.outputs.size() == 1;
    for (const launch_range& p : work.ranges)
        collides = collides && !touched(p).empty() &&
                   (fits(p) || (s.traits(p.part).gpu_schedule && p.bindings[output.slot].held.size() <= INT32_MAX)) &&
                   16 * (fits(p) ? bins(p) : lines(p)) <= static_cast<std::size_t>(p.positions.size());
    if (!collides) {
        schedule_pass(s, work);
        return;
    }
    for (launch_range& p : work.ranges) {
        const device_traits& device = s.traits(p.part);
        variant form = variant_for(s, p, kernel_family::scatter);
        form.caches_bins = !fits(p);
        form.local_bins = static_cast<std::uint32_t>(fits(p) ? capacity(p) : lines(p));
        prepare(s, p, form, generate_scatter);
        p.tiles = tile_pass(s.code, form, shape_of_range(s, p), 0, s.effort, p.kernel->layout, device);
        if (fits(p)) p.tiles.across = logarithm(capacity(p) / std::bit_ceil(bins(p)));
        // Each group ends with an addition to every bin.
        const std::size_t repaid =
            static_cast<std::size_t>(p.positions.size()) /
            std::max(4 * (fits(p) ? bins(p) : lines(p)), std::min(capacity(p) / 2, tuning::cpu_chunk_elements));
        p.tiles.groups = std::clamp<std::size_t>(
            repaid, 1, std::min(p.tiles.groups, device.compute_units * tuning::gpu_reading_groups));
    }
    launch_all(s, work, [&](std::size_t k) {
        const launch_range& p = work.ranges[k];
        return scratch_use{.slot = static_cast<std::size_t>(touched(p).begin - p.bindings[output.slot].held.begin),
                           .merged = bins(p)};
    });
}

inline constexpr pass_schedule scatter_schedule{pass_family::scatter, schedule_scatter};

} // namespace fusel::detail
