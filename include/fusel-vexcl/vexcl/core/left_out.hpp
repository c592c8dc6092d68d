#pragma once

/// Declares a template whose every use is a compile error that says what is left out.
// NOLINTBEGIN(bugprone-macro-parentheses, *-identifier-naming): the argument is a name, and VexCL's
#define FUSEL_DETAIL_VEX_CLASS(name, what)                                                                             \
    template <class... T> struct name {                                                                                \
        static_assert(::vex::detail::never<T...>, "fusel's VexCL layer leaves out " what);                             \
    }
#define FUSEL_DETAIL_VEX_FUNCTION(name, what)                                                                          \
    template <class... T> void name(const T&...) {                                                                     \
        static_assert(::vex::detail::never<T...>, "fusel's VexCL layer leaves out " what);                             \
    }

namespace vex {
namespace detail {

template <class... T> inline constexpr bool never = false;

FUSEL_DETAIL_VEX_CLASS(return_type, "VexCL's own traits; use fusel::value_t");

} // namespace detail

FUSEL_DETAIL_VEX_CLASS(svm_vector, "shared virtual memory; use vector::map");
FUSEL_DETAIL_VEX_CLASS(vector_expression, "VexCL's Proto types; use auto");
FUSEL_DETAIL_VEX_CLASS(multivector_expression, "VexCL's Proto types; use auto");

namespace traits {
FUSEL_DETAIL_VEX_CLASS(is_vector_expr_terminal, "VexCL's own traits");
FUSEL_DETAIL_VEX_CLASS(is_multivector_expr_terminal, "VexCL's own traits");
} // namespace traits

namespace clogs {
FUSEL_DETAIL_VEX_FUNCTION(sort, "the clogs back end; use vex::sort")
FUSEL_DETAIL_VEX_FUNCTION(stable_sort_by_key, "the clogs back end; use vex::sort_by_key")
FUSEL_DETAIL_VEX_FUNCTION(exclusive_scan, "the clogs back end; use vex::exclusive_scan")
} // namespace clogs

namespace compute {
FUSEL_DETAIL_VEX_FUNCTION(sort, "the Boost.Compute back end; use vex::sort")
FUSEL_DETAIL_VEX_FUNCTION(inclusive_scan, "the Boost.Compute back end; use vex::inclusive_scan")
FUSEL_DETAIL_VEX_FUNCTION(exclusive_scan, "the Boost.Compute back end; use vex::exclusive_scan")
} // namespace compute

} // namespace vex
// NOLINTEND(bugprone-macro-parentheses, *-identifier-naming)

#undef FUSEL_DETAIL_VEX_CLASS
#undef FUSEL_DETAIL_VEX_FUNCTION
