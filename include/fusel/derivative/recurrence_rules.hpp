#pragma once

// The rules of a recurrence. Either is another recurrence: the tangents are further states beside the states
// themselves, and the cotangents are the states of one that runs from the end of each line to its start.

#include <fusel/algorithm/recurrence.hpp>
#include <fusel/derivative/function_rules.hpp>

#include <cstddef>
#include <memory>
#include <span>

namespace fusel::detail::derivative {

/// A `recurrence` node, taken apart. The step's parameters are the states, and then the inputs.
struct recurrence_parts {
    term node;
    recurrence_attributes details;
    small_vector<node_id> starts, inputs;
    active_parameters is_active_parameter; ///< any floating state may become active along the way

    recurrence_parts(term recurrence, const activity& is_active)
        : node(recurrence), details(node.attributes<recurrence_attributes>()),
          starts(node.g->arguments_of(node.node().in[1])), inputs(node.g->arguments_of(node.node().in[0])) {
        for (const node_id start : starts) is_active_parameter.push_back(is_floating_node(start) ? 1 : 0);
        for (const node_id input : inputs) is_active_parameter.push_back(is_active[input] ? 1 : 0);
    }

    [[nodiscard]] bool is_floating_node(node_id id) const { return is_differentiable(node.with(id).of()); }

    /// A state of a recurrence along the same axis.
    [[nodiscard]] term state_of(const function* step, std::size_t state, const small_vector<node_id>& its_starts,
                                const small_vector<node_id>& its_inputs) const {
        node_id list = no_node;
        for (const node_id input : its_inputs) list = node.g->argument(input, list);
        return node.with(
            add_recurrence(*node.g, {step, details.axis, state}, {its_starts.data(), its_starts.size()}, list));
    }
};

inline term recurrence_tangent(forward_pass& tangents, term node) {
    const recurrence_parts parts(node, tangents.is_active);
    const auto with_tangents = [&](const small_vector<node_id>& values) {
        small_vector<node_id> both;
        for (const node_id value : values) {
            both.push_back(value);
            if (parts.is_floating_node(value)) both.push_back(tangents.or_zero(node.with(value)).id);
        }
        return both;
    };
    std::size_t state = 1;
    for (std::size_t k = 0; k < parts.details.state; ++k) state += parts.is_floating_node(parts.starts[k]) ? 2U : 1U;
    return parts.state_of(tangent_of_trace(*parts.details.step, parts.is_active_parameter), state,
                          with_tangents(parts.starts), with_tangents(parts.inputs));
}

/// The step that runs backward. It has a state for each active parameter of the forward step, which is that one's
/// cotangent; only those of the forward states carry over. Its inputs are all parameters of the forward step, and then
/// the cotangent of the state that the node stands for.
inline const function* backward_step_of(const recurrence_parts& parts) {
    const function& step = *parts.details.step;
    const auto body = std::make_unique<statement>();
    statement& g = *body;
    std::size_t input_count = 0;
    const auto add_input = [&](type of) {
        return term{&g, g.add_with({.kind = array_op::input, .of = of}, input_attributes{input_count++})};
    };

    small_vector<node_id> carried, parameters;
    for (std::size_t k = 0; k < step.parameters.size(); ++k)
        carried.push_back(parts.is_active_parameter[k] != 0 ? add_input(computed_type(step.parameters[k].of)).id
                                                            : no_node);
    for (const function_parameter& parameter : step.parameters) parameters.push_back(add_input(parameter.of).id);
    const term given = add_input(parts.node.of());
    const small_vector<node_id> next_states = add_trace(g, step.trace, parameters);

    const activity is_active = activity_in_function(g, parameters, parts.is_active_parameter);
    reverse_pass cotangents(g, is_active);
    cotangents.add(given.with(next_states[parts.details.state]), given);
    for (std::size_t k = 0; k < next_states.size(); ++k)
        cotangents.add(given.with(next_states[k]), given.with(carried[k]));
    cotangents.run();

    for (std::size_t k = 0; k < parameters.size(); ++k) {
        if (carried[k] == no_node) continue;
        const term found = cotangents[given.with(parameters[k])];
        g.outputs.push_back({found ? found.id : given.with(carried[k]).number(0).id});
    }
    return function_of(g);
}

/// What state `k` is before each step.
inline term state_before_step(const recurrence_parts& parts, std::size_t k) {
    const std::size_t axis = parts.details.axis;
    const shape size = parts.node.size();
    term start = parts.node.with(parts.starts[k]);
    if (size.rank > 1) start = start.view(axis_plan::with_axis(start.size(), axis, size.extents[axis], false));
    axis_offsets back{};
    back[axis] = -1;
    const term after = parts.state_of(parts.details.step, k, parts.starts, parts.inputs);
    return after.with(after.g->shift(after.id, back.data(), boundary_rule::clamp, start.id, size));
}

/// The inputs of `backward_step_of`, with each line turned around.
inline small_vector<node_id> backward_inputs_of(const recurrence_parts& parts, term cotangent) {
    const auto backward = [&](term value) {
        const array_op kind = value.node().kind;
        const bool is_uniform = kind == array_op::scalar || kind == array_op::constant || kind == array_op::pointer ||
                                kind == array_op::address;
        return is_uniform ? value.id : flip_along(value.broadcast(parts.node.size()), parts.details.axis).id;
    };
    small_vector<node_id> inputs;
    for (std::size_t k = 0; k < parts.starts.size(); ++k) inputs.push_back(backward(state_before_step(parts, k)));
    for (const node_id input : parts.inputs) inputs.push_back(backward(cotangent.with(input)));
    inputs.push_back(flip_along(cotangent.broadcast(parts.node.size()), parts.details.axis).id);
    return inputs;
}

inline void recurrence_adjoint(reverse_pass& cotangents, term node, term cotangent) {
    const recurrence_parts parts(node, cotangents.is_active);
    small_vector<node_id> operands = parts.starts, zeros;
    operands.append(parts.inputs.data(), parts.inputs.size());
    for (std::size_t k = 0; k < operands.size(); ++k) {
        if (parts.is_active_parameter[k] == 0) continue;
        refuse_pointer_in_reverse(node.with(operands[k]));
        zeros.push_back(node.g->constant(computed_type(node.with(operands[k]).of()), {type::i32}));
    }

    const function* step = backward_step_of(parts);
    const small_vector<node_id> inputs = backward_inputs_of(parts, cotangent);
    const std::size_t axis = parts.details.axis;
    for (std::size_t k = 0, state = 0; k < operands.size(); ++k) {
        if (parts.is_active_parameter[k] == 0) continue;
        const term operand = node.with(operands[k]);
        const term found = flip_along(parts.state_of(step, state++, zeros, inputs), axis);
        if (k >= parts.starts.size()) {
            cotangents.add(operand, found);
            continue;
        }
        const term first = slice_along(found, axis, 0, 1);
        cotangents.add(operand, node.size().rank > 1 ? first.reshape(operand.size()) : first);
    }
}

} // namespace fusel::detail::derivative
