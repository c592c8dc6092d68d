#pragma once

#include <fusel/runtime/device_sharing.hpp>
#include <fusel/runtime/kernel_cache.hpp>
#include <fusel/runtime/mailbox.hpp>
#include <fusel/runtime/memory_pool.hpp>
#include <fusel/runtime/pinned_memory.hpp>
#include <fusel/runtime/process.hpp>
#include <fusel/runtime/queue_throttle.hpp>
#include <fusel/runtime/relay_pool.hpp>
#include <fusel/runtime/workspace.hpp>

#include <atomic>
#include <bit>
#include <memory>
#include <mutex>
#include <span>

namespace fusel::detail {

/// What the processes of a context tell each other about a part.
struct part_description {
    device_traits traits{};
    std::size_t model = 0;   ///< equal for identical devices
    std::size_t sharers = 1; ///< the processes that use the device
    int rank = 0;            ///< of the process that has the part
};

/// One device of a context, with its queue and all that belongs to that queue. A part of another process has no queue,
/// and what is enqueued on it is left to that process.
class part final : process_member {
public:
    const cl::CommandQueue queue;
    const cl::Context context;
    const cl::Device device;
    const bool on_pocl = device() != nullptr && is_pocl(device);
    device_track* track = nullptr;         ///< null unless its commands are timed
    std::shared_ptr<kernel_cache> kernels; ///< shared with the other parts on the same device
    part_description about;
    memory_pool pool;
    pinned_memory pinned;
    relay_pool relays{pinned, context, device};
    mailbox small_results{pinned, queue()};
    const bool uses_mailbox = device() != nullptr && is_nvidia(device);
    bool may_start_threads = true;
    std::mutex staging_mutex;
    std::byte* staging = nullptr; ///< pinned, and made by the first large transfer
    std::mutex fft_mutex;
    std::shared_ptr<void> fft_plans; ///< made and understood by the adapter for VkFFT

    FUSEL_DETAIL_COLD explicit part(cl::CommandQueue in_order)
        : queue(std::move(in_order)),
          context(query<cl_context>(clGetCommandQueueInfo, queue(), CL_QUEUE_CONTEXT), true),
          device(query<cl_device_id>(clGetCommandQueueInfo, queue(), CL_QUEUE_DEVICE), true),
          pool(context(), queue(), device), pinned(context(), queue()) {
        about.model = std::hash<std::string>{}(
            concat({identity_of(device), device_property<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS)}));
        if (activity_log& log = process::get().activity; log.is_on)
            track = log.add_track(device_text(device, CL_DEVICE_NAME));
        process::get().join(*this);
    }

    FUSEL_DETAIL_COLD explicit part(std::shared_ptr<kernel_cache> remote)
        : kernels(std::move(remote)), pinned(nullptr, nullptr) {}

    FUSEL_DETAIL_COLD ~part() {
        process::get().leave(*this);
        if (is_here()) clFinish(queue());
        if (track != nullptr) process::get().activity.end_track(*track);
    }

    [[nodiscard]] bool is_here() const { return queue() != nullptr; }

    /// Throws an error that names this device, unless a call has succeeded.
    void check(cl_int status, const char* call) const { check_on(device, status, call); }

    /// Where a command is to leave its event: nowhere, unless commands are timed.
    [[nodiscard]] cl_event* if_timed(cl::Event& event) const { return track != nullptr ? &event() : nullptr; }

    /// Gives the profile and the trace the commands from `first` to `last`, which read and write so many bytes.
    FUSEL_DETAIL_COLD void log_commands(cl_event first, cl_event last, std::string_view name, std::size_t bytes) const {
        process::get().activity.add_command(*track, first, last, std::string(name), bytes);
    }

    /// Enqueues a kernel whose arguments are set. Only the trace calls `label`, which gives the kernel's.
    template <class Label>
    void enqueue(cl_kernel kernel, cl_uint dimensions, const std::size_t* offset, const std::size_t* global,
                 const std::size_t* local, std::size_t bytes, Label label) {
        cl::Event done;
        check(clEnqueueNDRangeKernel(queue(), kernel, dimensions, offset, global, local, 0, nullptr, if_timed(done)),
              "clEnqueueNDRangeKernel");
        if (track != nullptr) log_commands(done(), done(), process::get().activity.is_tracing ? label() : "", bytes);
        after_enqueue();
    }

    /// Follows each command that does not block.
    void after_enqueue() const {
        if (process::exiting()) {
            clFinish(queue());
            return;
        }
        if (needs_flush_) clFlush(queue());
        throttle_.count_command(queue());
    }

    /// Has the device start on what is queued.
    void flush() const {
        if (is_here()) clFlush(queue());
    }

    /// Enqueues the repetition of a pattern over a range of a buffer.
    void fill(cl_mem buffer, const void* pattern, std::size_t pattern_bytes, std::size_t offset,
              std::size_t bytes) const {
        if (!is_here()) return;
        cl::Event done;
        check(clEnqueueFillBuffer(queue(), buffer, pattern, pattern_bytes, offset, bytes, 0, nullptr, if_timed(done)),
              "clEnqueueFillBuffer");
        if (track != nullptr) log_commands(done(), done(), "fill", bytes);
        after_enqueue();
    }

