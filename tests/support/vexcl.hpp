#pragma once

#include <vexcl/vexcl.hpp>

#include "fixture.hpp"

namespace support {

/// Runs the calling test on one device and on three. The kernels last from test to test.
inline vex::Context vex_context() {
    vex::set_partitioning(vex::equal_weights);
    static const vex::Context three({}, fusel::detail::make_queues(devices(3))), one({}, {three.queue(0)});
    share_programs(vex::fusel_context(one), vex::fusel_context(three));
    vex::StaticContext<>::set(one_then_three() == 1 ? one : three);
    return vex::current_context();
}

/// Compares with `expected(i)` for each `int` position.
template <class T, class Expected> void check_each(const vex::vector<T>& x, Expected expected, double tolerance = 0) {
    REQUIRE(!x.empty());
    check_elements(x, tabulate(x.size(), [&](std::size_t i) { return static_cast<T>(expected(static_cast<int>(i))); }),
                   tolerance);
}

template <class T = int> vex::vector<T> counting(const vex::Context& ctx, std::size_t n) {
    return {ctx, tabulate(n, [](std::size_t i) { return static_cast<T>(i); })};
}

} // namespace support
