#pragma once

// A pass over several axes runs in *tiles*, one for each work-group at a time. A tile has columns (x), rows (y) and
// layers (z), each of which may span several axes of the pass. One work-item's share of a tile is its *patch*: either a
// few rows of one pack, or a column of single elements. plan/tile_choice.hpp chooses, and tiles.hpp writes the code.

#include <fusel/codegen/schedule.hpp>
#include <fusel/ir/shape.hpp>

#include <bit>
#include <cstddef>

namespace fusel::detail {

/// How a tile spans the axes of a pass. Its columns run through the last `x_axes`, its rows through the `y_axes` before
/// those, and its layers through the rest.
struct tile_layout {
    std::size_t x_axes = 1, y_axes = 1;
    std::size_t column_rows = 0; ///< if not 0, a patch is one element wide, and has this many rows
    bool interleaved = false;    ///< the rows of neighbouring work-items alternate
    bool layered = false;        ///< it has several layers
    bool transposes = false;     ///< a load's neighbours in memory lie down its columns
    bool has_interior = false;   ///< a patch that meets no boundary has code of its own, which checks none
    access_set staged{};         ///< the loads that are transposed in local memory

    bool operator==(const tile_layout&) const = default;
};

constexpr std::size_t divide_up(std::size_t a, std::size_t b) { return (a + b - 1) / b; }
constexpr std::size_t logarithm(std::size_t power) { return static_cast<std::size_t>(std::countr_zero(power)); }

/// The positions of the axes from `first` to before `last`.
inline std::size_t count_between(const shape& size, std::size_t first, std::size_t last) {
    std::size_t count = 1;
    while (first < last) count *= size.extents[first++];
    return count;
}

} // namespace fusel::detail
