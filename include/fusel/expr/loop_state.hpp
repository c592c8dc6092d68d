#pragma once

// The state of a loop, or the result of a branch: a value, or a tuple, array or struct of such.

#include <fusel/expr/traced.hpp>

#include <array>
#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

namespace fusel::detail {

template <class T>
concept single_value = computable<T> || expression<T> || symbols<T>;

struct any_member {
    template <class T> operator T() const;
};

template <class T, class... Member> constexpr std::size_t member_count() {
    if constexpr (requires { T{Member{}..., any_member{}}; })
        return member_count<T, Member..., any_member>();
    else
        return sizeof...(Member);
}

/// References to the members of a tuple, an array or a struct.
template <class T> auto members_of(T& x) {
    using plain = std::remove_const_t<T>;
    if constexpr (tuple_like<plain>) {
        return std::apply([](auto&... member) { return std::tie(member...); }, x);
    } else {
        static_assert(std::is_aggregate_v<plain>, "a state is a value, or a tuple, array or struct of values");
        constexpr std::size_t count = member_count<plain>();
        static_assert(count > 0 && count <= 8, "a struct that is a state has up to eight members; nest more");
#define FUSEL_DETAIL_MEMBERS(n, ...)                                                                                   \
    if constexpr (count == (n)) {                                                                                      \
        auto& [__VA_ARGS__] = x;                                                                                       \
        return std::tie(__VA_ARGS__);                                                                                  \
    }
        FUSEL_DETAIL_MEMBERS(1, a)
        FUSEL_DETAIL_MEMBERS(2, a, b)
        FUSEL_DETAIL_MEMBERS(3, a, b, c)
        FUSEL_DETAIL_MEMBERS(4, a, b, c, d)
        FUSEL_DETAIL_MEMBERS(5, a, b, c, d, e)
        FUSEL_DETAIL_MEMBERS(6, a, b, c, d, e, f)
        FUSEL_DETAIL_MEMBERS(7, a, b, c, d, e, f, g)
        FUSEL_DETAIL_MEMBERS(8, a, b, c, d, e, f, g, h)
#undef FUSEL_DETAIL_MEMBERS
    }
}

template <class T> using members = decltype(members_of(std::declval<T&>()));
template <class T> using member_places = std::make_index_sequence<std::tuple_size_v<members<T>>>;
template <std::size_t K, class T> using member_at = std::remove_cvref_t<std::tuple_element_t<K, members<T>>>;

/// Calls `visit` with the values that two states have in each place.
template <class A, class B, class Visit> void for_each_value(A& a, B& b, const Visit& visit) {
    if constexpr (single_value<std::remove_const_t<A>>) {
        visit(a, b);
    } else {
        [&]<std::size_t... K>(std::index_sequence<K...>) {
            (for_each_value(std::get<K>(members_of(a)), std::get<K>(members_of(b)), visit), ...);
        }(member_places<A>{});
    }
}

/// Calls `visit` with each `symbolic` of a state.
template <class State, class Visit> void for_each_state_symbol(State& state, const Visit& visit) {
    for_each_value(state, state, [&](auto& x, const auto&) { for_each_symbol(x, visit); });
}

/// What the values of a state have among them.
struct state_facts {
    bool symbolic = false, single = false, twice = false; ///< the last two are precisions, of all but host numbers

    friend constexpr state_facts operator|(state_facts a, state_facts b) {
        return {a.symbolic || b.symbolic, a.single || b.single, a.twice || b.twice};
    }
};

template <class T> constexpr state_facts facts_of() {
    if constexpr (single_value<T>) {
        constexpr properties traits = tree_of<T>::traits;
        return {traits.symbolic, !traits.weak && std::same_as<real_t<T>, float>,
                !traits.weak && std::same_as<real_t<T>, double>};
    } else {
        return []<std::size_t... K>(std::index_sequence<K...>) {
            return (state_facts{} | ... | facts_of<member_at<K, T>>());
        }(member_places<T>{});
    }
}

template <class T> inline constexpr bool is_array_state = false;
template <class T, std::size_t N> inline constexpr bool is_array_state<std::array<T, N>> = true;

/// A state that can hold both a `First` and a `Next`, of symbols or of host numbers. A struct has its own types.
template <class First, class Next, state_facts Facts> auto common_state() {
    if constexpr (single_value<First>) {
        static_assert(single_value<Next>, "a body must return a state like the one that it takes");
        using first = traced_type<tree_of<First>, std::conditional_t<Facts.single && !Facts.twice, float, void>>;
        using both = typename typing<choose, typed<bool, false>, typed<first, false>, typed_of<tree_of<Next>>>::result;
        return std::conditional_t<Facts.symbolic, symbolic_t<both>, both>{};
    } else if constexpr (!tuple_like<First>) {
        static_assert(std::same_as<First, Next> && facts_of<First>().symbolic == Facts.symbolic,
                      "a struct that is a state keeps its type, and in a traced function has fusel::symbolic members");
        return First{};
    } else {
        static_assert(std::same_as<member_places<First>, member_places<Next>>,
                      "a body must return a state like the one that it takes");
        return []<std::size_t... K>(std::index_sequence<K...>) {
            using all = std::tuple<decltype(common_state<member_at<K, First>, member_at<K, Next>, Facts>())...>;
            if constexpr (is_array_state<First>)
                return std::array<std::tuple_element_t<0, all>, sizeof...(K)>{};
            else if constexpr (requires(First pair) { pair.second; })
                return std::pair<std::tuple_element_t<K, all>...>{};
            else
                return all{};
        }(member_places<First>{});
    }
}

template <class First, class Next, state_facts Facts>
using state_for = decltype(common_state<std::remove_cvref_t<First>, std::remove_cvref_t<Next>, Facts>());

template <class State, class Given> State converted_state(const Given& given) {
    State state{};
    for_each_value(state, given, []<class T>(T& to, const auto& from) {
        if constexpr (computable<T>)
            to = convert_element<T>(from);
        else
            to = to_symbols<value_t<T>>(from);
    });
    return state;
}

} // namespace fusel::detail
