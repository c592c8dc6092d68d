#pragma once

// What the devices and the host spend their time on, for `FUSEL_PROFILE` and `FUSEL_TRACE`.
//
// A command on a device is timed by its event, and nothing waits for that. The event joins the *track* of its queue,
// with the profile's row for the lines that caused it. Now and then the events that are complete are read and released.
// A queue holds only so many commands, so a track does not grow either.

#include <fusel/runtime/device_info.hpp>
#include <fusel/runtime/profile.hpp>
#include <fusel/runtime/timeline_file.hpp>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>

namespace fusel::detail {

enum class host_activity : std::uint8_t { wait, upload, download, exchange, build };

/// The commands of one queue whose times have not been read yet, in the queue's order.
struct device_track {
    struct command {
        cl_event first, last; ///< it runs from the start of one to the end of the other
        profile_row* row;
        const char* name;
        std::size_t bytes;
        std::int64_t enqueued_at;
    };
    std::size_t number = 0;
    small_vector<command, 1> pending;
    std::size_t added = 0;
    std::int64_t clock_offset = 0; ///< from the device's clock to the log's
    std::int64_t busy_until = -1;  ///< on the log's clock; negative before the first command
};

/// Collects the profile and the trace. The process has one. Callers use it only if `is_on`.
class activity_log {
public:
    const bool is_profiling = switched_on("FUSEL_PROFILE"), is_tracing = switched_on("FUSEL_TRACE");
    const bool is_on = is_profiling || is_tracing;

    /// Nanoseconds since the log was made.
    [[nodiscard]] std::int64_t now() const {
        return std::chrono::nanoseconds(std::chrono::steady_clock::now() - start_).count();
    }

    /// Throws `invalid_argument` if the trace cannot be written.
    FUSEL_DETAIL_COLD device_track* add_track(const std::string& device) {
        const std::lock_guard lock(mutex_);
        if (is_tracing && tracks_.empty()) timeline_.open(timeline_path());
        device_track& added = tracks_.emplace_back();
        added.number = ++track_count_;
        timeline_.name_track(added.number, concat({"device ", tracks_.size() - 1, ": ", device}));
        return &added;
    }

    /// Notes a command that has just been enqueued, for the lines at work. Its time is read later, from its events.
    FUSEL_DETAIL_COLD void add_command(device_track& track, cl_event first, cl_event last, const std::string& name,
                                       std::size_t bytes) {
        constexpr std::size_t commands_between_readings = 64;
        const std::int64_t enqueued_at = now();
        const std::lock_guard lock(mutex_);
        profile_row& row = profile_.row_for(lines_at_work());
        row.launches += 1;
        track.pending.push_back({first, last, &row, is_tracing ? kept(name) : "", bytes, enqueued_at});
        clRetainEvent(first);
        clRetainEvent(last);
        if (++track.added % commands_between_readings == 0) read_complete(track);
    }

    /// Notes what the host did from `start` until now. `amount` is the bytes of a transfer, or the kernels of a build.
    FUSEL_DETAIL_COLD void add_span(host_activity what, std::int64_t start, std::size_t amount) {
        static constexpr std::array names{"wait", "upload", "download", "exchange", "build"};
        const std::int64_t end = now();
        const std::lock_guard lock(mutex_);
        profile_row& row = profile_.row_for(lines_at_work());
        const bool is_build = what == host_activity::build;
        (is_build ? row.build_seconds : row.wait_seconds) += static_cast<double>(end - start) / 1e9;
        if (is_build) row.builds += amount;
        if (timeline_.is_open())
            timeline_.add(
                {host_track(), start, end, names[static_cast<std::size_t>(what)], row.lines, is_build ? 0 : amount});
    }

    /// Counts a call at the current line. One call may make several statements, and counts once.
    FUSEL_DETAIL_COLD void count_call() {
        static thread_local std::uint64_t counted = ~std::uint64_t{0};
        const thread_lines& own = lines_of_thread();
        if (counted == own.scope_changes && own.current.is_exact()) return;
        counted = own.scope_changes;
        const std::lock_guard lock(mutex_);
        profile_.row_for({&own.current, 1}).calls += 1;
    }

