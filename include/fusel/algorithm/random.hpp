#pragma once

// Random numbers as expressions. Element `i` depends on the seed and `i` alone. Each function takes the positions `i`
// as a second argument; without one they are `element_index()`, so the size comes from the rest of the statement.

#include <fusel/base/push_macros.inc>

#include <fusel/expr/functions.hpp>
#include <fusel/expr/operators.hpp>
#include <fusel/expr/position.hpp>

#include <concepts>
#include <cstdint>
#include <limits>

namespace fusel {

namespace detail {

/// An expression of integers, of any rank.
template <class E>
concept integer_expression = expression<E> && std::integral<value_t<E>>;

inline constexpr builtin philox_word =
    named("philox_word", costing(40, not_unrolled(rows::integer("xx", "philox_${T}_word(${a}, ${b})"))));
inline constexpr builtin philox_pair =
    named("philox_pair", costing(40, not_unrolled(rows::integer("xx", "philox_${T}_pair(${a}, ${b})"))));
inline constexpr builtin box_muller =
    named("box_muller", rows::math("xx", "box_muller_${T}(${a}, ${b})")); ///< of floats

/// A number, or an expression of integers that gives each element a stream of its own.
template <class S>
concept random_seed = integer_expression<S> || (!expression<S> && std::convertible_to<S, std::uint64_t>);

/// One argument wherever it is used, so that the driver can see which numbers share a block.
template <class S> auto key_of_seed(const S& seed) {
    if constexpr (expression<S>)
        return fusel::cast<std::uint64_t>(seed);
    else
        return as_tree(static_cast<std::uint64_t>(seed));
}

using default_positions = terminal<unshaped_position_leaf>;

/// The number in [0, 1) that the top bits give.
template <std::floating_point T, class Bits> auto fraction_of(const Bits& bits) {
    constexpr int digits = std::numeric_limits<T>::digits, spare = std::numeric_limits<value_t<Bits>>::digits - digits;
    return fusel::cast<T>(bits >> constant<spare>) * (T{1} / static_cast<T>(std::uint64_t{1} << digits));
}

} // namespace detail

/// Integers whose bits are all random: the 32-bit words of Philox4x32-10, or pairs of them with the low word first.
template <std::integral T, detail::integer_expression I = detail::default_positions,
          detail::random_seed Seed = std::uint64_t>
    requires element<T> && (!std::same_as<T, bool>)
[[nodiscard]] auto random_bits(const Seed& seed, const I& i = element_index()) {
    constexpr const detail::builtin& row =
        sizeof(T) == sizeof(std::uint64_t) ? detail::philox_pair : detail::philox_word;
    return fusel::cast<T>(detail::apply<row>(detail::key_of_seed(seed), fusel::cast<std::uint64_t>(i)));
}

/// Uniform in [0, 1), with 24 or 53 random bits.
template <std::floating_point T, detail::integer_expression I = detail::default_positions,
          detail::random_seed Seed = std::uint64_t>
    requires element<T>
[[nodiscard]] auto random_uniform(const Seed& seed, const I& i = element_index()) {
    using bits = std::conditional_t<std::same_as<T, float>, std::uint32_t, std::uint64_t>;
    return detail::fraction_of<T>(fusel::random_bits<bits>(seed, i));
}

/// Normal, with mean 0 and deviation 1, by Box and Muller's transform of the uniform numbers `2 i` and `2 i + 1`.
template <std::floating_point T, detail::integer_expression I = detail::default_positions,
          detail::random_seed Seed = std::uint64_t>
    requires element<T>
[[nodiscard]] auto random_normal(const Seed& seed, const I& i = element_index()) {
    if constexpr (std::same_as<T, float>) {
        const auto both = fusel::random_bits<std::uint64_t>(seed, i);
        return detail::apply<detail::box_muller>(
            detail::fraction_of<T>(fusel::cast<std::uint32_t>(both)),
            detail::fraction_of<T>(fusel::cast<std::uint32_t>(both >> constant<32>)));
    } else {
        const auto first = fusel::cast<std::uint64_t>(i) * constant<2U>;
        const auto key = detail::key_of_seed(seed);
        const auto u = detail::fraction_of<T>(detail::apply<detail::philox_pair>(key, first));
        const auto v = detail::fraction_of<T>(detail::apply<detail::philox_pair>(key, first + constant<1U>));
        return fusel::sqrt(-2 * fusel::log(1 - u)) * fusel::cospi(2 * v);
    }
}

} // namespace fusel

#include <fusel/base/pop_macros.inc>
