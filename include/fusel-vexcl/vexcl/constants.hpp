#pragma once

#include <vexcl/vector.hpp>

#include <numbers>

/// Defines `name`, so that `name()` stands for the value in an expression, and `name` converts to it on the host.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name
#define VEX_CONSTANT(name, value)                                                                                      \
    struct vex_constant_##name {                                                                                       \
        auto operator()() const { return ::fusel::detail::as_tree(value); }                                            \
        operator ::std::decay_t<decltype(value)>() const { return value; }                                             \
    } const name {                                                                                                     \
    }
// NOLINTEND(bugprone-macro-parentheses)

namespace vex::constants {

VEX_CONSTANT(pi, std::numbers::pi);
VEX_CONSTANT(two_pi, 2 * std::numbers::pi);
VEX_CONSTANT(one_div_two_pi, std::numbers::inv_pi / 2);
VEX_CONSTANT(pi_minus_three, 0.14159265358979323846);
VEX_CONSTANT(four_minus_pi, 0.85840734641020676154);
VEX_CONSTANT(root_pi, 1.7724538509055160273);
VEX_CONSTANT(root_half_pi, 1.2533141373155002512);
VEX_CONSTANT(root_two_pi, 2.5066282746310005024);
VEX_CONSTANT(root_two, std::numbers::sqrt2);
VEX_CONSTANT(half_root_two, std::numbers::sqrt2 / 2);
VEX_CONSTANT(root_ln_four, 1.1774100225154746910);
VEX_CONSTANT(e, std::numbers::e);
VEX_CONSTANT(exp_minus_half, 0.60653065971263342360);
VEX_CONSTANT(euler, std::numbers::egamma);
VEX_CONSTANT(catalan, 0.91596559417721901505);
VEX_CONSTANT(ln_two, std::numbers::ln2);
VEX_CONSTANT(ln_ln_two, -0.36651292058166432701);
VEX_CONSTANT(half, 0.5);
VEX_CONSTANT(third, 1.0 / 3);
VEX_CONSTANT(twothirds, 2.0 / 3);

} // namespace vex::constants
