#pragma once

// How a pass over several axes is tiled.

#include <fusel/codegen/tiling.hpp>
#include <fusel/plan/memory_order.hpp>
#include <fusel/plan/pass.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace fusel::detail {

/// Has a stencil's kernel built for its distances, and gives equal index arguments one name. Its compiler then sees
/// which loads the rows of a patch share.
FUSEL_DETAIL_COLD inline void fix_distances(pass& s) {
    for (const index_map& map : s.maps) {
        if (!map.linear || !is_boundary(map.kind) || s.maps[map.parent].kind != op::affine) continue;
        const index_map& moved = s.maps[map.parent];
        if (std::cmp_less_equal(std::abs(moved.own.offset), tuning::fixed_distance))
            s.code.values[s.code.values[moved.value].in[1]] = {
                .kind = op::constant, .of = type::index, .slot = static_cast<std::uint64_t>(moved.own.offset)};
    }
    const auto is_index = [&](const parameter& p) {
        return !p.is_scalar && p.by_part == nullptr && s.code.values[p.value].kind == op::parameter &&
               s.code.values[p.value].of == type::index;
    };
    for (const parameter& p : s.parameters)
        for (const parameter* earlier = s.parameters.begin(); earlier != &p; ++earlier)
            if (earlier->bits == p.bits && is_index(p) && is_index(*earlier))
                s.code.values[p.value] = s.code.values[earlier->value];
}

/// Packs along the last axis suit aligned arrays. Elsewhere a work-item has one column, of as many axes as fill a tile.
class tile_choice {
public:
    FUSEL_DETAIL_COLD tile_choice(const pass& s, const shape& size, const variant& form, const device_traits& device)
        : s_(s), size_(size), form_(form), device_(device), x_first_(joined_columns(size, {}, 0).first),
          is_stencil_(s.code.meets_boundaries()) {
        for (const access& a : s.accesses) {
            if (!is_linear_load(a)) continue;
            const joined_columns own(size, steps_of(a), 0);
            if (own.turns) x_first_ = std::max(x_first_, own.first);
            turns_ = turns_ || own.turns;
        }
    }

    [[nodiscard]] FUSEL_DETAIL_COLD tile_layout choose() const {
        const bool loops = has_control_flow(s_.code) || loops_over_memory(s_.code);
        const auto x_axes = static_cast<std::uint8_t>(size_.rank - x_first_);
        if (!device_.gpu_schedule)
            return !loops && turns_ && (x_axes > 1 || columns() < tuning::least_items_across)
                       ? tile_layout{.x_axes = x_axes, .height = 1, .turns = true}
                       : tile_layout{};
        if (!loops && !packs_suit()) return in_columns();
        const std::size_t y_axes =
            form_.crossed != 0 ? 1 : axes_of_rows(size_.rank - 1, is_stencil_ ? least_stencil_rows : SIZE_MAX);
        return {.y_axes = static_cast<std::uint8_t>(y_axes), .layered = is_stencil_ && y_axes + 1 < size_.rank};
    }

private:
    static constexpr std::size_t least_stencil_rows = 16;

    const pass& s_;
    const shape& size_;
    const variant& form_;
    const device_traits& device_;
    std::size_t x_first_;
    bool is_stencil_, turns_ = false;

    [[nodiscard]] std::size_t columns() const { return count_between(size_, x_first_, size_.rank); }

    [[nodiscard]] bool is_linear_load(const access& a) const {
        return a.kind == op::load && !a.in_epilogue && a.map != no_map && s_.maps[a.map].linear &&
               !s_.maps[a.map].looped;
    }

    [[nodiscard]] FUSEL_DETAIL_COLD std::array<double, max_rank> steps_of(const access& a) const {
        std::array<double, max_rank> steps{};
        for (std::size_t axis = 0; axis < size_.rank; ++axis)
            steps[axis] = static_cast<double>(std::abs(s_.maps[a.map].interior.steps[axis]));
        return steps;
    }

