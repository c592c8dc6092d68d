#pragma once

#include <fusel/base/small_vector.hpp>
#include <fusel/runtime/device_info.hpp>
#include <fusel/runtime/process.hpp>

#include <atomic>
#include <mutex>
#include <utility>

namespace fusel::detail {

/// The device memory of one queue. The queue runs in order, so a buffer can be handed out again while commands
/// that use it are still waiting.
class memory_pool {
public:
    struct usage {
        std::size_t in_use = 0, pooled = 0, allocations = 0, waits = 0;
    };

    std::size_t capacity = 0; ///< of the device

    memory_pool() = default;
    memory_pool(const memory_pool&) = delete;
    memory_pool& operator=(const memory_pool&) = delete;
    ~memory_pool() { trim(); }

    FUSEL_DETAIL_COLD memory_pool(cl_context context, cl_command_queue queue, const cl::Device& device)
        : capacity(static_cast<std::size_t>(device_property<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE))),
          largest_(static_cast<std::size_t>(device_property<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE))),
          context_(context), queue_(queue), device_(device) {}

    /// A buffer of exactly `bytes`, or `out_of_memory`. Only buffers without flags are reused.
    cl::Buffer take(std::size_t bytes, cl_mem_flags flags) {
        {
            const std::lock_guard lock(mutex_);
            for (std::size_t k = spare_.size(); flags == 0 && k-- > 0;) {
                if (spare_[k].bytes != bytes) continue;
                usage_.in_use += bytes;
                return remove(k);
            }
        }
        return allocate(bytes, flags);
    }

    void give_back(cl::Buffer buffer, std::size_t bytes, bool reusable) noexcept {
        const std::lock_guard lock(mutex_);
        usage_.in_use -= bytes;
        if (process::exiting()) buffer() = nullptr;
        if (!reusable) dropped_ += bytes;
        if (!reusable || process::exiting()) return;
        while (!spare_.empty() && (spare_.size() == most_spares || usage_.pooled + bytes > capacity / 4)) {
            dropped_ += spare_[0].bytes;
            remove(0);
        }
        spare_.push_back({std::exchange(buffer(), nullptr), bytes});
        usage_.pooled += bytes;
    }

    FUSEL_DETAIL_COLD void trim() {
        const std::lock_guard lock(mutex_);
        while (!spare_.empty()) remove(spare_.size() - 1);
    }

    [[nodiscard]] usage used() {
        const std::lock_guard lock(mutex_);
        return usage_;
    }

private:
    struct spare {
        cl_mem buffer;
        std::size_t bytes;
    };
    static constexpr std::size_t most_spares = 128, most_dropped = std::size_t{256} << 20U;

    std::size_t largest_ = 0;
    cl_context context_ = nullptr;
    cl_command_queue queue_ = nullptr;
    cl::Device device_;
    std::mutex mutex_;
    small_vector<spare, most_spares> spare_; // the oldest first
    usage usage_;
    std::atomic<std::size_t> dropped_ = 0; // since the host last waited here

    cl::Buffer remove(std::size_t k) noexcept {
        cl::Buffer buffer(spare_[k].buffer);
        usage_.pooled -= spare_[k].bytes;
        for (; k + 1 < spare_.size(); ++k) spare_[k] = spare_[k + 1];
        spare_.pop_back();
        return buffer;
    }

    /// No buffer if the driver has no room. A driver may allocate at the first use, so this uses it.
    FUSEL_DETAIL_COLD cl::Buffer try_to_create(std::size_t bytes, cl_mem_flags flags) {
        cl_int status = CL_SUCCESS;
        cl::Buffer buffer(clCreateBuffer(context_, flags, bytes, nullptr, &status));
        ++process::get().buffers_met;
        const cl_uchar zero = 0;
        if (status == CL_SUCCESS) status = clEnqueueFillBuffer(queue_, buffer(), &zero, 1, 0, 1, 0, nullptr, nullptr);
        if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_RESOURCES ||
            status == CL_OUT_OF_HOST_MEMORY || status == CL_INVALID_BUFFER_SIZE)
            return {};
        if (flags != 0 && (status == CL_INVALID_VALUE || status == CL_INVALID_HOST_PTR))
            fail<invalid_argument>({"the driver refuses the memory flags ", flags});
        check_on(device_, status, "clCreateBuffer");
        return buffer;
    }

    FUSEL_DETAIL_COLD cl::Buffer allocate(std::size_t bytes, cl_mem_flags flags) {
        // A buffer that was let go keeps its memory until the commands that use it have run.
        if (dropped_ > std::min(most_dropped, capacity / 8)) {
            dropped_ = 0;
            check_on(device_, clFinish(queue_), "clFinish");
            const std::lock_guard lock(mutex_);
            usage_.waits += 1;
        }
        const usage before = used();
        cl::Buffer buffer;
        // The largest allocation is not checked first: NVIDIA's driver allows more than it reports.
        if (bytes <= capacity - std::min(capacity, before.in_use)) {
            if (before.in_use + before.pooled + bytes > capacity) trim();
            buffer = try_to_create(bytes, flags);
            if (buffer() == nullptr) {
                process::get().release_spare_memory();
                buffer = try_to_create(bytes, flags);
            }
        }
        if (buffer() == nullptr)
            fail<out_of_memory>({"cannot allocate ", bytes, " bytes on ", device_text(device_, CL_DEVICE_NAME),
                                 "; the device's limit is ", capacity, " (", largest_, " in one buffer), and ",
                                 before.in_use, " are in use"});
        const std::lock_guard lock(mutex_);

        usage_.in_use += bytes;
        usage_.allocations += 1;
        return buffer;
    }
};

} // namespace fusel::detail
