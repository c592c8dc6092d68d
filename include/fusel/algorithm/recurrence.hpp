#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/expr/axis.hpp>
#include <fusel/expr/control_flow.hpp>
#include <fusel/expr/loop_state.hpp>
#include <fusel/expr/traced.hpp>

#include <array>
#include <cstddef>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>

namespace fusel {
namespace detail {

/// Adds the node of one state of a recurrence. The other states get nodes with the same inputs, and the planner runs
/// them together. `inputs` is the last link of a list of `argument` nodes. Throws `size_mismatch`.
node_id add_recurrence(statement& s, const recurrence_attributes& details, std::span<const node_id> starts,
                       node_id inputs);

/// A number or an array of them that can start the lines of arrays of this rank.
template <class Start, std::size_t Rank>
concept starts_lines = operand<Start> && element<value_t<Start>> && (tree_of<Start>::traits.components == 0) &&
                       (rank_of<Start> == 0 || rank_of<Start> + 1 == Rank);

template <class Start, std::size_t Rank> inline constexpr bool is_start = starts_lines<Start, Rank>;
template <class... Start, std::size_t Rank>
inline constexpr bool is_start<std::tuple<Start...>, Rank> = sizeof...(Start) > 0 && (starts_lines<Start, Rank> && ...);

template <class... Input> inline constexpr properties joint_traits = (properties{} | ... | tree_of<Input>::traits);

template <class... Input>
concept recurrence_inputs =
    compatible<Input...> && (joint_traits<Input...>.rank > 0) && (joint_traits<Input...>.components == 0);

/// Adapts the user's step, so that it always takes and returns a tuple of states, even if there is only one state.
template <class Step, bool TakesTuple> struct step_of_tuples {
    const Step* step;

    template <class States, class... Input> auto operator()(States& states, Input&... inputs) const {
        if constexpr (TakesTuple)
            return (*step)(states, inputs...);
        else
            return std::tuple((*step)(std::get<0>(states), inputs...));
    }
};

/// Presents the step as a loop's body, so that `loop_state` can find the types of the states. It is never called.
template <class Step, class... Parameter> struct step_as_body {
    template <class States>
    auto operator()(States& states) const -> std::invoke_result_t<const Step&, States&, symbolic_t<Parameter>&...>;
};

/// The step as the function that is traced: it takes each state and each input, and keeps the types of the states.
template <class Step, class... State> struct flat_step {
    Step step;

    template <class... Input> auto operator()(symbolic<State>&... each, Input&... inputs) const {
        std::tuple<symbolic<State>...> states{each...};
        return converted_state<std::tuple<symbolic<State>...>>(step(states, inputs...));
    }
};

template <class T, class States, class Parameters, class Starts, class Inputs> struct recurrence_leaf;

template <class T, class... State, class... Parameter, class... Start, class... Input>
struct recurrence_leaf<T, std::tuple<State...>, std::tuple<Parameter...>, std::tuple<Start...>, std::tuple<Input...>> {
    using value_type = T;
    static constexpr properties traits{.rank = joint_traits<Input...>.rank};

    bound_function step;
    std::size_t along, state;
    std::tuple<Start...> starts;
    std::tuple<Input...> inputs;

    node_id lower(statement& s) const {
        const auto first_states =
            std::apply([&](const Start&... e) { return std::array{detail::lower(e, s, type_of<State>)...}; }, starts);
        node_id list = no_node;
        std::apply([&](const Input&... e) { ((list = add_argument<Parameter>(e, s, list)), ...); }, inputs);
        return add_recurrence(s, {step.definition, along, state}, first_states, step.add_numbers(s, list));
    }
};

/// A tuple with an expression for each state. `Symbols` has the symbolic types that the states settle on.
template <class Symbols, class... Parameter, class Step, class Starts, class Inputs, std::size_t... K>
auto recurrence_states(const Step& step, std::size_t along, const Starts& starts, const Inputs& inputs,
                       std::index_sequence<K...> /*states*/) {
    using states = std::tuple<value_t<std::tuple_element_t<K, Symbols>>...>;
    using traced_step = flat_step<Step, std::tuple_element_t<K, states>...>;
    const bound_function bound = trace_use<traced_step, std::tuple_element_t<K, states>..., Parameter...>({step}, {});
    return std::tuple(make_terminal(
        recurrence_leaf<std::tuple_element_t<K, states>, states, std::tuple<Parameter...>, Starts, Inputs>{
            bound, along, K, starts, inputs})...);
}

/// The precision that the host scalars among these trees take.
template <class... Tree> struct joint_precision {
    using result = precision_of<typed_of<Tree>...>;
};

/// A state has the type of its start, widened until it holds what the step returns, as the state of a loop is.
template <class Step, class... Start, class... Input>
auto make_recurrence(const Step& step, axis k, const std::tuple<Start...>& starts, const std::tuple<Input...>& inputs) {
    using precision = typename joint_precision<Input..., Start...>::result;
    using symbols = loop_state<std::tuple<computed<traced_type<Start, precision>>...>, true,
                               step_as_body<Step, traced_type<Input, precision>...>>;
    auto states = recurrence_states<symbols, traced_type<Input, precision>...>(
        step, resolve_axis(k.value, joint_traits<Input...>.rank), starts, inputs, std::index_sequence_for<Start...>{});
    shape_of(std::get<0>(states)); // checks it once now
    return states;
}

} // namespace detail

/// Along each line of axis `k`, computes `state = step(state, inputs[i]...)`. Element `i` of the result, which is an
/// expression with the shape of the inputs, is that new state. `step` is generic C++, which is traced now.
///
/// `start` is a single value, or an array without axis `k`. With a `std::tuple` of those, the step takes and returns a
/// tuple, and the result is a tuple of expressions. Throws `out_of_range` for a bad axis, or `size_mismatch`.
template <class Start, class Step, class... Input>
    requires detail::recurrence_inputs<Input...> && detail::is_start<Start, detail::joint_traits<Input...>.rank>
[[nodiscard]] auto recurrence(const Start& start, const Step& step, axis k, const Input&... inputs) {
    using namespace detail;
    const auto trees = [](const auto&... e) { return std::tuple(as_tree(e)...); };
    if constexpr (tuple_like<Start>)
        return make_recurrence(step_of_tuples<Step, true>{&step}, k, std::apply(trees, start), trees(inputs...));
    else
        return std::get<0>(make_recurrence(step_of_tuples<Step, false>{&step}, k, trees(start), trees(inputs...)));
}

template <class Start, class Step, class... Input>
    requires detail::recurrence_inputs<Input...> && (!detail::is_start<Start, detail::joint_traits<Input...>.rank>)
auto recurrence(const Start&, const Step&, axis, const Input&...) FUSEL_DETAIL_REFUSED(
    "a start is a number or an array with one axis less than the inputs, or a std::tuple of those");

} // namespace fusel

#ifndef FUSEL_COMPILED
#include <fusel/algorithm/recurrence.ipp>
#endif

#include <fusel/base/pop_macros.inc>
