#pragma once

#include <fusel/runtime/opencl.hpp>
#include <fusel/runtime/profile.hpp>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <vector>

// Whether this is part of a program, not of a shared library, whose runtime can end one module before the others.
#if defined(__GLIBC__) && defined(__GLIBCXX__) && (defined(__PIE__) || !defined(__PIC__))
#define FUSEL_DETAIL_ENDS_PROGRAM
#include <cxxabi.h>
extern "C" void* __dso_handle; // NOLINT(*-reserved-identifier, *-identifier-naming, *-redundant-declaration)
#endif

namespace fusel::detail {

/// What the process asks of each live queue.
class process_member {
public:
    virtual void drain() noexcept = 0;
    virtual void release_spare_memory() = 0;
    virtual bool holds_data() = 0;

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

    static bool exiting() { return leaving.load(std::memory_order_relaxed); }

    static void begin_exit() { leaving = true; }

    FUSEL_DETAIL_COLD void join(process_member& member) {
        const std::lock_guard lock(mutex_);
        members_.push_back(&member);
        // Now that a driver is loaded, this runs before the destructors of its statics.
        if (!std::exchange(watching_, true))
            std::atexit([] {
                begin_exit();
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

    FUSEL_DETAIL_COLD bool holds_data() {
        const std::lock_guard lock(mutex_);
        return std::any_of(members_.begin(), members_.end(),
                           [](process_member* member) { return member->holds_data(); });
    }

private:
    static inline std::atomic<bool> leaving = false;
    std::mutex mutex_;
    std::vector<process_member*> members_;
    bool watching_ = false;
};

/// A driver's compiler makes its statics at their first use, so they die before any `atexit` function or older
/// static of the program. The main thread's `thread_local` objects die earlier still.
///
/// A static destructor that needs a new kernel would crash in that compiler. So if containers outlive `main`, the
/// program's destructors are run now, in their usual order, while every library is still whole.
template <bool EndsProgram> struct exit_sentinel {
    ~exit_sentinel() {
        if constexpr (EndsProgram) process::begin_exit(); // a library's may be that of any thread
        process::get().drain();
#ifdef FUSEL_DETAIL_ENDS_PROGRAM
        if constexpr (EndsProgram)
            if (process::get().holds_data()) __cxxabiv1::__cxa_finalize(static_cast<void*>(&__dso_handle));
#endif
    }

    static bool post() {
        thread_local const exit_sentinel main_thread;
        return true;
    }
};

#ifdef FUSEL_DETAIL_ENDS_PROGRAM
inline const bool program_is_watched = exit_sentinel<true>::post();
#else
inline const bool library_is_watched = exit_sentinel<false>::post();
#endif

} // namespace fusel::detail