    FUSEL_DETAIL_COLD void count_wait() {
        if (lines_of_thread().fused.empty() && current_line().is_exact()) count_call();
        const std::lock_guard lock(mutex_);
        profile_.row_for(lines_at_work()).waits += 1;
    }

    /// For a queue that has finished, and is about to be released.
    FUSEL_DETAIL_COLD void end_track(device_track& track) {
        const std::lock_guard lock(mutex_);
        read_complete(track);
    }

    /// Prints the profile and ends the trace. All queues must have finished.
    FUSEL_DETAIL_COLD void report() {
        const std::lock_guard lock(mutex_);
        for (device_track& track : tracks_) read_complete(track);
        if (is_profiling) profile_.print(rank().empty() ? "fusel: profile" : "fusel: profile of rank " + rank());
        timeline_.close();
    }

private:
    const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
    std::mutex mutex_;
    profile_table profile_;
    timeline_file timeline_;
    stable_list<device_track> tracks_;
    stable_list<std::string> names_;
    std::size_t track_count_ = 0; // with those of the host's threads

    /// This process's rank, as `mpirun` or `srun` puts it in the environment; empty without those.
    FUSEL_DETAIL_COLD static std::string rank() {
        for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "SLURM_PROCID"})
            if (std::string value = environment(name); !value.empty()) return value;
        return {};
    }

    /// The trace's file. For `FUSEL_TRACE=run.json`, that of rank 2 is `run.2.json`.
    FUSEL_DETAIL_COLD static std::string timeline_path() {
        std::string path = environment("FUSEL_TRACE");
        const std::size_t extension = path.size() - (path.ends_with(".json") ? std::strlen(".json") : 0);
        return rank().empty() ? path : path.insert(extension, "." + rank());
    }

    /// A copy of a name that lives as long as the log, and so outlasts the command's kernel.
    FUSEL_DETAIL_COLD const char* kept(const std::string& name) {
        for (const std::string& known : names_)
            if (known == name) return known.c_str();
        return names_.emplace_back(name).c_str();
    }

    FUSEL_DETAIL_COLD std::size_t host_track() {
        static thread_local std::size_t own = 0;
        if (own == 0) timeline_.name_track(own = ++track_count_, "host thread");
        return own;
    }

    /// Negative if the queue does not time its commands, as a user's own may not.
    static std::int64_t time_of(cl_event event, cl_profiling_info which) {
        cl_ulong time = 0;
        const cl_int status = clGetEventProfilingInfo(event, which, sizeof time, &time, nullptr);
        return status == CL_SUCCESS ? static_cast<std::int64_t>(time) : -1;
    }

    /// Reads and releases the commands that have finished, up to the first that has not. It does not wait.
    FUSEL_DETAIL_COLD void read_complete(device_track& track) {
        std::size_t done = 0;
        for (const device_track::command& next : track.pending) {
            cl_int status = CL_COMPLETE;
            clGetEventInfo(next.last, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
            if (status > CL_COMPLETE) break;
            read_times(track, next);
            clReleaseEvent(next.first);
            clReleaseEvent(next.last);
            ++done;
        }
        std::copy(track.pending.begin() + done, track.pending.end(), track.pending.begin());
        for (; done > 0; --done) track.pending.pop_back();
    }

    FUSEL_DETAIL_COLD void read_times(device_track& track, const device_track::command& done) {
        const std::int64_t start = time_of(done.first, CL_PROFILING_COMMAND_START),
                           end = time_of(done.last, CL_PROFILING_COMMAND_END);
        if (start < 0 || end < start) return;
        done.row->device_seconds += static_cast<double>(end - start) / 1e9;
        done.row->bytes += static_cast<double>(done.bytes);
        if (!timeline_.is_open()) return;

        // A device has its own clock. Both clocks have told when the first command was enqueued, which aligns them.
        if (track.busy_until < 0)
            track.clock_offset = done.enqueued_at - time_of(done.last, CL_PROFILING_COMMAND_QUEUED);
        // A viewer drops slices that overlap.
        const std::int64_t shown_start = std::max({start + track.clock_offset, track.busy_until, std::int64_t{0}});
        track.busy_until = std::max(end + track.clock_offset, shown_start);
        timeline_.add({track.number, shown_start, track.busy_until, done.name, done.row->lines, done.bytes});
    }
};

} // namespace fusel::detail
