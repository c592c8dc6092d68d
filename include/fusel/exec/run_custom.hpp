#pragma once

// A custom kernel as a statement by itself, for work that no formula can express, such as a triangular solve.
//
// The kernel is a struct as in codegen/custom_kernel.hpp. It takes its arrays by `input_container` and
// `output_container`, and the numbers that change from statement to statement by `scalar_argument`. Its static function
// `group_on(device)` gives the size of its work-groups. The arrays all belong to one context of a single part.
//
// The graph lists the arguments in their order, with a `pointer` for each array. It has a `custom` output for each
// array that the kernel writes. The kernel may read those too, and sees its own writes.

#include <fusel/exec/statement.hpp>
#include <fusel/plan/custom_write.hpp>

#include <cstddef>

namespace fusel::detail {

inline node_id add_custom_argument(statement& s, const custom_argument& argument) {
    if (argument.is_buffer()) return s.pointer(*argument.container, argument.of);
    const host_number value{type::u64, argument.number};
    if (argument.kind != custom_argument::role::scalar) return s.constant(type::u64, value);
    return s.scalar(argument.of, value, s.scalars.size()); // a serial of its own, so that equal values stay apart
}

FUSEL_DETAIL_NOINLINE inline void run_with_arguments(const custom_arguments& arguments,
                                                     const custom_attributes& details, const planning_rule& rule) {
    statement s;
    s.rules.add(array_op::custom, rule);
    small_vector<node_id> places;
    node_id last = no_node;
    for (const custom_argument& argument : arguments) {
        const node_id value = add_custom_argument(s, argument);
        if (argument.kind == custom_argument::role::output) places.push_back(value);
        last = s.argument(value, last);
    }
    for (const node_id place : places)
        s.add_output(
            s.add_with({.kind = array_op::custom, .of = s.nodes[place].of, .in = {place, last, no_node}}, details));
    s.run();
}

/// Runs at least `items` work-items, of which there must be some. Several launches share one plan, and differ only in
/// their `turn_argument`.
template <custom_kernel Kernel> void run_custom(std::size_t items, const Kernel& kernel, std::size_t launches = 1) {
    const void* const settings = recipe_of<generate_custom<Kernel>>(kernel.settings).settings;
    run_with_arguments(kernel.arguments(), {.write = {}, .settings = settings, .items = items, .launches = launches},
                       custom_write_rule<Kernel>);
}

} // namespace fusel::detail
