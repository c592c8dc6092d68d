#pragma once

// The rules of a call of a user's function.
//
// A traced function has a *tangent function*, which computes its results together with their tangents. It is made by
// the forward pass over the function's own graph. Each floating parameter and result is followed at once by its
// tangent, so the state of a loop and what a region captures stay in the order that `codegen/control_flow.hpp` expects.
//
// Reverse mode calls the tangent function once for each active argument. That needs no tape of a loop's turns.

#include <fusel/derivative/passes.hpp>
#include <fusel/expr/symbolic.hpp>
#include <fusel/ir/function.hpp>

#include <algorithm>
#include <cstddef>
#include <memory>

namespace fusel::detail::derivative {

/// For each parameter of a function, whether its argument is active.
using active_parameters = small_vector<char>;

/// Adds the nodes of a traced function to a graph. Returns those of its results.
inline small_vector<node_id> add_trace(statement& g, const graph& trace, const small_vector<node_id>& inputs) {
    small_vector<node_id> ids(trace.values.size(), no_node);
    const auto id_of = [&](value_id value) { return value == no_value ? no_node : ids[value]; };
    for (std::size_t k = 0; k < ids.size(); ++k) {
        const node& n = trace.values[k];
        switch (n.kind) {
        case op::input: ids[k] = inputs[n.slot]; break;
        case op::constant:
            ids[k] = g.add_with({.kind = array_op::constant, .of = n.of}, constant_attributes{n.slot});
            break;
        case op::convert: ids[k] = g.convert(id_of(n.in[0]), n.of); break;
        case op::builtin:
            ids[k] = g.apply(&n.defined_by<builtin>(), n.of, id_of(n.in[0]), id_of(n.in[1]), id_of(n.in[2]));
            break;
        case op::argument: ids[k] = g.argument(id_of(n.in[0]), id_of(n.in[1])); break;
        case op::call:
            ids[k] = g.call(&trace.values[n.in[0]].defined_by<function>(), n.slot, n.of, id_of(n.in[1]));
            break;
        default: break; // an `op::function` is part of its call
        }
    }
    small_vector<node_id> results;
    for (const node& output : trace.outputs) results.push_back(ids[output.in[0]]);
    return results;
}

/// The activity of a function's graph, whose `inputs` are the nodes of its parameters.
inline activity activity_in_function(statement& g, const small_vector<node_id>& inputs,
                                     const active_parameters& is_active_parameter) {
    return {g, [&](node_id id) {
                const auto k = static_cast<std::size_t>(std::find(inputs.begin(), inputs.end(), id) - inputs.begin());
                return k < inputs.size() && is_active_parameter[k] != 0;
            }};
}

inline const function* tangent_of_trace(const function& f, const active_parameters& is_active_parameter) {
    const auto body = std::make_unique<statement>();
    statement& g = *body;
    std::size_t input_count = 0;
    const auto add_input = [&](type of) {
        return g.add_with({.kind = array_op::input, .of = of}, input_attributes{input_count++});
    };

    small_vector<node_id> inputs, input_tangents;
    for (const function_parameter& parameter : f.parameters) {
        inputs.push_back(add_input(parameter.of));
        input_tangents.push_back(is_differentiable(parameter.of) ? add_input(computed_type(parameter.of)) : no_node);
    }
    const small_vector<node_id> results = add_trace(g, f.trace, inputs);

    const activity is_active = activity_in_function(g, inputs, is_active_parameter);
    forward_pass tangents(g, is_active);
    for (std::size_t k = 0; k < inputs.size(); ++k)
        if (is_active[inputs[k]]) tangents.set(inputs[k], {&g, input_tangents[k]});
    tangents.run(results);

    for (const node_id result : results) {
        g.outputs.push_back({result});
        if (is_differentiable(g.nodes[result].of)) g.outputs.push_back({tangents.or_zero({&g, result}).id});
    }
    return function_of(g);
}

/// The results of a traced function, a loop or a branch.
inline const small_vector<node>& results_of(const function& f) {
    return f.control != nullptr ? f.dependencies.back()->trace.outputs : f.trace.outputs;
}

/// The last parameters of a loop or a branch are what its regions capture, in turn. A region's own inputs come first.
inline const function* tangent_of_control(const function& flow, const active_parameters& is_active_parameter) {
    function made = flow;
    made.parameters.clear();
    for (const function_parameter& parameter : flow.parameters) {
        made.parameters.push_back(parameter);
        if (is_differentiable(parameter.of)) made.parameters.push_back({computed_type(parameter.of)});
    }

    std::size_t end = flow.parameters.size();
    for (std::size_t k = flow.dependencies.size(); k-- > 0;) {
        const function& region = *flow.dependencies[k];
        active_parameters is_active(flow.region_inputs, 1); // any of the state may become active in some turn
        const std::size_t captured = region.parameters.size() - flow.region_inputs;
        is_active.append(is_active_parameter.data() + end - captured, captured);
        end -= captured;
        made.dependencies[k] = tangent_of_trace(region, is_active);
    }
    for (std::size_t k = 0; k < flow.region_inputs; ++k)
        if (is_differentiable(flow.dependencies[0]->parameters[k].of)) ++made.region_inputs;
    return intern(std::move(made));
}

/// One call, with all that its two rules need.
class differentiated_call {
public:
    small_vector<node_id> arguments;

