#pragma once

#include <fusel/algorithm/random.hpp>
#include <fusel/interop/compat/vexcl/operations.hpp>

#include <concepts>
#include <cstdint>

// NOLINTBEGIN(*-identifier-naming): the names are VexCL's
namespace vex {
namespace random {

/// Both give fusel's one stream.
struct philox {};
struct threefry {};

} // namespace random

/// Numbers in [0, 1), or integers of all values, for an expression of positions and a seed.
template <fusel::element T, class Generator = random::philox> struct Random {
    template <fusel::detail::integer_expression I> auto operator()(const I& positions, std::integral auto seed) const {
        if constexpr (std::integral<T>)
            return fusel::random_bits<T>(static_cast<std::uint64_t>(seed), positions);
        else
            return fusel::random_uniform<T>(static_cast<std::uint64_t>(seed), positions);
    }
};

template <std::floating_point T, class Generator = random::philox> struct RandomNormal {
    template <fusel::detail::integer_expression I> auto operator()(const I& positions, std::integral auto seed) const {
        return fusel::random_normal<T>(static_cast<std::uint64_t>(seed), positions);
    }
};

} // namespace vex
// NOLINTEND(*-identifier-naming)
