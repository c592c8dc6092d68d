#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/expr/apply.hpp>

namespace fusel {
namespace detail {

inline constexpr builtin stopped_gradient =
    named("stop_gradient", {"x", operand_rule::common, result_rule::same, "${a}", "${a}", "${a}"});

} // namespace detail

/// `e`, which a derivative takes as a constant.
template <expression E> [[nodiscard]] auto stop_gradient(const E& e) {
    return detail::apply<detail::stopped_gradient>(e);
}

} // namespace fusel

#include <fusel/base/pop_macros.inc>
