#pragma once

// The windows of one context: one for each thread that is within `fuse` on it.
//
// A thread may hand a container to another while its own window still has statements on it. The other thread then runs
// that window. So each window has a lock. No thread ever holds two of those locks.

#include <fusel/exec/array_uses.hpp>
#include <fusel/exec/deferral.hpp>
#include <fusel/exec/statement_watcher.hpp>
#include <fusel/exec/window.hpp>
#include <fusel/runtime/windows.hpp>

#include <cstddef>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>

namespace fusel::detail {

class thread_windows final : public open_windows {
public:
    /// A window with its owner. Once it is closed it is kept for the next `fuse`, so its address stays valid.
    struct slot {
        std::thread::id thread;
        const context_state* ctx = nullptr; ///< null while it is closed
        std::size_t depth = 0;              ///< of nested blocks

        small_vector<statement_watcher*, 4> watchers; ///< that see the thread's next statement; the innermost is last

        std::mutex mutex; ///< for the members below
        window statements;
        std::exception_ptr failure; ///< that another thread met in running it, and that its owner has yet to hear of

        explicit slot(plan_cache& plans) : statements(plans) {}

        void raise_failure() {
            if (failure) std::rethrow_exception(std::exchange(failure, nullptr));
        }
    };

    /// Begins a block of this thread's.
    slot& open(const context_state& ctx) {
        const std::lock_guard lock(mutex_);
        slot* own = find_locked(ctx);
        if (own == nullptr) {
            own = &closed_slot();
            own->thread = std::this_thread::get_id();
            own->ctx = &ctx;
            ++open_count_;
        }
        ++own->depth;
        return *own;
    }

    /// Ends a block. If that is the outermost, the window runs, and it is closed even if that throws.
    void close(slot& own) {
        if (--own.depth > 0) return;
        std::exception_ptr failure;
        try {
            run(own, "the block of fuse ends");
        } catch (...) {
            failure = std::current_exception();
        }
        {
            const std::lock_guard lock(mutex_);
            own.ctx = nullptr;
            --open_count_;
        }
        if (failure) std::rethrow_exception(failure);
    }

    bool is_collecting(const context_state& ctx) override { return find(ctx) != nullptr; }

    bool take(statement& s) override {
        slot* own = find(*s.ctx);
        if (own == nullptr) return false;
        if (!own->watchers.empty()) {
            with_innermost_watcher(*own, [&](statement_watcher& watcher) { watcher.run(s); });
            return true;
        }
        if (!can_be_deferred(s)) return false;
        check_targets_now(s, checked_statements_);
        if (open_count_ > 1) run_others_before(s, *own);

        const std::lock_guard lock(own->mutex);
        own->raise_failure();
        own->statements.add(s);
        if (ends_window(s)) own->statements.run("the host needs a result, or has one of its buffers", &s.results);
        return true;
    }

    void run_own(const context_state& ctx) override {
        if (slot* own = find(ctx)) run(*own, "the host asks for that, as finish() does");
    }

    void run_before(const block& used, data_use use) override {
        if (used.watchers > 0)
            for (slot* own : own_slots()) tell_watchers(*own, used, use);
        run_before(used, use, nullptr);
    }

    statement_watcher* innermost_watcher(const context_state& ctx, const storage* followed) override {
        const slot* own = find(ctx);
        for (std::size_t k = own != nullptr ? own->watchers.size() : 0; k-- > 0;) {
            statement_watcher* watcher = own->watchers[k];
            if (!watcher->is_paused() && (followed == nullptr || watcher->follows(*followed))) return watcher;
        }
        return nullptr;
    }

    /// This thread's window on a context; null if it has none.
    slot* find(const context_state& ctx) {
        const std::lock_guard lock(mutex_);
        return find_locked(ctx);
    }

private:
    std::mutex mutex_; // for the list, and for who owns each slot
    stable_list<slot> slots_;
    plan_cache plans_, checked_statements_;

    slot* find_locked(const context_state& ctx) {
        for (slot& each : slots_)
            if (each.ctx == &ctx && each.thread == std::this_thread::get_id()) return &each;
        return nullptr;
    }

    small_vector<slot*, 4> own_slots() {
        small_vector<slot*, 4> own;
        const std::lock_guard lock(mutex_);
        for (slot& each : slots_)
            if (each.ctx != nullptr && each.thread == std::this_thread::get_id()) own.push_back(&each);
        return own;
    }

    /// Calls `action(watcher)` while that watcher is out of the list, so that it does not see what it does itself.
    template <class Action> static void with_innermost_watcher(slot& own, Action action) {
        statement_watcher* innermost = own.watchers.back();
        own.watchers.pop_back();
        try {
            action(*innermost);
        } catch (...) {
            own.watchers.push_back(innermost);
            throw;
        }
        own.watchers.push_back(innermost);
    }

    static void tell_watchers(slot& own, const block& used, data_use use) {
        if (own.watchers.empty()) return;
        with_innermost_watcher(own, [&](statement_watcher& watcher) {
            watcher.before_other_use(used, use);
            tell_watchers(own, used, use);
        });
    }

    slot& closed_slot() {
        for (slot& each : slots_)
            if (each.ctx == nullptr) return each;
        return slots_.emplace_back(plans_);
    }

    static void run(slot& own, const char* reason) {
        const std::lock_guard lock(own.mutex);
        own.statements.run(reason);
        own.raise_failure();
    }

    void run_others_before(const statement& s, const slot& own) {
        small_vector<data_use> uses;
        for (std::size_t k = 0; k < s.arrays.size(); ++k) {
            for (const counted_ptr<block>& held : s.arrays[k]->blocks) {
                if (!held || held->waiting_windows == 0) continue;
                if (uses.empty()) uses = uses_of_arrays(s);
                run_before(*held, uses[k], &own);
            }
        }
    }

    void run_before(const block& used, data_use use, const slot* excepted) {
        struct open_slot {
            slot* which;
            bool is_of_other_thread;
        };
        small_vector<open_slot, 8> candidates;
        {
            const std::lock_guard lock(mutex_);
            for (slot& each : slots_)
                if (each.ctx != nullptr && &each != excepted)
                    candidates.push_back({&each, each.thread != std::this_thread::get_id()});
        }
        for (const open_slot& each : candidates) {
            const std::lock_guard lock(each.which->mutex);
            if (!each.which->statements.must_precede(used, use)) continue;
            try {
                each.which->statements.run("something that cannot wait in it, such as a transfer, uses its data");
            } catch (...) {
                if (each.is_of_other_thread) each.which->failure = std::current_exception();
                throw;
            }
        }
    }
};

} // namespace fusel::detail
