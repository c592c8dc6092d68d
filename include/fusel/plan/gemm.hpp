#pragma once

// The launches of a pass that has an `op::product`. codegen/gemm_kernel.hpp has the kernel.

#include <fusel/codegen/gemm_kernel.hpp>
#include <fusel/plan/launch.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <utility>

namespace fusel::detail {

/// `batch` products, each of which has `m` rows and `n` columns of sums of `terms` terms.
struct product_size {
    std::size_t m, n, terms, batch;
};

/// The most terms that a work-group takes at a time.
inline constexpr std::size_t deepest_product_tile = 32;

/// Halves a GPU's depth until the terms that are on their way fit in registers, and those in use in local memory.
inline void fit_depth(gemm_settings& tile, std::size_t element_bytes, std::size_t fetched_bytes,
                      const device_traits& device) {
    const std::size_t lines = tile.tile_rows() + tile.tile_columns();
    const auto fits = [&] {
        const bool fits_registers = tile.depth * lines <= tile.group() * fetched_bytes / element_bytes;
        return fits_registers && tile.depth * (lines + 2 * tile.width) * element_bytes + 64 <= device.local_bytes;
    };
    while (tile.depth > 1 && !fits()) tile.depth /= 2;
}

/// Gives a GPU's tile, which has its width, the work-items and their patches.
inline void fit_gpu_tile(gemm_settings& tile, const product_size& size, type of, const device_traits& device) {
    const std::size_t all_rows = std::bit_ceil(size.m), all_packs = std::bit_ceil(size.n) / tile.width;
    const std::size_t group = group_size(device, 0), large_side = of == type::c64 ? 4 : 8;
    // Large patches spare local memory's bandwidth, but leave too few work-items for a small result.
    const bool fills_device = size.m * size.n * size.batch >= device.compute_units * group * large_side * large_side;
    const bool is_large = fills_device && std::min(size.m, size.n) > 8 * large_side;
    const std::size_t side = is_large ? large_side : large_side / 2;

    tile.packs = std::clamp<std::size_t>(side / tile.width, 1, all_packs);
    tile.items_across = std::min({all_packs / tile.packs, std::size_t{16}, group});
    tile.rows = std::clamp<std::size_t>(all_rows * tile.items_across / tuning::least_product_group, 1,
                                        std::min(side, all_rows));
    tile.items_down = std::min({all_rows / tile.rows, group / tile.items_across, std::size_t{128}});
    if (tile.group() == 2) { // PoCL 3.1 aborts on this kernel in a group of two
        tile.rows *= std::exchange(tile.items_down, 1);
        tile.packs *= std::exchange(tile.items_across, 1);
    }
    fit_depth(tile, size_of(of), is_large ? tuning::large_product_bytes : tuning::product_bytes, device);
}

/// The largest tile that the device, and each extent, has use for.
inline gemm_settings choose_gemm_tile(const product_size& size, type of, const device_traits& device) {
    const std::size_t all_columns = std::bit_ceil(size.n);
    const std::size_t lanes = (device.gpu_schedule ? tuning::gpu_pack_bytes : device.vector_bytes) / size_of(of);
    gemm_settings tile;
    tile.width = is_complex(of) ? 1 : std::clamp<std::size_t>(lanes, 1, std::min(all_columns, widest_vector));
    tile.depth = std::min(std::bit_ceil(size.terms), deepest_product_tile);
    if (device.gpu_schedule) {
        fit_gpu_tile(tile, size, of, device);
    } else {
        tile.rows = std::min<std::size_t>(std::bit_ceil(size.m), 8);
        tile.packs = std::min<std::size_t>(all_columns / tile.width, 2);
    }
    return tile;
}

/// Whether the largest array that a factor loads has its neighbours along the terms, and not along `line_axis`.
inline bool runs_along_terms(const pass& work, value_id factor, std::size_t line_axis) {
    const small_vector<char> needed = needed_for(work.code, factor);
    const access* largest = nullptr;
    for (const access& load : work.accesses) {
        const bool is_of_factor = load.value < needed.size() && needed[load.value] != 0 && load.map != no_map;
        if (is_of_factor && (largest == nullptr || load.data->bytes() > largest->data->bytes())) largest = &load;
    }
    if (largest == nullptr) return true;
    const auto& steps = work.maps[largest->map].interior.steps;
    return std::abs(steps[work.domain.rank - 1]) <= std::abs(steps[line_axis]);
}

/// Each access has its packs along its own axis. One that two factors, or the rest, share may have several.
inline bool has_aligned_packs(const pass& work, const launch_range& range, std::size_t slot, type product) {
    const access& used = work.accesses[slot];
    if (used.map == no_map || !work.maps[used.map].linear || size_of(used.of) > size_of(product)) return false;
    for (std::size_t axis = work.domain.rank - 3; axis < work.domain.rank; ++axis)
        if (work.maps[used.map].interior.steps[axis] == 1 && !is_aligned(work, range, slot, axis)) return false;
    return true;
}

inline void prepare_gemm(const pass& work, launch_range& range) {
    const node& product = work.code.values[find_product(work.code)];
    const shape extents = shape_of_range(work, range);
    const std::size_t y_axis = extents.rank - 3;
    const product_size size{.m = extents.extents[y_axis],
                            .n = extents.extents[y_axis + 1],
                            .terms = extents.extents[y_axis + 2],
                            .batch = count_between(extents, 0, y_axis)};

    gemm_settings settings = choose_gemm_tile(size, product.of, work.traits(range.part));
    settings.left_along_terms = runs_along_terms(work, product.in[0], y_axis);
    settings.right_along_terms = runs_along_terms(work, product.in[1], y_axis + 1);
    settings.splits_terms = work.splits_terms;

    variant form = variant_for(work, range);
    form.transposed = form.aligned = {};
    for (std::size_t slot = 0; slot < work.accesses.size(); ++slot)
        if (has_aligned_packs(work, range, slot, product.of)) form.aligned.add(slot);
    prepare(work, range, form, recipe_of<generate_gemm>(settings));

    const std::size_t rows = divide_up(size.m, settings.tile_rows()),
                      columns = divide_up(size.n, settings.tile_columns());
    std::size_t chunk_length = size.terms;
    if (work.splits_terms)
        chunk_length =
            divide_up(divide_up(size.terms, extents.extents[0]), deepest_product_tile) * deepest_product_tile;
    range.grid.groups = size.batch * rows * columns;
    range.grid.set(launch_number::rows, rows);
    range.grid.set(launch_number::columns, columns);
    range.grid.set(launch_number::chunk_length, chunk_length);
}

inline void schedule_gemm(pass& work, division& divided) {
    for (launch_range& range : divided.ranges) prepare_gemm(work, range);
    launch_all(work, divided);
}

inline constexpr pass_schedule gemm_schedule{pass_family::gemm, schedule_gemm};

} // namespace fusel::detail
