#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/expr/fixed_array.hpp>
#include <fusel/expr/views/member.hpp>

#include <algorithm>
#include <array>
#include <boost/preprocessor/cat.hpp>
#include <boost/preprocessor/seq/for_each.hpp>
#include <boost/preprocessor/variadic/to_seq.hpp>
#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

namespace fusel::detail {

/// The element type that has the layout of a member: an array is a fixed vector, and an enumeration its integer.
template <class T> struct member_element {
    using result = T;
};

template <class T>
    requires std::is_enum_v<T>
struct member_element<T> {
    using result = std::underlying_type_t<T>;
};

template <element T, std::size_t N> struct member_element<braced_list<T, N>> {
    using result = fixed_vector<T, N>;
};

template <element T, std::size_t R, std::size_t C> struct member_element<braced_list<braced_list<T, C>, R>> {
    using result = fixed_matrix<T, R, C>;
};

template <element T, std::size_t N> struct member_element<std::array<T, N>> : member_element<braced_list<T, N>> {};

template <class T> auto checked_member() {
    using held = typename member_element<T>::result;
    static_assert(computable<held>, "a member must be a number, an array of numbers, or a struct with a FUSEL_STRUCT "
                                    "of its own; a pointer means nothing on a device");
    return std::type_identity<std::conditional_t<computable<held>, held, char>>{};
}

template <class T> using member_type = typename decltype(checked_member<T>())::type;

template <auto Pointer> struct member_pointer;

template <class Owner, class T, T Owner::* Pointer> struct member_pointer<Pointer> {
    using type = member_type<T>;
};

/// One member of a struct. `Holder` is a struct with only that member, as a symbol.
template <auto Pointer, std::size_t Offset, class Holder> struct described_member : member_pointer<Pointer> {
    static constexpr std::size_t offset = Offset;
    using holder = Holder;
};

/// The symbols of a struct whose `FUSEL_STRUCT` names the members in another order than the struct declares them. A
/// macro cannot sort its names, so each member is in a base class of its own, and those are sorted.
template <class Struct, class... Holder> struct reordered_symbols : Holder... {
    using fusel_described = Struct;

    reordered_symbols() = default;
    reordered_symbols(typename Holder::fusel_type... members) : Holder{members}... {}

    auto fusel_members() { return std::tie(this->Holder::fusel_member()...); }
};

/// With this, and the two traits below, a structured binding takes the members in the host's order.
template <std::size_t K, class Struct, class... Holder> auto& get(reordered_symbols<Struct, Holder...>& x) {
    return std::get<K>(x.fusel_members());
}
template <std::size_t K, class Struct, class... Holder> const auto& get(const reordered_symbols<Struct, Holder...>& x) {
    return get<K>(const_cast<reordered_symbols<Struct, Holder...>&>(x));
}
template <std::size_t K, class Struct, class... Holder> auto&& get(reordered_symbols<Struct, Holder...>&& x) {
    return std::move(get<K>(x));
}

/// The `aggregate_traits` of a struct.
template <class Struct, class Symbols, class... Member> struct struct_description {
    static_assert(std::is_trivially_copyable_v<Struct>,
                  "an element is copied as bytes, so its struct must be trivially copyable");

    using symbols = Symbols;
    template <auto Pointer> using type_of_member = typename member_pointer<Pointer>::type;

    static constexpr auto scalars = [] {
        std::array<scalar_place, (scalar_count<typename Member::type> + ...)> places{};
        std::size_t k = 0;
        const auto add = [&](const auto& own, std::size_t offset) {
            for (const scalar_place& place : own) places[k++] = {place.of, offset + place.offset};
        };
        (add(scalars_of<typename Member::type>, Member::offset), ...);
        return places;
    }();

    static_assert(
        std::all_of(scalars.begin(), scalars.end(),
                    [](scalar_place p) { return (p.offset | sizeof(Struct)) % size_of(p.of) == 0; }),
        "each number must lie at a multiple of its size: do not pack the struct, and give a complex member alignas");

    template <auto Pointer> static constexpr std::size_t first_scalar() {
        std::size_t first = 0;
        static_cast<void>(((std::derived_from<Member, member_pointer<Pointer>> ||
                            (first += scalar_count<typename Member::type>, false)) ||
                           ...));
        return first;
    }
};

/// Where in a list of members the one stands that the struct declares as its number `place`.
template <class... Member> constexpr std::size_t listed_at(std::size_t place) {
    constexpr std::array<std::size_t, sizeof...(Member)> offsets{Member::offset...};
    std::size_t k = 0;
    while (((Member::offset < offsets[k] ? 1U : 0U) + ...) != place) ++k;
    return k;
}

template <std::size_t Place, class... Member>
using member_in_place = std::tuple_element_t<listed_at<Member...>(Place), std::tuple<Member...>>;

/// The description of a struct with its members in the host's order, whatever order `Member` has.
template <class Struct, class Symbols, class... Member> auto describe_struct() {
    constexpr std::array<std::size_t, sizeof...(Member)> offsets{Member::offset...};
    if constexpr (std::is_sorted(offsets.begin(), offsets.end())) {
        return struct_description<Struct, Symbols, Member...>{};
    } else {
        return []<std::size_t... K>(std::index_sequence<K...>) {
            return struct_description<Struct,
                                      reordered_symbols<Struct, typename member_in_place<K, Member...>::holder...>,
                                      member_in_place<K, Member...>...>{};
        }(std::index_sequence_for<Member...>{});
    }
}

} // namespace fusel::detail

