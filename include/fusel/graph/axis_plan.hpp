#pragma once

#include <fusel/ir/affine.hpp>

#include <array>
#include <cstddef>

namespace fusel::detail {

inline constexpr std::size_t no_axis = max_rank;

/// How a view lies over its source: along each axis of the source, the index is an affine map of one of its own.
struct axis_plan {
    struct route {
        std::size_t driver = no_axis; ///< the view's axis; without one, the map's offset is the index
        affine_map path;
    };

    shape size;
    std::array<route, max_rank> routes{};

    /// The plan of a view that changes nothing.
    static axis_plan same_as(const shape& source) {
        axis_plan plan{{source.rank, source.extents}};
        for (std::size_t axis = 0; axis < source.rank; ++axis) plan.routes[axis].driver = axis;
        return plan;
    }
};

} // namespace fusel::detail
