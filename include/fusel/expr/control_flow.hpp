#pragma once

// Loops and branches. On symbols they are nodes of the traced function; on host numbers they just run.

#include <fusel/base/push_macros.inc>

#include <fusel/expr/loop_state.hpp>

#include <concepts>
#include <cstdint>
#include <type_traits>

namespace fusel {

namespace detail {

enum class control_kind : std::uint8_t { for_loop, while_loop, branch };

/// A loop or a branch that is being added to the current trace.
class control_flow {
public:
    /// Adds the values of a state to the arguments.
    template <class State> void pass(State state) {
        for_each_state_symbol(state, [&](const auto& x) { arguments_.push_back(lower(as_tree(x), around_.body)); });
    }

    /// Traces a region that takes the `Input`s, and whose results become a `Result`.
    template <class Result, class... Input, class Body> void add_region(const Body& body) {
        trace region(true);
        std::tuple<Input...> inputs;
        for_each_state_symbol(inputs, [&]<class T>(symbolic<T>& x) {
            x = symbolic<T>(symbol_leaf<T>{region.add_input(type_of<T>), region.serial});
        });
        auto results = converted_state<Result>(std::apply(body, inputs));
        for_each_state_symbol(results,
                              [&](const auto& x) { region.add_results(std::array{lower(as_tree(x), region.body)}); });
        regions_.push_back(region.finish());
        arguments_.append(region.captured.data(), region.captured.size());
    }

    template <class Result> Result finish(control_kind kind) {
        node_id last = no_node;
        const function* flow = define(kind, last);
        Result results{};
        std::size_t k = 0;
        for_each_state_symbol(results, [&]<class T>(symbolic<T>& x) {
            x = symbolic<T>(symbol_leaf<T>{around_.body.call(flow, k++, type_of<T>, last), around_.serial});
        });
        return results;
    }

private:
    trace& around_ = trace::current();
    small_vector<node_id> arguments_;
    small_vector<const function*> regions_;

    const function* define(control_kind kind, node_id& last_argument);
};

template <class T>
concept integer_value = single_value<T> && scalar_operand<T> && std::integral<value_t<T>>;

template <class T>
concept condition_value = single_value<T> && scalar_operand<T> && element<value_t<T>> && !complex_element<value_t<T>>;

/// The state of a loop, which is symbolic if anything `Given` is or the body makes it so. It widens to take what the
/// body returns. `Index` is the type of the body's first argument, if it has two.
template <class State, state_facts Given, class Body, class... Index> auto loop_state() {
    constexpr state_facts facts = Given | facts_of<State>();
    if constexpr (facts.symbolic) {
        using first = state_for<State, State, facts>;
        return state_for<first, std::invoke_result_t<const Body&, symbolic<Index>&..., first&>, facts>{};
    } else {
        using next = std::remove_cvref_t<std::invoke_result_t<const Body&, Index&..., State&>>;
        if constexpr (facts_of<next>().symbolic)
            return loop_state<State, state_facts{.symbolic = true}, Body, Index...>();
        else
            return state_for<State, next, facts>{};
    }
}

template <class State, class Condition> constexpr bool tests_symbols() {
    if constexpr (facts_of<State>().symbolic)
        return true;
    else
        return facts_of<std::remove_cvref_t<std::invoke_result_t<const Condition&, State&>>>().symbolic;
}

} // namespace detail

/// Runs `state = body(i, state)` for each `i` from `first` to before `last`, and returns the state: a value, or a
/// tuple, array or struct of values. In a traced function it is a real loop, whose bounds may differ from element to
/// element.
template <detail::integer_value First, detail::integer_value Last, std::copy_constructible State, class Body>
[[nodiscard]] auto for_loop(const First& first, const Last& last, const State& state, const Body& body) {
    using namespace detail;
    using index =
        std::conditional_t<holds(type::i32, type_of<value_t<First>>) && holds(type::i32, type_of<value_t<Last>>), int,
                           std::int64_t>;
    using held = decltype(loop_state<State, facts_of<First>() | facts_of<Last>(), Body, index>());
    auto now = converted_state<held>(state);
    if constexpr (facts_of<held>().symbolic) {
        control_flow loop;
        loop.pass(std::tuple(symbolic<index>(first), symbolic<index>(last), now));
        loop.add_region<held, symbolic<index>, held>([&](symbolic<index>& i, held& so_far) {
            if constexpr (std::integral<First> && std::same_as<Last, symbolic<index>>)
                if (static_cast<index>(first) >= 0)
                    std::tie(trace::current().counter, trace::current().end) =
                        std::pair<symbol, symbol>(leaf_of(i), leaf_of(last));
            return body(i, so_far);
        });
        return loop.finish<held>(control_kind::for_loop);
    } else {
        for (auto i = static_cast<index>(first); i < static_cast<index>(last); ++i)
            now = converted_state<held>(body(i, now));
        return now;
    }
}

/// Runs `state = body(state)` while `condition(state)` holds, and returns the state.
template <std::copy_constructible State, class Condition, class Body>
[[nodiscard]] auto while_loop(const State& state, const Condition& condition, const Body& body) {
    using namespace detail;
    using held = decltype(loop_state<State, state_facts{.symbolic = tests_symbols<State, Condition>()}, Body>());
    auto now = converted_state<held>(state);
    if constexpr (facts_of<held>().symbolic) {
        control_flow loop;
        loop.pass(now);
        loop.add_region<symbolic<bool>, held>(condition);
        loop.add_region<held, held>(body);
        return loop.finish<held>(control_kind::while_loop);
    } else {
        while (condition(now)) now = converted_state<held>(body(now));
        return now;
    }
}

/// `then()` where the condition holds, and else `otherwise()`. Unlike `where`, it runs only one of them.
template <detail::condition_value Condition, std::invocable Then, std::invocable Otherwise>
[[nodiscard]] auto branch(const Condition& condition, const Then& then, const Otherwise& otherwise) {
    using namespace detail;
    using first = std::remove_cvref_t<decltype(then())>;
    using second = std::remove_cvref_t<decltype(otherwise())>;
    using held =
        state_for<first, second, state_facts{facts_of<Condition>().symbolic} | facts_of<first>() | facts_of<second>()>;
    if constexpr (element<Condition>) {
        return condition ? converted_state<held>(then()) : converted_state<held>(otherwise());
    } else {
        control_flow choice;
        choice.pass(symbolic<bool>(condition));
        choice.add_region<held>(then);
        choice.add_region<held>(otherwise);
        return choice.finish<held>(control_kind::branch);
    }
}

/// `where` on host numbers, so that a traced function's code runs on them too.
template <std::integral Condition, computable A, computable B> [[nodiscard]] auto where(Condition condition, A a, B b) {
    return fusel::branch(condition, [&] { return a; }, [&] { return b; });
}

} // namespace fusel

#ifndef FUSEL_COMPILED
#include <fusel/expr/control_flow.ipp>
#endif

#include <fusel/base/pop_macros.inc>