template <class Struct, class... Holder>
struct std::tuple_size<fusel::detail::reordered_symbols<Struct, Holder...>>
    : std::integral_constant<std::size_t, sizeof...(Holder)> {};

template <std::size_t K, class Struct, class... Holder>
struct std::tuple_element<K, fusel::detail::reordered_symbols<Struct, Holder...>>
    : std::tuple_element<K, std::tuple<typename Holder::fusel_type...>> {};

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names
#define FUSEL_DETAIL_SYMBOLS(r, data, name)                                                                            \
    ::fusel::symbolic_t<::fusel::detail::member_type<decltype(fusel_described::name)>> name;
#define FUSEL_DETAIL_HOLDER(r, data, name)                                                                             \
    struct BOOST_PP_CAT(fusel_holder_, name) {                                                                         \
        using fusel_type = decltype(fusel_symbols::name);                                                              \
        fusel_type name;                                                                                               \
        fusel_type& fusel_member() { return name; }                                                                    \
    };
#define FUSEL_DETAIL_DESCRIBE(r, data, name)                                                                           \
    , ::fusel::detail::described_member<&fusel_struct::name, offsetof(fusel_struct, name),                             \
                                        BOOST_PP_CAT(fusel_holder_, name)>
#define FUSEL_DETAIL_EACH_MEMBER(macro, ...) BOOST_PP_SEQ_FOR_EACH(macro, , BOOST_PP_VARIADIC_TO_SEQ(__VA_ARGS__))

/// Makes a struct an element: `FUSEL_STRUCT(particle, position, velocity, mass);`, after the struct and in its
/// namespace. It names all members, in any order, of which there may be 64.
#define FUSEL_STRUCT(name, ...)                                                                                        \
    [[maybe_unused]] inline auto fusel_describe(::std::type_identity<name>) {                                          \
        using fusel_struct = name;                                                                                     \
        static_cast<void>([](const fusel_struct& fusel_must_name_all_members) {                                        \
            [[maybe_unused]] const auto& [__VA_ARGS__] = fusel_must_name_all_members;                                  \
        });                                                                                                            \
        struct fusel_symbols {                                                                                         \
            using fusel_described = fusel_struct;                                                                      \
            FUSEL_DETAIL_EACH_MEMBER(FUSEL_DETAIL_SYMBOLS, __VA_ARGS__)                                                \
            auto fusel_members() { return ::std::tie(__VA_ARGS__); }                                                   \
        };                                                                                                             \
        FUSEL_DETAIL_EACH_MEMBER(FUSEL_DETAIL_HOLDER, __VA_ARGS__)                                                     \
        return ::fusel::detail::describe_struct<fusel_struct, fusel_symbols FUSEL_DETAIL_EACH_MEMBER(                  \
                                                                  FUSEL_DETAIL_DESCRIBE, __VA_ARGS__)>();              \
    }                                                                                                                  \
    static_assert(::fusel::aggregate_element<name>, "FUSEL_STRUCT must stand in the namespace of its struct")
// NOLINTEND(bugprone-macro-parentheses)

#include <fusel/base/pop_macros.inc>
