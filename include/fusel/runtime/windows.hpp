#pragma once

// What the rest of fusel sees of `fuse`. Within it, a thread's statements wait in a *window*; see `exec/window.hpp`.
//
// Nobody may see a block that a waiting statement is to write, or change one that such a statement is to read. So each
// block counts the windows that hold it, and `block::make_current` has those run. Every use of a block's buffer begins
// with that call, which makes it the one place through which data leaves a window.

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace fusel::detail {

class block;
class statement;
class statement_watcher;
struct context_state;
struct storage;

enum class data_use : std::uint8_t {
    read,
    change,    ///< it may read and write any elements
    overwrite, ///< it writes all elements, and reads none
};

/// The windows that threads have open on one context. A context gets this from its first `fuse`, so that other programs
/// compile none of it.
class open_windows {
public:
    open_windows() = default;
    open_windows(const open_windows&) = delete;
    open_windows& operator=(const open_windows&) = delete;
    virtual ~open_windows() = default;

    [[nodiscard]] bool are_any_open() const { return open_count_.load(std::memory_order_acquire) > 0; }

    /// Whether this thread is within `fuse` on that context.
    virtual bool is_collecting(const context_state& ctx) = 0;

    /// Adds a statement to this thread's window. Returns false if there is none, or if the statement cannot wait.
    virtual bool take(statement& s) = 0;

    /// Runs this thread's window on that context, if it has one.
    virtual void run_own(const context_state& ctx) = 0;

    /// Runs each window, of whichever thread, that must come before this use of a block.
    virtual void run_before(const block& used, data_use use) = 0;

    /// This thread's innermost watcher on that context that is not paused, and follows the array if one is given.
    virtual statement_watcher* innermost_watcher(const context_state& ctx, const storage* followed) = 0;

protected:
    std::atomic<std::size_t> open_count_ = 0;
};

} // namespace fusel::detail
