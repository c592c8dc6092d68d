#pragma once

// The steps of a histogram whose bins fit in local memory. Each work-group counts its positions there, and leaves a row
// of counts. A reduction down the columns then adds up the rows.

#include <fusel/codegen/histogram_kernel.hpp>
#include <fusel/plan/axis_reduction.hpp>
#include <fusel/plan/pass_grid.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace fusel::detail {

/// The counters of a work-group. Number `bins` takes what falls in no bin.
inline std::size_t counters_for(std::size_t bins) { return std::bit_ceil(bins + 1); }

/// Whether a work-group of a device can count the numbers up to `bins` in its own memory.
inline bool fits_local_memory(const device_traits& device, std::size_t bins) {
    const std::size_t counters = counters_for(bins);
    return counters <= tuning::most_local_bins && counters * sizeof(std::uint32_t) <= device.local_bytes;
}

inline void prepare_histogram(const pass& work, launch_range& range, std::size_t bins) {
    const histogram_settings settings{.counters = counters_for(bins)};
    const variant form = variant_for(work, range);
    prepare(work, range, form, recipe_of<generate_histogram>(settings));

    pass_grid grid(work, range, form);
    if (settings.counters <= tuning::few_bins) grid.reading_groups = tuning::gpu_tallying_groups;
    range.grid = grid.choose();
    const std::size_t groups_against_overflow = shape_of_range(work, range).count() / index_32_limit;
    range.grid.groups = std::max(range.grid.groups, groups_against_overflow);
    range.grid.set(launch_number::bin_count, bins);
}

/// Counts the value `bin` at each position of a pass. Returns a temporary with a row of counts for each work-group.
inline const array_layout& count_in_groups(pass& work, value_id bin, std::size_t bins) {
    work.code.outputs.push_back({.kind = op::tally, .of = type::u32, .in = {bin, no_value, no_value}});
    division divided = divide(work);
    std::vector<std::size_t> cuts(work.out->devices.size + 1);
    scratch_uses uses;
    for (launch_range& range : divided.ranges) {
        prepare_histogram(work, range, bins);
        const std::size_t earlier_rows = (cuts[range.part + 1] - cuts[range.part]) / bins; // on the same part
        uses.push_back({.slot = earlier_rows});
        for (std::size_t part = range.part + 1; part < cuts.size(); ++part) cuts[part] += range.grid.groups * bins;
    }
    const array_layout& rows = work.out->temporary(sizeof(std::uint32_t), cuts);
    for (std::size_t k = 0; k < uses.size(); ++k) uses[k].buffer = rows.handle(divided.ranges[k].part);
    launch_all(work, divided, uses);
    return rows;
}

/// Plans the histogram of the value `bin` of a pass that has no outputs yet. Returns a temporary with `bins` counts of
/// the type `of`, which `sum` adds up.
inline const array_layout& plan_histogram(pass& work, value_id bin, std::size_t bins, type of, const reduction& sum) {
    const array_layout& rows = count_in_groups(work, bin, bins);
    return add_up_rows(*work.out, rows, type::u32, bins, of, sum);
}

} // namespace fusel::detail
