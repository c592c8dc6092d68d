#pragma once

#include <fusel/plan/store_node.hpp>

#include <array>
#include <cstddef>

namespace fusel::detail {

/// The transform of dense rows along one axis, or all for `no_axis`. Its rank is 0 if it changes nothing.
inline fft_problem describe_fft(const shape& size, std::size_t along, type of, bool inverse) {
    fft_problem problem{of, inverse};
    std::size_t inner = 1;
    for (std::size_t axis = size.rank; axis-- > 0;) {
        const std::size_t length = size.extents[axis];
        if (along != no_axis && axis != along) {
            (axis > along ? inner : problem.batches) *= length;
        } else if (length > 1) {
            problem.skips_first = inner > 1;
            if (inner > 1) problem.extents.at(problem.rank++) = inner;
            problem.extents.at(problem.rank++) = length;
        }
    }
    return problem;
}

/// A transform runs on the heaviest part.
inline void compute_transform(planner& plans, node_id id) {
    const array_node& n = plans.g.nodes[id];
    const shape& size = plans.g.shape_of(id);
    const std::size_t lead = plans.devices.lead;
    if (is_double_precision(n.of) && !plans.devices.traits(lead).has_double) fail_without_double();
    const auto details = plans.g.attributes<transform_attributes>(id);
    const fft_problem problem = describe_fft(size, details.axis, n.of, details.is_inverse);
    const array_layout& result = plans.temporary_on(lead, size_of(n.of), size.count());

    const std::optional<contiguous_bytes> given = contiguous(plans.g, n.in[0]);
    const array_layout* from = given && !given->by_lines ? &plans.array_of(root_of(plans.g, n.in[0])) : nullptr;
    const bool is_whole_array = from != nullptr && from->bytes() == size.count() * size_of(n.of);
    const bool reads_input_directly = is_whole_array && from->home == lead && problem.rank > 0 && problem.is_smooth();
    if (!reads_input_directly) {
        store_node(plans, n.in[0], size, result, dense_strides(size));
        from = &result;
    }
    if (problem.rank > 0)
        plans.call(lead, {.callee = library::fft, .fft = problem},
                   {.input = from->handle(lead), .output = result.handle(lead)});
    plans.keep(id, result, dense_strides(size));
}

inline constexpr planning_rule transform_rule{.compute = compute_transform};

} // namespace fusel::detail
