#pragma once

#include <fusel/exec/fuse.hpp>
#include <fusel/exec/statement.hpp>
#include <fusel/exec/thread_windows.hpp>

#include <memory>
#include <mutex>

namespace fusel::detail {

inline thread_windows& windows_of(context_state& ctx) {
    context_state& whole = ctx.whole ? *ctx.whole : ctx;
    const std::lock_guard lock(whole.windows_mutex);
    if (!whole.own_windows) {
        pin_module(); // the context will call this module's code
        whole.own_windows = std::make_unique<thread_windows>();
        whole.known_windows = whole.own_windows.get();
    }
    return static_cast<thread_windows&>(*whole.own_windows);
}

FUSEL_DETAIL_API void run_in_window(context_state& ctx, action_ref body) {
    thread_windows& windows = windows_of(ctx);
    thread_windows::slot& own = windows.open(ctx);
    try {
        body();
    } catch (...) {
        windows.close(own); // if this throws too, its error is the earlier one
        throw;
    }
    windows.close(own);
}

FUSEL_DETAIL_API void run_watched(context_state& ctx, statement_watcher& watcher, action_ref body) {
    thread_windows::slot& own = *windows_of(ctx).find(ctx);
    own.watchers.push_back(&watcher);
    try {
        body();
    } catch (...) {
        own.watchers.pop_back();
        throw;
    }
    own.watchers.pop_back();
}

FUSEL_DETAIL_API void run_unwatched(context_state& ctx, action_ref body) {
    thread_windows::slot& own = *windows_of(ctx).find(ctx);
    const auto watchers = own.watchers;
    own.watchers.clear();
    try {
        body();
    } catch (...) {
        own.watchers = watchers;
        throw;
    }
    own.watchers = watchers;
}

} // namespace fusel::detail
