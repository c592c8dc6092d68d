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

    /// The plan of a view that has a new axis, along which the source repeats.
    static axis_plan with_axis(const shape& source, std::size_t place, std::size_t extent, bool stretches) {
        axis_plan view;
        for (std::size_t k = 0; k <= source.rank; ++k) {
            if (k == place) view.size.add_axis(extent, stretches);
            if (k == source.rank) break;
            view.routes[k].driver = view.size.rank;
            view.size.add_axis(source.extents[k]);
        }
        return view;
    }

    /// The plan of a view that changes nothing.
    static axis_plan same_as(const shape& source) {
        axis_plan plan{{source.rank, source.extents}};
        for (std::size_t axis = 0; axis < source.rank; ++axis) plan.routes[axis].driver = axis;
        return plan;
    }
};

} // namespace fusel::detail