    differentiated_call(term call, const activity& is_active)
        : arguments(call.g->arguments_of(call.node().in[0])), call_(call) {
        const auto details = call.attributes<call_attributes>();
        const function* callee = details.callee;
        if (callee->as_formula != nullptr) callee = callee->as_formula(call.of());
        if (!callee->is_traced() && callee->control == nullptr)
            fail_without_derivative(concat({"the OpenCL C function ", callee->name}),
                                    "give it one with with_derivatives");

        active_parameters is_active_parameter;
        for (const node_id argument : arguments) is_active_parameter.push_back(is_active[argument] ? 1 : 0);
        tangent_function_ = callee->control != nullptr ? tangent_of_control(*callee, is_active_parameter)
                                                       : tangent_of_trace(*callee, is_active_parameter);
        for (std::size_t k = 0; k < details.result; ++k)
            result_ += is_differentiable(results_of(*callee)[k].of) ? 2U : 1U;
    }

    /// The tangent of the result. `tangent_of(k)` is that of a floating argument.
    template <class TangentOf> [[nodiscard]] term tangent(TangentOf tangent_of) const {
        statement& g = *call_.g;
        node_id last = no_node;
        for (std::size_t k = 0; k < arguments.size(); ++k) {
            last = g.argument(arguments[k], last);
            if (is_differentiable(g.nodes[arguments[k]].of)) last = g.argument(tangent_of(k).id, last);
        }
        return call_.with(g.call(tangent_function_, result_, computed_type(call_.of()), last));
    }

    /// The tangent of the result when only one argument changes, by `direction`.
    [[nodiscard]] term derivative_by(std::size_t changed, const host_number& direction) const {
        return tangent([&](std::size_t k) {
            const type of = computed_type(call_.with(arguments[k]).of());
            return call_.with(call_.g->constant(of, k == changed ? direction : host_number{type::i32}));
        });
    }

private:
    term call_;
    const function* tangent_function_ = nullptr;
    std::size_t result_ = 1; ///< the number of the tangent among the tangent function's results
};

inline term call_tangent(forward_pass& tangents, term node) {
    const differentiated_call use(node, tangents.is_active);
    return use.tangent([&](std::size_t k) { return tangents.or_zero(node.with(use.arguments[k])); });
}

inline void refuse_pointer_in_reverse(term argument) {
    if (argument.node().kind == array_op::pointer || argument.node().kind == array_op::address)
        fail_without_derivative("in reverse mode, a function's pointer(e)", "pass the array by a view, or use jvp");
}

inline void call_adjoint(reverse_pass& cotangents, term node, term cotangent) {
    const differentiated_call use(node, cotangents.is_active);
    for (std::size_t k = 0; k < use.arguments.size(); ++k) {
        const term argument = node.with(use.arguments[k]);
        if (!cotangents.is_active[argument.id]) continue;
        refuse_pointer_in_reverse(argument);

        // A function need not be holomorphic, so a complex argument is moved along either axis in turn.
        const type of = computed_type(argument.of());
        const auto slope_along = [&](const host_number& direction) {
            const term change = use.derivative_by(k, direction);
            return converted(call<chain_product>(conjugate(change), cotangent), real_part(of));
        };
        term slope = slope_along({type::f64, 0, 1});
        if (is_complex(of))
            slope =
                node.with(node.g->apply(interned<make_complex>(), of, slope.id, slope_along({type::c64, 0, 0, 1}).id));
        cotangents.add(argument, slope);
    }
}

/// The tangent of a pointer to a formula points to that formula's tangent.
inline term address_tangent(forward_pass& tangents, term node) {
    return node.with_input(0, tangents.shaped(node.input(0)));
}

} // namespace fusel::detail::derivative
