#pragma once

#include <fusel/base/action_ref.hpp>
#include <fusel/runtime/windows.hpp>

namespace fusel::detail {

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
};

/// Calls `body` while a watcher sees its statements. This thread must be within `fuse` on the context.
void run_watched(context_state& ctx, statement_watcher& watcher, action_ref body);

} // namespace fusel::detail
