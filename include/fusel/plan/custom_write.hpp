#pragma once

// The rule of `custom` nodes, which exec/run_custom.hpp makes.

#include <fusel/plan/custom_launch.hpp>
#include <fusel/plan/planner.hpp>

#include <cstddef>

namespace fusel::detail {

/// Gives each of a kernel's arguments what the node has in its place.
FUSEL_DETAIL_COLD inline custom_arguments arguments_from_node(planner& plans, node_id write,
                                                              custom_arguments arguments) {
    const array_graph& g = plans.g;
    const small_vector<node_id> given = g.arguments_of(g.nodes[write].in[1]);
    for (std::size_t k = 0; k < arguments.size(); ++k) {
        if (arguments[k].is_buffer())
            arguments[k].data = &plans.array_of(given[k]);
        else if (arguments[k].kind == custom_argument::role::scalar)
            arguments[k].number = g.nodes[given[k]].scalar();
        else
            arguments[k].number = g.attributes<constant_attributes>(given[k]).bits;
    }
    return arguments;
}

FUSEL_DETAIL_NOINLINE inline void launch_in_turns(planner& plans, std::size_t launches, std::size_t groups,
                                                  custom_arguments arguments, kernel_recipe recipe) {
    for (std::size_t turn = 0; turn < launches; ++turn) {
        for (custom_argument& argument : arguments)
            if (argument.kind == custom_argument::role::turn) argument.number = turn;
        launch_with_arguments(plans, 0, groups, arguments, recipe);
    }
}

/// The outputs differ only in their places, and each launch may write them all.
template <custom_kernel Kernel> FUSEL_DETAIL_COLD void plan_custom_write(planner& plans, output_range outputs) {
    const node_id write = plans.g.outputs[outputs.first].node;
    const auto details = plans.g.attributes<custom_attributes>(write);
    const void* const kept = details.settings;
    const Kernel kernel{.settings = *static_cast<const decltype(Kernel::settings)*>(kept)};

    const std::size_t group = Kernel::group_on(plans.devices.traits(0));
    launch_in_turns(plans, details.launches, (details.items + group - 1) / group,
                    arguments_from_node(plans, write, kernel.arguments()),
                    recipe_of<generate_custom<Kernel>>(kernel.settings));
}

template <custom_kernel Kernel> inline constexpr planning_rule custom_write_rule{.write = plan_custom_write<Kernel>};

} // namespace fusel::detail
