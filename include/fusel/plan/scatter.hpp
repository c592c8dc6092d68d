#pragma once

// The launches of a pass that adds to a target by indices. The elements of the target are its *bins*. Where many
// positions meet in one bin, a work-group adds in local memory first, as codegen/scatter_kernel.hpp shows.

#include <fusel/codegen/scatter_kernel.hpp>
#include <fusel/plan/pass_schedule.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace fusel::detail {

/// The bins that one launch range may touch, and the room that a work-group has for them.
class scatter_bins {
public:
    scatter_bins(const pass& work, const launch_range& range)
        : device_(work.traits(range.part)), positions_(shape_of_range(work, range).count()) {
        const node& output = work.code.outputs[0];
        held_ = range.bindings[output.slot].held;
        touched_ = intersect(reach(work, work.accesses[output.slot], range.positions), held_);
        const std::size_t wanted = device_.gpu_schedule ? tuning::scatter_local_bytes : tuning::cpu_scatter_local_bytes;
        room_ = std::bit_floor(std::min(wanted, device_.local_bytes - 64) / size_of(output.of));
    }

    /// Whether positions meet often enough to repay adding in local memory first.
    [[nodiscard]] bool repay_local_memory() const {
        if (touched_.empty()) return false;
        const bool can_be_cached = device_.gpu_schedule && held_.size() <= INT32_MAX; // a line's owner is an `int`
        return (all_fit() || can_be_cached) && 16 * kept_locally() <= positions_;
    }

    [[nodiscard]] local_bins settings() const {
        return {.capacity = all_fit() ? room_ : kept_locally(), .is_cache = !all_fit()};
    }

    /// Adapts the grid of a plain pass.
    void fit(launch_grid& grid) const {
        grid.set(launch_number::first_bin, static_cast<std::size_t>(touched_.begin - held_.begin));
        grid.set(launch_number::bin_count, count());
        if (all_fit()) grid.set(launch_number::log_copies, logarithm(room_ / std::bit_ceil(count())));
        // Each group ends with an addition to every bin, and needs enough positions to repay that.
        const std::size_t least_share = std::max(4 * kept_locally(), std::min(room_ / 2, tuning::cpu_chunk_elements));
        const std::size_t most = std::min(grid.groups, device_.compute_units * tuning::gpu_reading_groups);
        grid.groups = std::clamp<std::size_t>(positions_ / least_share, 1, most);
    }

private:
    const device_traits& device_;
    std::size_t positions_;
    interval held_, touched_;
    std::size_t room_ = 0; // the counters that local memory can hold

    [[nodiscard]] std::size_t count() const { return static_cast<std::size_t>(touched_.size()); }
    [[nodiscard]] bool all_fit() const { return count() <= room_; }
    [[nodiscard]] std::size_t kept_locally() const {
        return all_fit() ? count() : std::min(tuning::scatter_cache_lines, room_ / 2);
    }
};

inline bool adds_in_local_memory(const pass& work, const division& divided) {
    const node& output = work.code.outputs[0];
    if (work.code.outputs.size() != 1 || output.kind != op::add || is_complex(output.of)) return false;
    for (const launch_range& range : divided.ranges)
        if (!scatter_bins(work, range).repay_local_memory()) return false;
    return true;
}

inline void schedule_scatter(pass& work, division& divided) {
    if (!adds_in_local_memory(work, divided)) {
        schedule_pass(work, divided);
        return;
    }
    for (launch_range& range : divided.ranges) {
        const scatter_bins bins(work, range);
        const variant form = variant_for(work, range);
        prepare(work, range, form, recipe_of<generate_scatter>(bins.settings()));
        range.grid = pass_grid(work, range, form).choose();
        bins.fit(range.grid);
    }
    launch_all(work, divided);
}

inline constexpr pass_schedule scatter_schedule{pass_family::scatter, schedule_scatter};

} // namespace fusel::detail
