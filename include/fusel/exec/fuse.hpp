#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/base/action_ref.hpp>
#include <fusel/runtime/context.hpp>

#include <concepts>
#include <functional>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

namespace fusel {
namespace detail {

/// Calls `body` while this thread has a window open on the context.
void run_in_window(context_state& ctx, action_ref body);

} // namespace detail

/// Calls `body` once, now, and returns its result. The statements that this thread makes on `ctx` meanwhile are checked
/// at once, but collected and planned together, so that they share kernels and launches. They run when enough are
/// collected, when anything needs their results, and at the end. It changes no result, apart from rounding.
///
/// It does not wait. If the body throws, the statements before that point have run. Blocks may nest.
template <std::invocable Body> std::invoke_result_t<Body> fuse(const context& ctx, Body&& body) {
    using result = std::invoke_result_t<Body>;
    const context kept = ctx; // NOLINT(*-unnecessary-copy-initialization): the body may assign to the caller's
    if constexpr (std::is_void_v<result>) {
        detail::run_in_window(state_of(kept), [&] { std::invoke(std::forward<Body>(body)); });
    } else if constexpr (std::is_reference_v<result>) {
        std::remove_reference_t<result>* returned = nullptr;
        detail::run_in_window(state_of(kept), [&] {
            result reference = std::invoke(std::forward<Body>(body));
            returned = std::addressof(reference);
        });
        return static_cast<result>(*returned);
    } else {
        std::optional<std::remove_const_t<result>> returned;
        detail::run_in_window(state_of(kept), [&] { returned.emplace(std::invoke(std::forward<Body>(body))); });
        return std::move(*returned); // NOLINT(bugprone-unchecked-optional-access): the call has set it, or has thrown
    }
}

} // namespace fusel

#ifndef FUSEL_COMPILED
#include <fusel/exec/fuse.ipp>
#endif

#include <fusel/base/pop_macros.inc>
