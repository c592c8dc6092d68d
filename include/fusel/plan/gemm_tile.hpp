#pragma once

// Chooses the tile of a contraction. `docs/drivers.md` gives the measurements behind the choices.

#include <fusel/codegen/gemm_matrix_units.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <optional>
#include <span>
#include <utility>

namespace fusel::detail {

/// `batch` results, each of which has `m` rows and `n` columns of totals of `terms` terms.
struct product_size {
    std::size_t m, n, terms, batch;

    [[nodiscard]] std::size_t tiles(const gemm_tile& tile) const {
        return batch * divide_up(m, tile.tile_rows()) * divide_up(n, tile.tile_columns());
    }
};

/// The most terms that a work-group takes at a time, in a product by plain arithmetic.
inline constexpr std::size_t deepest_product_tile = 32;

/// What a kernel leaves of local memory, for the driver and for the alignment of its arrays.
inline constexpr std::size_t spare_local_bytes = 128;

/// PoCL 3.1 aborts on these kernels in a group of two.
inline void avoid_group_of_two(gemm_tile& tile) {
    if (tile.group() != 2) return;
    tile.rows *= std::exchange(tile.items_down, 1);
    tile.packs *= std::exchange(tile.items_across, 1);
}

/// Halves a GPU's depth until the terms that are on their way fit in registers, and those in use in local memory.
inline void fit_depth(gemm_tile& tile, std::size_t element_bytes, std::size_t fetched_bytes,
                      const device_traits& device) {
    const std::size_t lines = tile.tile_rows() + tile.tile_columns();
    const auto fits = [&] {
        const bool fits_registers = tile.depth * lines <= tile.group() * fetched_bytes / element_bytes;
        const std::size_t bytes = tile.stages * tile.depth * (lines + 2 * tile.width) * element_bytes;
        return fits_registers && bytes + spare_local_bytes <= device.local_bytes;
    };
    while (tile.depth > 1 && !fits()) tile.depth /= 2;
}

/// Gives a GPU's tile, which has its width, up to `group` work-items, whose patches have up to `side` rows and columns.
inline void lay_out_items(gemm_tile& tile, const product_size& size, std::size_t side, std::size_t group) {
    const std::size_t all_rows = std::bit_ceil(size.m), all_packs = std::bit_ceil(size.n) / tile.width;
    const std::size_t most_across = group > tuning::least_product_group ? 16 : 8;
    tile.packs = std::clamp<std::size_t>(side / tile.width, 1, all_packs);
    tile.items_across = std::min({all_packs / tile.packs, most_across, group});
    tile.rows = std::clamp<std::size_t>(all_rows * tile.items_across / tuning::least_product_group, 1,
                                        std::min(side, all_rows));
    tile.items_down = std::min({all_rows / tile.rows, group / tile.items_across, std::size_t{128}});
    avoid_group_of_two(tile);
}

inline void fit_gpu_tile(gemm_tile& tile, const product_size& size, type of, const device_traits& device) {
    const std::size_t group = group_size(device, 0), large_side = of == type::c64 ? 4 : 8;
    // Large patches spare local memory's bandwidth, but leave too few work-items for a small result.
    const bool fills_device = size.m * size.n * size.batch >= device.compute_units * group * large_side * large_side;
    const bool is_large = fills_device && std::min(size.m, size.n) > 8 * large_side;
    lay_out_items(tile, size, is_large ? large_side : large_side / 2, group);

    // Smaller groups spread a small result over more compute units.
    if (2 * size.tiles(tile) <= device.compute_units)
        lay_out_items(tile, size, large_side / 2, std::min(group, tuning::least_product_group));
    fit_depth(tile, size_of(of), is_large ? tuning::large_product_bytes : tuning::product_bytes, device);
}

/// The tiles that are quickest for elements of four bytes on NVIDIA's GPUs, if the result fills the device with one.
inline std::optional<gemm_tile> tuned_tile_of_words(const product_size& size, const device_traits& device) {
    constexpr gemm_tile deep{
        .items_down = 8, .items_across = 16, .rows = 16, .packs = 2, .width = 4, .depth = 16, .stages = 2};
    constexpr gemm_tile square{
        .items_down = 16, .items_across = 16, .rows = 8, .packs = 2, .width = 4, .depth = 8, .stages = 2};
    constexpr gemm_tile tall{
        .items_down = 16, .items_across = 8, .rows = 8, .packs = 2, .width = 4, .depth = 16, .stages = 2};
    constexpr gemm_tile wide{
        .items_down = 8, .items_across = 16, .rows = 8, .packs = 2, .width = 4, .depth = 16, .stages = 2};
    constexpr std::size_t most_bytes = 36864;
    const bool is_nvidia_gpu = device.gpu_schedule && device.has_ptx;
    const bool has_room = device.local_bytes >= most_bytes && device.max_group >= square.group();
    if (!is_nvidia_gpu || !has_room || size.terms < deep.depth) return std::nullopt;

    // At least three quarters of the tiles' area must lie within the result.
    const auto fills = [&](const gemm_tile& tile, double tiles_per_unit) {
        const std::size_t tiles = size.tiles(tile);
        const bool wastes_little =
            4 * size.m * size.n * size.batch >= 3 * tiles * tile.tile_rows() * tile.tile_columns();
        return wastes_little &&
               static_cast<double>(tiles) >= tiles_per_unit * static_cast<double>(device.compute_units);
    };
    if (size.terms >= tuning::least_deep_product && fills(deep, 3)) return deep;
    if (fills(square, 1.5)) return square;
    if (fills(tall, 0.75)) return tall;
    if (fills(wide, 0.75)) return wide;
    return std::nullopt;
}

/// The tile of a *small product*: one that leaves part of a GPU idle, and so takes as long as one group needs for its
/// terms. Each work-item has a single pack of results, so that many share that work. None if the product is not small.
inline std::optional<gemm_tile> tile_of_small_product(const product_size& size, type of, const device_traits& device) {
    constexpr std::size_t items_across = 8, most_depth = 64;
    if (!device.gpu_schedule || group_size(device, 0) < tuning::gpu_group) return std::nullopt;
    gemm_tile tile{.items_down = tuning::gpu_group / items_across,
                   .items_across = items_across,
                   .width = is_complex(of) ? 1 : std::min<std::size_t>(tuning::gpu_pack_bytes / size_of(of), 4),
                   .depth = std::clamp<std::size_t>(std::bit_ceil(size.terms), most_depth / 4, most_depth)};
    const std::size_t tiles = size.tiles(tile);
    if (tiles > device.compute_units || tiles * size.terms > device.compute_units * tuning::small_product_terms)
        return std::nullopt;
    fit_depth(tile, size_of(of), tuning::product_bytes, device);
    return tile;
}

/// For a product by plain arithmetic: the largest tile that the device, and each extent, has use for.
inline gemm_tile choose_gemm_tile(const product_size& size, type of, const device_traits& device) {
    const std::size_t all_columns = std::bit_ceil(size.n);
    const std::size_t lanes = (device.gpu_schedule ? tuning::gpu_pack_bytes : device.vector_bytes) / size_of(of);
    gemm_tile tile;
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

/// The rows and columns of a work-item's patch. Few results get smaller patches, so that they still fill a group.
inline std::size_t side_of_reduction_patch(const product_size& size) {
    std::size_t side = 4;
    const auto items = [&] { return divide_up(size.m, side) * divide_up(size.n, side); };
    while (side > 1 && items() < tuning::least_reduction_group) side /= 2;
    return side;
}

/// For `count` reductions of any formulas, on a GPU. The depth has yet to be fitted to the operands.
inline gemm_tile choose_reduction_tile(const product_size& size, std::size_t count, bool has_complex_total,
                                       const device_traits& device) {
    constexpr std::size_t usual_depth = 16, depth_of_one_row = 128;
    const std::size_t side = side_of_reduction_patch(size);
    const std::size_t all_rows = std::bit_ceil(size.m), columns = std::min(side, std::bit_ceil(size.n));
    const std::size_t all_across = std::bit_ceil(size.n) / columns;
    const std::size_t group = std::min(group_size(device, 0), tuning::gpu_group / (size.m == 1 ? 2 : 1));

    gemm_tile tile;
    if (has_complex_total)
        tile.packs = columns; // a pack holds only one complex number
    else
        tile.width = columns;
    tile.rows = std::min(std::bit_floor(std::max<std::size_t>(side / count, 1)), all_rows);
    tile.items_down = std::min(all_rows / tile.rows, group / std::min({all_across, std::size_t{16}, group}));
    tile.items_across = std::min(all_across, group / tile.items_down);
    tile.depth = std::min(std::bit_ceil(size.terms), size.m == 1 ? depth_of_one_row : usual_depth);
    avoid_group_of_two(tile);
    return tile;
}

/// A tile for the matrix units.
struct matrix_unit_tile {
    warp_layout warps;
    std::size_t steps; ///< the instructions that it is deep
    std::size_t most_stages;
    double speed; ///< on a large product, as a share of the best tile's
};

inline std::span<const matrix_unit_tile> matrix_unit_tiles(type total) {
    using tiles = matrix_unit_tile;
    static constexpr std::array of_words{tiles{{2, 2, 4, 8}, 4, 2, 1.0}, tiles{{2, 2, 4, 4}, 4, 2, 0.8},
                                         tiles{{2, 2, 2, 4}, 4, 2, 0.65}, tiles{{2, 2, 1, 2}, 4, 2, 0.3}};
    static constexpr std::array of_doubles{tiles{{2, 2, 2, 4}, 2, 1, 1.0}, tiles{{2, 2, 3, 6}, 2, 1, 0.75},
                                           tiles{{2, 2, 1, 2}, 2, 2, 0.6}};
    static constexpr std::array of_complex{tiles{{2, 2, 2, 2}, 1, 2, 1.0}, tiles{{2, 2, 1, 2}, 2, 2, 0.93}};
    if (total == type::c64) return of_complex;
    if (total == type::f64) return of_doubles;
    return of_words;
}

/// Gives the settings, which have their instruction and operands, the tile that should finish first. Returns whether
/// any fits the device.
inline bool fit_matrix_unit_tile(gemm_settings& settings, const product_size& size, const device_traits& device) {
    const matrix_instruction& instruction = matrix_instructions.at(settings.instruction);
    double least_time = 0;
    gemm_settings tried = settings;
    const auto fits = [&] {
        const std::size_t bytes = matrix_unit_room(tried) + (device.has_ptx ? 0 : twin_room(tried));
        return bytes + spare_local_bytes <= device.local_bytes && tried.tile.group() <= device.max_group;
    };
    for (const matrix_unit_tile& candidate : matrix_unit_tiles(instruction.total)) {
        tried.tile = candidate.warps.as_tile();
        tried.tile.depth = std::min(candidate.steps * instruction.terms, std::bit_ceil(size.terms));
        tried.tile.stages = candidate.most_stages;
        if (!fits()) tried.tile.stages = 1;
        if (!fits()) continue;

        const std::size_t waves = divide_up(size.tiles(tried.tile), device.compute_units);
        const double time =
            static_cast<double>(waves * tried.tile.tile_rows() * tried.tile.tile_columns()) / candidate.speed;
        if (least_time != 0 && time >= least_time) continue;
        least_time = time;
        settings.tile = tried.tile;
    }
    return least_time != 0;
}

} // namespace fusel::detail
