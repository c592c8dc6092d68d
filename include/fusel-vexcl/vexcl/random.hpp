#pragma once

#include <fusel/algorithm/random.hpp>
#include <vexcl/vector.hpp>

#include <concepts>
#include <cstdint>

// NOLINTBEGIN(*-identifier-naming): the names are VexCL's
namespace vex {
namespace random {

/// Both give fusel's one stream.
struct philox {};
struct threefry {};

} // namespace random

namespace detail {

/// Lane `k` of element `i` is number `i * lanes + k` of the stream.
template <class T, class I> auto stream_positions(const I& i) {
    auto own = fusel::cast<std::uint64_t>(fusel::detail::as_tree(i));
    if constexpr (fusel::element<T>)
        return own;
    else
        return own * fusel::constant<fusel::detail::scalar_count<T>> + fusel::detail::make_terminal(lane_leaf{});
}

} // namespace detail

/// Numbers in [0, 1), or integers of all values. The position and the seed are integers, or expressions of them.
template <class T, class Generator = random::philox> struct Random {
    template <fusel::operand I, fusel::detail::random_seed Seed>
    auto operator()(const I& position, const Seed& seed) const {
        using lane = fusel::detail::lane_of<T>;
        if constexpr (std::integral<lane>)
            return fusel::cast<T>(fusel::random_bits<lane>(seed, detail::stream_positions<T>(position)));
        else
            return fusel::cast<T>(fusel::random_uniform<lane>(seed, detail::stream_positions<T>(position)));
    }
};

template <class T, class Generator = random::philox> struct RandomNormal {
    template <fusel::operand I, fusel::detail::random_seed Seed>
    auto operator()(const I& position, const Seed& seed) const {
        return fusel::cast<T>(
            fusel::random_normal<fusel::detail::lane_of<T>>(seed, detail::stream_positions<T>(position)));
    }
};

} // namespace vex
// NOLINTEND(*-identifier-naming)
