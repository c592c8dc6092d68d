#pragma once

#include <fusel/algorithm/spline.hpp>
#include <vexcl/vector.hpp>

#include <array>
#include <cstddef>
#include <vector>

namespace vex {

/// A `fusel::spline`, whose `grid` counts the knots of its first level.
template <std::size_t N, class Real = double> class mba : public fusel::spline<Real, N> {
public:
    using value_type = Real;
    using point = std::array<Real, N>;
    using index = std::array<std::size_t, N>;

    mba(const std::vector<command_queue>& queues, const point& low, const point& high, const std::vector<point>& points,
        const std::vector<Real>& values, const index& grid, std::size_t levels = 8, double tolerance = 1e-8)
        : mba::spline(fusel_context(queues), low, high, points, values, {cells_of(grid), levels, tolerance}) {}

    template <std::forward_iterator Points, std::forward_iterator Values>
    mba(const std::vector<command_queue>& queues, const point& low, const point& high, Points first, Points last,
        Values values, const index& grid, std::size_t levels = 8, double tolerance = 1e-8)
        : mba(queues, low, high, std::vector<point>(first, last),
              std::vector<Real>(values, std::next(values, std::distance(first, last))), grid, levels, tolerance) {}

private:
    static index cells_of(index grid) {
        for (std::size_t& knots : grid) knots -= knots > 0 ? 1 : 0;
        return grid;
    }
};

} // namespace vex
