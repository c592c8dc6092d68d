#pragma once

// The launches of a pass that reduces along its axis `pass::reduced`, and goes on with the results.
// codegen/row_kernel.hpp has the kernel.

#include <fusel/codegen/row_kernel.hpp>
#include <fusel/plan/launch.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <numeric>

namespace fusel::detail {

/// Chooses how a device's work-items share the rows of one launch.
class row_choice {
public:
    row_choice(const pass& work, std::size_t rows, const device_traits& device)
        : work_(work), device_(device), rows_(rows), length_(work.domain.extents[work.reduced]),
          has_loop_(has_control_flow(work.code)) {
        for (const access& used : work.accesses) {
            if (used.map == no_map) continue;
            widest_ = std::max(widest_, size_of(used.of));
            has_complex_ = has_complex_ || is_complex(used.of);
        }
        for (const node& value : work.code.values) has_loop_ = has_loop_ || value.kind == op::loop;
    }

    [[nodiscard]] row_settings choose() const {
        if (!device_.gpu_schedule) return for_cpu();
        return work_.in_columns ? down_gpu_columns() : along_gpu_rows();
    }

private:
    const pass& work_;
    const device_traits& device_;
    std::size_t rows_, length_;
    std::size_t widest_ = 1; // the bytes of the largest element
    bool has_loop_, has_complex_ = false;

    [[nodiscard]] bool stores_rows() const { return work_.domain.rank == work_.size.rank; }
    [[nodiscard]] std::size_t register_bytes() const { return std::max<std::size_t>(widest_, 4); }

    [[nodiscard]] std::size_t pack_width(std::size_t pack_bytes) const {
        return has_complex_ ? 1 : std::clamp<std::size_t>(pack_bytes / widest_, 1, widest_vector);
    }

    /// `packs` if a work-item can keep so many in registers, each with code of its own, and else 0.
    [[nodiscard]] std::size_t kept_packs(std::size_t packs, std::size_t most) const {
        constexpr std::size_t most_unrolled_values = 4096;
        // A loop over ever longer rows would otherwise build a kernel for each number. Spare packs cost a small pass
        // nothing.
        if (device_.gpu_schedule && rows_ * length_ <= tuning::launch_bound_elements) packs = std::bit_ceil(packs);
        const bool fits = packs <= most && !has_loop_ && packs * work_.code.values.size() <= most_unrolled_values;
        return fits ? packs : 0;
    }

    /// Rows that are shorter than a vector go one to a lane.
    [[nodiscard]] row_settings for_cpu() const {
        const std::size_t width = pack_width(device_.vector_bytes);
        const bool in_columns = work_.in_columns || length_ < width;
        std::size_t packs = length_;
        if (!in_columns) packs = length_ % width == 0 ? length_ / width : 0;
        return {.axis = work_.reduced,
                .packs = kept_packs(packs, tuning::cpu_row_packs),
                .width = width,
                .in_columns = in_columns,
                .stores_rows = stores_rows()};
    }

    [[nodiscard]] row_settings down_gpu_columns() const {
        const std::size_t most_packs = tuning::gpu_row_bytes / 2 / register_bytes();
        const bool fills_device = rows_ >= device_.compute_units * tuning::gpu_items_per_unit;
        std::size_t lanes = 1;
        if (stores_rows() || !fills_device)
            lanes = std::min(std::bit_ceil(divide_up(length_, most_packs / 2)), tuning::gpu_column_lanes);
        return {.axis = work_.reduced,
                .lanes = lanes,
                .packs = kept_packs(divide_up(length_, lanes), most_packs),
                .in_columns = true,
                .stores_rows = stores_rows()};
    }

    [[nodiscard]] std::size_t lanes_of_gpu_row(std::size_t width) const {
        const auto lanes_with = [&](std::size_t packs) { return std::bit_ceil(divide_up(length_, width * packs)); };
        const std::size_t lanes = std::min(lanes_with(tuning::gpu_row_packs), group_size(device_, 0));
        const bool has_many_rows = rows_ >= device_.compute_units * tuning::gpu_items_per_unit / 32;
        if (stores_rows() || !has_many_rows) return lanes;
        // Fewer work-items have fewer totals to merge.
        return std::clamp(lanes_with(tuning::gpu_reducing_packs), std::min(lanes, tuning::least_items_across), lanes);
    }

    [[nodiscard]] row_settings along_gpu_rows() const {
        const std::size_t full_width = pack_width(tuning::gpu_pack_bytes), lanes = lanes_of_gpu_row(full_width);
        // A row that stays in registers must be whole packs, even if those are narrower.
        const std::size_t whole_width = std::gcd(length_, full_width), packs = divide_up(length_ / whole_width, lanes);
        const std::size_t most_packs =
            std::min<std::size_t>(tuning::gpu_row_bytes / (whole_width * register_bytes()), 32);
        return {.axis = work_.reduced,
                .lanes = lanes,
                .packs = kept_packs(packs, most_packs),
                .width = packs <= most_packs && !has_loop_ ? whole_width : full_width,
                .stores_rows = stores_rows()};
    }
};

inline launch_grid grid_of_rows(const pass& work, const launch_range& range, const row_settings& settings) {
    const shape size = shape_of_range(work, range);
    shape rows = size.without(work.reduced);
    if (settings.in_columns) // the neighbouring rows in the lanes of a vector count as one
        rows.extents[rows.rank - 1] = divide_up(rows.extents[rows.rank - 1], settings.width);

    launch_grid grid;
    grid.set(launch_number::row_count, rows.count());
    const device_traits& device = work.traits(range.part);
    if (device.gpu_schedule) {
        grid.groups = divide_up(rows.count(), range.kernel->tile);
    } else {
        const std::size_t most = std::min(rows.count(), device.compute_units * tuning::cpu_chunks_per_unit);
        grid.groups =
            std::clamp<std::size_t>(size.count() / divide_up(tuning::cpu_chunk_elements, work.effort), 1, most);
    }
    return grid;
}

FUSEL_DETAIL_NOINLINE inline void schedule_rows(pass& work, division& divided) {
    for (launch_range& range : divided.ranges) {
        const std::size_t rows = shape_of_range(work, range).without(work.reduced).count();
        const row_settings settings = row_choice(work, rows, work.traits(range.part)).choose();
        prepare(work, range, variant_for(work, range), recipe_of<generate_rows>(settings));
        range.grid = grid_of_rows(work, range, settings);
    }
    launch_all(work, divided);
}

inline constexpr pass_schedule row_schedule{pass_family::rows, schedule_rows};

} // namespace fusel::detail
