#pragma once

#include <fusel/runtime/opencl.hpp>
#include <fusel/runtime/profile.hpp>

#include <atomic>
#include <cstdlib>
#include <mutex>
#include <vector>

namespace fusel::detail {

/// What the process asks of each live queue.
class process_member {
public:
    virtual void drain() noexcept = 0;
    virtual void release_spare_memory() = 0;

    process_member() = default;
    process_member(const process_member&) = delete;
    process_member& operator=(const process_member&) = delete;

protected:
    ~process_member() = default;
};

/// The state that all contexts share. It is never destroyed, so static destructors may use it.
///
/// Drivers crash if a process leaves with commands in flight, or releases objects while their own statics are
/// being destroyed. So the queues are drained as the exit begins, and from then on every command is waited for
/// and nothing is released.
class process {
public:
    profile_table profile;

    static process& get() {
        static process& only = *new process;
        return only;
    }

    static bool exiting() { return exiting_.load(std::memory_order_relaxed); }

    FUSEL_DETAIL_COLD void join(process_member& member) {
        const std::lock_guard lock(mutex_);
        members_.push_back(&member);
        // Now that a driver is loaded, this runs before the destructors of its statics.
        if (!std::exchange(watching_, true))
            std::atexit([] {
                exiting_ = true;
                get().drain();
                get().profile.print();
            });
    }

    FUSEL_DETAIL_COLD void leave(process_member& member) {
        const std::lock_guard lock(mutex_);
        std::erase(members_, &member);
    }

    FUSEL_DETAIL_COLD void drain() {
        const std::lock_guard lock(mutex_);
        for (process_member* member : members_) member->drain();
    }

    FUSEL_DETAIL_COLD void release_spare_memory() {
        const std::lock_guard lock(mutex_);
        for (process_member* member : members_) member->release_spare_memory();
    }

private:
    static inline std::atomic<bool> exiting_ = false;
    std::mutex mutex_;
    std::vector<process_member*> members_;
    bool watching_ = false;
};

/// A driver makes some statics late, and those are destroyed before any `atexit` function that fusel could have
/// registered. The main thread's `thread_local` objects are destroyed earlier still.
inline const bool drains_on_exit = [] {
    struct sentinel {
        ~sentinel() { process::get().drain(); }
    };
    thread_local const sentinel main_thread;
    return true;
}();

} // namespace fusel::detail