    /// How many of the axes before `end` have that many positions.
    [[nodiscard]] FUSEL_DETAIL_COLD std::size_t axes_of_rows(std::size_t end, std::size_t wanted) const {
        std::size_t first = end - 1;
        while (first > 0 && count_between(size_, first, end) < wanted) --first;
        return end - first;
    }

    [[nodiscard]] FUSEL_DETAIL_COLD bool packs_suit() const {
        const std::size_t last = size_.rank - 1, across = size_.extents[last];
        if (is_stencil_ && s_.accesses.size() > tuning::many_taps) return false;
        for (std::size_t k = 0; k < s_.accesses.size(); ++k) {
            const access& a = s_.accesses[k];
            if (a.in_epilogue || a.map == no_map) continue;
            if (across * size_of(a.of) < 4 * tuning::gpu_pack_bytes &&
                across * size_of(a.of) % tuning::gpu_pack_bytes != 0 && size_of(a.of) >= 4)
                return false;
            if (a.writes() && s_.maps[a.map].linear && k < variant::described && !form_.is_crossed(k) &&
                (s_.maps[a.map].interior.steps[last] != 1 || !form_.is_aligned(k)))
                return false;
        }
        if (!turns_ && form_.crossed == 0) return true;
        return form_.crossed != 0 && (form_.crossed & ~form_.aligned) == 0 &&
               std::min(across, size_.extents[last - 1]) >= tuning::tile_columns;
    }

    [[nodiscard]] FUSEL_DETAIL_COLD tile_layout in_columns() const {
        const std::size_t rows = count_between(size_, 0, x_first_);
        const std::size_t bearable = tuning::patch_accesses / std::max<std::size_t>(s_.accesses.size(), 1);
        const std::size_t tallest = std::bit_floor(std::clamp<std::size_t>(
            bearable, 1,
            turns_ && std::min(rows, columns()) >= tuning::transposed_column_rows ? tuning::transposed_column_rows
                                                                                  : tuning::column_patch_rows));
        const auto narrow = [](std::size_t n) { return static_cast<std::uint8_t>(n); };
        if (!turns_ && rows < tuning::transposed_rows)
            return {.x_axes = 0, .y_axes = narrow(size_.rank), .height = narrow(tallest), .interleaved = true};
        const bool shares_rows = is_stencil_ && !turns_ && size_.extents[x_first_ - 1] >= least_stencil_rows;
        tile_layout tile{.x_axes = narrow(size_.rank - x_first_),
                         .y_axes = narrow(shares_rows ? 1 : axes_of_rows(x_first_, tuning::tile_rows)),
                         .height = narrow(shares_rows ? tuning::column_patch_rows : std::min(tallest, rows)),
                         .interleaved = !shares_rows,
                         .layered = shares_rows && x_first_ > 1,
                         .turns = turns_};
        if (turns_ && std::min(rows, columns()) >= tallest && tallest > 1 && !s_.code.has_output(op::result))
            tile.staged = staged_loads(tallest);
        return tile;
    }

    /// Those whose neighbours are much nearer down a tile than across it, while local memory lasts.
    [[nodiscard]] FUSEL_DETAIL_COLD std::uint64_t staged_loads(std::size_t height) const {
        constexpr double near_step = 4;
        const std::size_t group = group_size(device_, 0);
        std::size_t room = std::min(tuning::staged_bytes, device_.local_bytes - 64);
        std::uint64_t staged = 0;
        for (std::size_t k = 0; k < std::min(s_.accesses.size(), variant::described); ++k) {
            const access& a = s_.accesses[k];
            if (!is_linear_load(a)) continue;
            const std::array<double, max_rank> steps = steps_of(a);
            const double down = steps[x_first_ - 1],
                         widest = *std::max_element(&steps[x_first_], steps.data() + size_.rank);
            const std::size_t bytes = group * (height + 1) * size_of(a.of);
            if (down == 0 || down > near_step || widest <= near_step * down || bytes > room) continue;
            staged |= std::uint64_t{1} << k;
            room -= bytes;
        }
        return staged;
    }
};

} // namespace fusel::detail
