#pragma once

#include <fusel/codegen/gemm_kernel.hpp>
#include <fusel/plan/launch.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace fusel::detail {

/// The tile for a result of `m` by `n`: the largest that the device, and each extent, has use for.
inline product_layout choose_product_layout(std::size_t m, std::size_t n, std::size_t terms, std::size_t batch, type of,
                                            const device_traits& device) {
    const std::size_t bytes = size_of(of), wide_m = std::bit_ceil(m), wide_n = std::bit_ceil(n);
    const std::size_t lanes = (device.gpu_schedule ? tuning::gpu_pack_bytes : device.vector_bytes) / bytes;
    const std::size_t width = is_complex(of) ? 1 : std::clamp<std::size_t>(lanes, 1, std::min<std::size_t>(wide_n, 16));
    std::size_t down = 1, across = 1, rows = std::min<std::size_t>(wide_m, 8),
                packs = std::min<std::size_t>(wide_n / width, 2);
    std::size_t depth = std::min<std::size_t>(std::bit_ceil(terms), 32);
    if (device.gpu_schedule) {
        const std::size_t group = group_size(device, 0), side = of == type::c64 ? 4 : 8;
        // Large patches spare local memory's bandwidth, but leave too few work-items for a small result.
        const bool is_large = m * n * batch >= device.compute_units * group * side * side && std::min(m, n) > 8 * side;
        const std::size_t patch = is_large ? side : side / 2;
        packs = std::clamp<std::size_t>(patch / width, 1, wide_n / width);
        across = std::min({wide_n / (packs * width), std::size_t{16}, group});
        rows = std::clamp<std::size_t>(wide_m * across / tuning::least_product_group, 1, std::min(patch, wide_m));
        down = std::min({wide_m / rows, group / across, std::size_t{128}});
        if (down * across == 2) { // PoCL 3.1 aborts on this kernel in a group of two
            rows *= std::exchange(down, 1);
            packs *= std::exchange(across, 1);
        }
        // The terms that are on their way wait in registers.
        const std::size_t lines = down * rows + across * packs * width;
        while (
            depth > 1 &&
            (depth * lines > down * across * (is_large ? tuning::large_product_bytes : tuning::product_bytes) / bytes ||
             depth * (lines + 2 * width) * bytes + 64 > device.local_bytes))
            depth /= 2;
    }
    const auto small = [](std::size_t number) { return static_cast<std::uint8_t>(number); };
    return {small(down), small(across), small(rows), small(packs), small(width), small(depth)};
}

/// Whether the largest array that a factor loads has its neighbours along the terms.
inline bool runs_along_terms(const pass& s, value_id factor, std::size_t axis) {
    const small_vector<char> needed = needed_for(s.code, factor);
    const access* largest = nullptr;
    for (const access& a : s.accesses)
        if (a.value < needed.size() && needed[a.value] != 0 && a.map != no_map &&
            (largest == nullptr || a.data->bytes() > largest->data->bytes()))
            largest = &a;
    if (largest == nullptr) return true;
    const auto& steps = s.maps[largest->map].interior.steps;
    return std::abs(steps[s.domain.rank - 1]) <= std::abs(steps[axis]);
}

/// The schedule of a pass that has an `op::product`.
inline void schedule_gemm(pass& s, division& work) {
    const std::size_t y_axis = s.domain.rank - 3, terms_axis = y_axis + 2;
    const node& product =
        *std::find_if(s.code.values.begin(), s.code.values.end(), [](const node& n) { return n.kind == op::product; });
    for (launch_range& p : work.ranges) {
        const shape size = shape_of_range(s, p);
        const std::size_t m = size.extents[y_axis], n = size.extents[y_axis + 1],
                          batch = size.without(terms_axis).count() / m / n;
        variant form = variant_for(s, p, kernel_family::gemm);
        form.product = choose_product_layout(m, n, size.extents[terms_axis], batch, product.of, s.traits(p.part));
        form.product.left_along_terms = runs_along_terms(s, product.in[0], y_axis);
        form.product.right_along_terms = runs_along_terms(s, product.in[1], y_axis + 1);
        form.product.splits = s.splits_terms;
        // Each access has its packs along its own axis. One that two factors, or the rest, share may have several.
        form.crossed = form.aligned = 0;
        for (std::size_t k = 0; k < std::min(s.accesses.size(), variant::described); ++k) {
            const access& a = s.accesses[k];
            bool aligned = a.map != no_map && s.maps[a.map].linear && size_of(a.of) <= size_of(product.of);
            for (std::size_t axis = y_axis; aligned && axis <= terms_axis; ++axis)
                aligned = s.maps[a.map].interior.steps[axis] != 1 || is_aligned(s, p, k, axis);
            if (aligned) form.aligned |= std::uint64_t{1} << k;
        }
        prepare(s, p, form, generate_gemm);
        p.tiles.rows = divide_up(m, form.product.tile_rows());
        p.tiles.columns = divide_up(n, form.product.tile_columns());
        p.tiles.groups = batch * p.tiles.rows * p.tiles.columns;
        p.tiles.items = s.splits_terms ? divide_up(divide_up(size.extents[terms_axis], size.extents[0]), 32) * 32
                                       : size.extents[terms_axis];
    }
    launch_all(s, work, [](std::size_t) { return scratch_use{}; });
}

inline constexpr pass_schedule gemm_schedule{pass_family::gemm, schedule_gemm};

} // namespace fusel::detail
