#pragma once

#include <fusel/base/small_vector.hpp>
#include <fusel/runtime/activity.hpp>
#include <fusel/runtime/opencl.hpp>
#include <fusel/runtime/pocl_entries.hpp>
#include <fusel/runtime/process_wide.hpp>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <mutex>

#if __has_include(<pthread.h>) && !defined(_WIN32)
#define FUSEL_DETAIL_FORKS
#include <pthread.h>
#include <string>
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
    activity_log activity;
    pocl_entries loaded_by_pocl;
    /// How many buffers fusel has made or been given. While it stays the same, so does the buffer that a handle means.
    std::atomic<std::uint64_t> buffers_met = 0;
    /// If set, it gets the source of each new kernel. The VexCL layer prints that.
    std::atomic<void (*)(const std::string&)> kernel_observer = nullptr;

    FUSEL_DETAIL_NOINLINE static process& get() {
        static auto& only = process_wide<process>(singleton::process);
        return only;
    }

    static bool exiting() { return get().leaving_.load(std::memory_order_relaxed); }
    static void begin_exit() { get().leaving_ = true; }

    /// A driver's threads do not follow a fork, so its calls would never return. Throws `unsupported`.
    static void refuse_after_fork() {
        if (get().forked_)
            fail<unsupported>({"OpenCL does not work in the child of a fork, once the parent has used it"});
    }

    FUSEL_DETAIL_COLD void join(process_member& member) {
        const std::lock_guard lock(mutex_);
        members_.push_back(&member);
        if (std::exchange(watching_, true)) return;
        // Now that a driver is loaded, this runs before the destructors of its statics.
        std::atexit([] {
            begin_exit();
            get().drain();
            if (!get().forked_ && get().activity.is_on) get().activity.report();
        });
#ifdef FUSEL_DETAIL_FORKS
        pthread_atfork(nullptr, nullptr, [] { get().leaving_ = get().forked_ = true; });
#endif
    }

    FUSEL_DETAIL_COLD void leave(process_member& member) {
        const std::lock_guard lock(mutex_);
        for (process_member*& known : members_) {
            if (known != &member) continue;
            known = members_.back();
            members_.pop_back();
            return;
        }
    }

    /// Returns whether a container holds data.
    FUSEL_DETAIL_COLD bool drain() {
        if (forked_) return false;
        const std::lock_guard lock(mutex_);
        bool in_use = false;
        for (process_member* member : members_) {
            member->drain();
            in_use = in_use || member->holds_data();
        }
        return in_use;
    }

    FUSEL_DETAIL_COLD void release_spare_memory() {
        const std::lock_guard lock(mutex_);
        for (process_member* member : members_) member->release_spare_memory();
    }

private:
    std::atomic<bool> leaving_ = false, forked_ = false;
    std::mutex mutex_;
    small_vector<process_member*> members_;
    bool watching_ = false;
};

/// Times what the host does while this lives, for the profile and the trace.
class host_span {
public:
    /// `amount` is as in `activity_log::add_span`.
    explicit host_span(host_activity what, std::size_t amount = 0)
        : log_(process::get().activity), what_(what), amount_(amount), start_(log_.is_on ? log_.now() : 0) {}
    host_span(const host_span&) = delete;
    host_span& operator=(const host_span&) = delete;
    ~host_span() {
        if (log_.is_on) log_.add_span(what_, start_, amount_);
    }

private:
    activity_log& log_;
    host_activity what_;
    std::size_t amount_;
    std::int64_t start_;
};

} // namespace fusel::detail
