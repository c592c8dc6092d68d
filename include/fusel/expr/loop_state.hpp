#pragma once

// The state of a loop, or the result of a branch: a value, or a tuple, array or struct of such.

#include <fusel/expr/functions.hpp>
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

/// Whether any value of a state belongs to a traced function.
template <class T> constexpr bool has_symbols() {
    if constexpr (single_value<T>) {
        return tree_of<T>::traits.symbolic;
    } else {
        return []<std::size_t... K>(std::index_sequence<K...>) {
            return (has_symbols<member_at<K, T>>() || ...);
        }(member_places<T>{});
    }
}

/// How two states find the types that hold both.
struct joining {
    bool symbolic = false; ///< the result is made of symbols, not of host numbers

    /// A number such as `0.5` takes the precision of the other state's value, and a signed value keeps its sign beside
    /// an unsigned one. Only a traced branch does so. A loop takes C++'s common type, as the same loop on the host
    /// does, which cannot tell a literal from a computed value.
    bool as_where_does = false;
};

template <class T> inline constexpr bool is_array_state = false;
template <class T, std::size_t N> inline constexpr bool is_array_state<std::array<T, N>> = true;

template <class First, class Next, joining How> auto common_state();

/// A state that can hold both a `First` and a `Next`. A struct keeps its own types.
template <class First, class Next, joining How>
using state_for = decltype(common_state<std::remove_cvref_t<First>, std::remove_cvref_t<Next>, How>());

/// The one type that holds all of these states, as the members of an array need.
template <joining How, class First, class... Rest> auto common_to_all() {
    if constexpr (sizeof...(Rest) == 0)
        return First{};
    else
        return state_for<First, decltype(common_to_all<How, Rest...>()), How>{};
}

template <class T, joining How> using joined_operand = typed<value_t<T>, How.as_where_does && tree_of<T>::traits.weak>;

template <class First, class Next, joining How> auto common_state() {
    if constexpr (single_value<First>) {
        static_assert(single_value<Next>, "a body must return a state like the one that it takes");
        using first = joined_operand<First, How>;
        using next = joined_operand<Next, How>;
        using both =
            typename std::conditional_t<How.as_where_does, typing<rows::where_row, typed<bool, false>, first, next>,
                                        typing<choose, typed<bool, false>, first, next>>::result;
        return std::conditional_t<How.symbolic, symbolic_t<both>, both>{};
    } else if constexpr (!tuple_like<First>) {
        static_assert(std::same_as<First, Next> && has_symbols<First>() == How.symbolic,
                      "a struct that is a state keeps its type, and in a traced function has fusel::symbolic members");
        return First{};
    } else {
        static_assert(std::same_as<member_places<First>, member_places<Next>>,
                      "a body must return a state like the one that it takes");
        return []<std::size_t... K>(std::index_sequence<K...>) {
            if constexpr (is_array_state<First>) {
                using member =
                    decltype(common_to_all<How, state_for<member_at<K, First>, member_at<K, Next>, How>...>());
                return std::array<member, sizeof...(K)>{};
            } else if constexpr (requires(First pair) { pair.second; }) {
                return std::pair<state_for<member_at<K, First>, member_at<K, Next>, How>...>{};
            } else {
                return std::tuple<state_for<member_at<K, First>, member_at<K, Next>, How>...>{};
            }
        }(member_places<First>{});
    }
}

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
