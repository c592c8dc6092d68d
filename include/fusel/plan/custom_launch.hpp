#pragma once

// Launches of custom kernels, which codegen/custom_kernel.hpp explains. Such a launch is a pass that has accesses and
// parameters but computes no values, so it is cached, bound and run as any other.

#include <fusel/codegen/custom_kernel.hpp>
#include <fusel/plan/launch.hpp>

#include <array>
#include <cstddef>
#include <cstdint>

namespace fusel::detail {

FUSEL_DETAIL_NOINLINE inline void launch_with_arguments(plan_builder& builder, std::size_t part, std::size_t groups,
                                                        const custom_arguments& arguments, kernel_recipe recipe) {
    static constexpr std::array<std::size_t, 2> no_elements{};
    static constexpr array_layout absent{.offsets = no_elements};

    pass work(builder, shape::line(1));
    launch_range range{part, {0, 1}};
    bool numbers_fit_32_bits = true;
    for (const custom_argument& argument : arguments) {
        if (argument.kind == custom_argument::role::scalar) {
            work.add_parameter(argument.of, argument.number, true);
            continue;
        }
        if (!argument.is_buffer()) {
            work.add_parameter(type::index, argument.number);
            numbers_fit_32_bits = numbers_fit_32_bits && argument.number <= INT32_MAX;
            continue;
        }
        const bool is_given = argument.data != nullptr;
        const op kind = argument.kind == custom_argument::role::output ? op::store : op::own;
        work.accesses.push_back({is_given ? argument.data : &absent, argument.of, kind, no_map, false});
        range.bindings.push_back({is_given ? argument.data->handle(part) : no_buffer, {}});
    }

    variant form = variant_for(work, range);
    form.index_32 = form.index_32 && numbers_fit_32_bits;
    prepare(work, range, form, recipe);
    range.grid.groups = groups;
    launch(work, range);
}

/// Adds one launch of `groups` work-groups on one part. The kernel sees that part's block of each array.
template <custom_kernel Kernel>
void launch_custom(plan_builder& builder, std::size_t part, std::size_t groups, const Kernel& kernel) {
    launch_with_arguments(builder, part, groups, kernel.arguments(),
                          recipe_of<generate_custom<Kernel>>(kernel.settings));
}

} // namespace fusel::detail
