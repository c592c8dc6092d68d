#pragma once

#include <fusel/base/action_ref.hpp>
#include <fusel/runtime/context_state.hpp>
#include <fusel/runtime/storage.hpp>
#include <fusel/runtime/windows.hpp>

#include <functional>

namespace fusel::detail {

/// A linear function from one vector to a new one.
using linear_map = std::function<storage(const storage&)>;

/// Gives the `x` with `a(x) = b`.
using linear_solver = std::function<storage(const linear_map& a, const storage& b)>;

/// A system `A x = b` that has been solved while a watcher was paused. With `x` taken as a constant, the residual
/// `b - A x` has some derivative, and that of `x` is the inverse of `A` times it.
struct solved_system {
    const storage* residual = nullptr; ///< the watcher has seen the statements that made it
    const storage* solution = nullptr;
    type of = type::own;

    // These three are valid only while the watcher is being told.
    linear_map apply, invert;                           ///< `A`, and its inverse
    std::function<linear_solver()> make_lasting_solver; ///< whose result refers to nothing of the caller's
};

/// Sees each statement that a thread makes on a context, before its window does. Derivatives are watchers.
///
/// Watchers nest. What one runs itself is seen only by those that began before it, so an outer derivative sees the
/// statements of an inner one as it would any others.
class statement_watcher {
public:
    statement_watcher() = default;
    statement_watcher(const statement_watcher&) = delete;
    statement_watcher& operator=(const statement_watcher&) = delete;
    virtual ~statement_watcher() = default;

    /// Runs the statement, or others in its place.
    virtual void run(statement& s) = 0;

    /// Goes before any other use of a block that has `watchers`, such as a transfer or a hand-written kernel.
    virtual void before_other_use(const block& used, data_use use) = 0;

    /// Whether an array depends on one of its inputs.
    [[nodiscard]] virtual bool follows(const storage& data) const = 0;

    /// Gives the solution of a system its derivative. The watcher must be paused.
    virtual void follow_solution(const solved_system& system) = 0;

    /// The values of a sparse matrix on the pattern of `like`, made by statements that a derivative can follow. `keys`
    /// has the key of each of the `given` values, or is empty if those go row by row.
    virtual storage sparse_values(const storage& like, const storage& keys, const storage& given, type of) = 0;

    [[nodiscard]] bool is_paused() const { return is_paused_; }

    /// Calls `body`, all of whose results this watcher takes as constants.
    void while_paused(action_ref body) {
        is_paused_ = true;
        try {
            body();
        } catch (...) {
            is_paused_ = false;
            throw;
        }
        is_paused_ = false;
    }

private:
    bool is_paused_ = false;
};

/// Calls `body` while a watcher sees its statements. This thread must be within `fuse` on the context.
void run_watched(context_state& ctx, statement_watcher& watcher, action_ref body);

/// Calls `body` while no watcher sees it. It may write only to arrays that it makes itself. This thread must be within
/// `fuse` on the context.
void run_unwatched(context_state& ctx, action_ref body);

/// This thread's innermost watcher on a context that is not paused; null if there is none.
inline statement_watcher* watcher_on(context_state& ctx) {
    open_windows* windows = ctx.windows();
    return windows != nullptr ? windows->innermost_watcher(ctx, nullptr) : nullptr;
}

/// The watcher on an array's context.
inline statement_watcher* watcher_beside(const storage& data) { return data.ctx ? watcher_on(*data.ctx) : nullptr; }

/// As `watcher_beside`, but only one for which the array depends on an input.
inline statement_watcher* watcher_that_follows(const storage& data) {
    open_windows* windows = data.ctx ? data.ctx->windows() : nullptr;
    return windows != nullptr ? windows->innermost_watcher(*data.ctx, &data) : nullptr;
}

} // namespace fusel::detail