    /// Enqueues the repetition of an element of any size over a range of a buffer.
    FUSEL_DETAIL_NOINLINE void fill_elements(cl_mem buffer, std::span<const std::byte> element, std::size_t offset,
                                             std::size_t bytes) const {
        // NVIDIA's driver counts a fill's patterns from the start of the buffer, in 32 signed bits.
        constexpr std::size_t largest_pattern = 128, largest_fill = std::size_t{1} << 30U;
        // A pattern's size is a power of two.
        const std::size_t pattern = std::min(std::size_t{1} << std::countr_zero(element.size()), largest_pattern);
        // The driver fills the front, or one element piece by piece if that is no pattern. Copies then double it.
        const bool is_pattern = pattern == element.size();
        std::size_t filled = is_pattern ? std::min(bytes, largest_fill) : element.size();
        for (std::size_t at = 0; at < element.size(); at += pattern)
            fill(buffer, &element[at], pattern, offset + at, is_pattern ? filled : pattern);
        for (; filled < bytes; filled *= 2)
            copy(buffer, offset, buffer, offset + filled, std::min(filled, bytes - filled));
    }

    /// Enqueues a copy between two ranges that do not overlap.
    void copy(cl_mem from, std::size_t from_offset, cl_mem to, std::size_t to_offset, std::size_t bytes) const {
        if (!is_here()) return;
        cl::Event done;
        check(clEnqueueCopyBuffer(queue(), from, to, from_offset, to_offset, bytes, 0, nullptr, if_timed(done)),
              "clEnqueueCopyBuffer");
        if (track != nullptr) log_commands(done(), done(), "copy", 2 * bytes);
        after_enqueue();
    }

    /// Whether a command of this queue may wait for an event.
    [[nodiscard]] bool takes_events() const { return takes_events_; }

    /// Whether an event of this queue can hold up the other's, and the other then sees what was written here.
    [[nodiscard]] bool shares_events(const part& other) const {
        if (!takes_events_ || !other.takes_events_ || context() != other.context()) return false;
        return physical_ == other.physical_ || migrates_buffers_;
    }

    /// Has what is queued here from now on run after all that the other has queued. Without events, the host waits.
    FUSEL_DETAIL_NOINLINE void run_after(const part& other) const {
        if (!shares_events(other)) {
            other.check(clFinish(other.queue()), "clFinish");
            return;
        }
        run_after(other.mark());
    }

    void run_after(const cl::Event& event) const {
        check(clEnqueueMarkerWithWaitList(queue(), 1, &event(), nullptr), "clEnqueueMarkerWithWaitList");
    }

    /// The end of what is queued so far, which the device is told to start on.
    [[nodiscard]] cl::Event mark() const {
        cl::Event event;
        check(clEnqueueMarkerWithWaitList(queue(), 0, nullptr, &event()), "clEnqueueMarkerWithWaitList");
        flush();
        return event;
    }

    /// For the groups of a reduction.
    cl::Buffer reduction_workspace(std::size_t bytes) {
        return reduction_workspace_.of_at_least(bytes, context(), queue());
    }

    /// For the groups of a scan. It sets an `epoch` that no tile status in it has.
    cl::Buffer tile_statuses(std::size_t bytes, std::size_t& epoch) {
        constexpr std::size_t epochs = std::size_t{1} << 30U;
        epoch = scans_++ % epochs + 1;
        if (epoch == 1) tile_statuses_.drop();
        return tile_statuses_.of_at_least(bytes, context(), queue());
    }

private:
    workspace reduction_workspace_, tile_statuses_;
    std::atomic<std::size_t> scans_ = 0;
    mutable queue_throttle throttle_;
    cl_device_id physical_ = is_here() ? physical_device(device) : nullptr;
    bool migrates_buffers_ = is_here() && migrates_buffers(device);
    // Oclgrind has nothing in flight, and any call of it after `main` writes to freed memory.
    bool drains_ = is_here() && !contains(platform_text(device, CL_PLATFORM_NAME), "Oclgrind");

    // PoCL's device of one thread locks up on a command that has to wait.
    bool takes_events_ = is_here() && !(on_pocl && (device_text(device, CL_DEVICE_NAME).starts_with("basic") ||
                                                    device_text(device, CL_DEVICE_NAME).starts_with("cpu-minimal")));
    // OpenCL lets a driver hold commands back until a flush. These two do not.
    bool needs_flush_ = is_here() && !on_pocl && !is_nvidia(device);

    void drain() noexcept override {
        if (drains_) clFinish(queue());
    }

    bool holds_data() override { return pool.used().in_use > 0; }

    // A released buffer's memory is free only when the commands that use it have run.
    void release_spare_memory() override {
        pool.trim();
        clFinish(queue());
    }
};

} // namespace fusel::detail
