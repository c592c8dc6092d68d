#pragma once

// Compile errors whose first line gives the cause and the fix.
//
// Clang prints the reason of a deleted function. g++ prints only its signature, so the reason is made part of that.

#include <fusel/base/config.hpp>

#include <cstddef>

namespace fusel::detail {

template <std::size_t N> struct because {
    char text[N]{}; // NOLINT(*-avoid-c-arrays): g++ prints only such an array as text

    constexpr because(const char (&reason)[N]) { // NOLINT(*-avoid-c-arrays)
        for (std::size_t k = 0; k < N; ++k) text[k] = reason[k];
    }
};

template <because> struct refused {};

} // namespace fusel::detail

/// Ends the declaration of a function that returns `auto`, and is a mistake to call.
#define FUSEL_DETAIL_REFUSED(reason)                                                                                   \
    ->::fusel::detail::refused<reason> FUSEL_DETAIL_DELETED(reason) // NOLINT(*-macro-parentheses)
