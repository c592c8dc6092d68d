#pragma once

#include <fusel/runtime/kernel_cache.hpp>
#include <fusel/runtime/memory_pool.hpp>
#include <fusel/runtime/pinned_memory.hpp>
#include <fusel/runtime/process.hpp>
#include <fusel/runtime/workspace.hpp>

#include <array>
#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>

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
    const bool profiling = switched_on("FUSEL_PROFILE");
    std::shared_ptr<kernel_cache> kernels; ///< shared with the other parts on the same device
    part_description about;
    memory_pool pool;
    pinned_memory pinned;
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
        process::get().join(*this);
    }

    FUSEL_DETAIL_COLD explicit part(std::shared_ptr<kernel_cache> remote)
        : kernels(std::move(remote)), pinned(nullptr, nullptr) {}

    FUSEL_DETAIL_COLD ~part() {
        process::get().leave(*this);
        if (is_here()) clFinish(queue());
    }

    [[nodiscard]] bool is_here() const { return queue() != nullptr; }

    /// Enqueues a kernel whose arguments are set. `label` and `bytes` are asked for only by the profile.
    template <class Describe>
    void enqueue(cl_kernel kernel, cl_uint dimensions, const std::size_t* global, const std::size_t* local,
                 Describe describe) {
        std::chrono::steady_clock::time_point start;
        if (profiling) {
            clFinish(queue());
            start = std::chrono::steady_clock::now();
        }
        check(clEnqueueNDRangeKernel(queue(), kernel, dimensions, nullptr, global, local, 0, nullptr, nullptr),
              "clEnqueueNDRangeKernel");
        if (profiling) clFinish(queue());
        after_enqueue();
        if (profiling) {
            const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
            const auto [label, bytes] = describe();
            process::get().profile.add(label, time.count(), bytes);
        }
    }

    /// Follows each command that does not block.
    void after_enqueue() const {
        if (process::exiting())
            clFinish(queue());
        else if (needs_flush_)
            clFlush(queue());
    }

    /// Has the device start on what is queued.
    void flush() const {
        if (is_here()) clFlush(queue());
    }

    /// Enqueues the repetition of a pattern over a range of a buffer.
    void fill(cl_mem buffer, const void* pattern, std::size_t pattern_bytes, std::size_t offset,
              std::size_t bytes) const {
        if (!is_here()) return;
        check(clEnqueueFillBuffer(queue(), buffer, pattern, pattern_bytes, offset, bytes, 0, nullptr, nullptr),
              "clEnqueueFillBuffer");
        after_enqueue();
    }

    /// Enqueues a copy between two ranges that do not overlap.
    void copy(cl_mem from, std::size_t from_offset, cl_mem to, std::size_t to_offset, std::size_t bytes) const {
        if (!is_here()) return;
        check(clEnqueueCopyBuffer(queue(), from, to, from_offset, to_offset, bytes, 0, nullptr, nullptr),
              "clEnqueueCopyBuffer");
        after_enqueue();
    }

    /// Whether an event of this queue can hold up the other's.
    [[nodiscard]] bool shares_events(const part& other) const {
        return takes_events_ && other.takes_events_ && context() == other.context();
    }

    /// Has what is queued here from now on run after all that the other has queued. Without events, the host waits.
    FUSEL_DETAIL_APART void run_after(const part& other) const {
        if (!shares_events(other)) {
            check(clFinish(other.queue()), "clFinish");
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

    /// Where a kernel describes a bad index: a flag, the index and the extent.
    FUSEL_DETAIL_COLD cl_mem fault_buffer() {
        const std::lock_guard lock(fault_mutex_);
        if (fault_() == nullptr) {
            fault_report clean{};
            cl_int status = CL_SUCCESS;
            fault_ = cl::Buffer(clCreateBuffer(context(), CL_MEM_COPY_HOST_PTR, sizeof clean, clean.data(), &status));
            check(status, "clCreateBuffer");
        }
        return fault_();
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

    /// To be called once a kernel that has the fault buffer is enqueued.
    void expect_faults() { unchecked_ = true; }

    [[nodiscard]] bool may_have_faults() const { return unchecked_.load(std::memory_order_relaxed); }

    /// Waits for the kernels that could have met a bad index, and describes one; empty if they met none.
    std::string take_fault() { return unchecked_.exchange(false) ? read_fault() : std::string(); }

    /// The same, but the part still counts as unchecked, as it does in the other processes.
    std::string take_own_fault() { return may_have_faults() ? read_fault() : std::string(); }

private:
    using fault_report = std::array<cl_long, 3>;

    std::mutex fault_mutex_;
    cl::Buffer fault_;
    workspace reduction_workspace_, tile_statuses_;
    std::atomic<std::size_t> scans_ = 0;
    std::atomic<bool> unchecked_ = false;
    // Oclgrind has nothing in flight, and any call of it after `main` writes to freed memory.
    bool drains_ = is_here() && !contains(platform_text(device, CL_PLATFORM_NAME), "Oclgrind");

    // PoCL's device of one thread locks up on a command that has to wait.
    bool takes_events_ = is_here() && !(on_pocl && (device_text(device, CL_DEVICE_NAME).starts_with("basic") ||
                                                    device_text(device, CL_DEVICE_NAME).starts_with("cpu-minimal")));
    // OpenCL lets a driver hold commands back until a flush. These two do not.
    bool needs_flush_ = is_here() && !on_pocl && !contains(platform_text(device, CL_PLATFORM_NAME), "NVIDIA");

    void drain() noexcept override {
        if (drains_) clFinish(queue());
    }

    bool holds_data() override { return pool.used().in_use > 0; }

    // A released buffer's memory is free only when the commands that use it have run.
    void release_spare_memory() override {
        pool.trim();
        clFinish(queue());
    }

    FUSEL_DETAIL_COLD std::string read_fault() {
        const std::lock_guard lock(fault_mutex_);
        if (fault_() == nullptr) return {};
        fault_report report{};
        check(clEnqueueReadBuffer(queue(), fault_(), CL_TRUE, 0, sizeof report, report.data(), 0, nullptr, nullptr),
              "clEnqueueReadBuffer");
        if (report[0] == 0) return {};
        const fault_report clean{};
        check(clEnqueueWriteBuffer(queue(), fault_(), CL_TRUE, 0, sizeof clean, clean.data(), 0, nullptr, nullptr),
              "clEnqueueWriteBuffer");
        if (report[0] == 2)
            fail<unsupported>({"the driver ended a loop of an earlier kernel too soon, so its results are wrong"});
        return concat({"an earlier permute or pointer met the index ", report[1], ", outside a size of ", report[2]});
    }
};

} // namespace fusel::detail
