#pragma once

#include <fusel/runtime/device_info.hpp>
#include <fusel/runtime/process.hpp>
#include <fusel/runtime/spare_buffers.hpp>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <new>
#include <utility>

namespace fusel::detail {

/// The size that a buffer was made with; 0 if the driver does not say.
inline std::size_t size_of_buffer(cl_mem buffer) noexcept {
    std::size_t bytes = 0;
    clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof bytes, &bytes, nullptr);
    return bytes;
}

/// The device memory of one queue. The queue runs in order, so a buffer can be handed out again while commands
/// that use it are still waiting.
///
/// A request takes the smallest spare buffer of its class of size that is large enough. A new buffer has just the size
/// that was asked for, so a program whose sizes stay the same wastes nothing. But if the class has only spares that are
/// too small, sizes are growing, and the new buffer is made large enough for the whole class.
class memory_pool {
public:
    struct usage {
        std::size_t in_use = 0; ///< the bytes that were asked for
        std::size_t pooled = 0, allocations = 0, waits = 0;
    };

    std::size_t capacity = 0; ///< of the device
    std::mutex fitting;       ///< held while a block moves to its `exact_copy`

    memory_pool() = default;
    memory_pool(const memory_pool&) = delete;
    memory_pool& operator=(const memory_pool&) = delete;
    ~memory_pool() { trim(); }

    FUSEL_DETAIL_COLD memory_pool(cl_context context, cl_command_queue queue, const cl::Device& device)
        : capacity(static_cast<std::size_t>(device_property<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE))),
          largest_(static_cast<std::size_t>(device_property<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE))),
          context_(context), queue_(queue), device_(device) {}

    /// A buffer of at least `bytes`, or `out_of_memory`. One with flags is always new, and has exactly that size.
    cl::Buffer take(std::size_t bytes, cl_mem_flags flags) {
        if (flags != 0) return allocate(bytes, bytes, flags);
        bool has_outgrown_spare = false;
        {
            const std::lock_guard lock(mutex_);
            if (cl_mem spare = spares_.take_best_for(bytes).buffer) {
                usage_.in_use += bytes;
                return cl::Buffer(spare);
            }
            has_outgrown_spare = spares_.has_class_of(bytes);
        }
        return allocate(bytes, has_outgrown_spare ? top_of_size_class(bytes) : bytes, flags);
    }

    /// `asked` is the size that the buffer was taken for.
    void give_back(cl::Buffer buffer, std::size_t asked, bool reusable) noexcept {
        const std::lock_guard lock(mutex_);
        usage_.in_use -= asked;
        if (process::exiting()) buffer() = nullptr;
        if (!reusable) dropped_ += asked;
        if (!reusable || process::exiting()) return;
        const std::size_t bytes = std::max(asked, size_of_buffer(buffer()));
        while (spares_.count() > 0 && (spares_.count() == most_spares || spares_.bytes() + bytes > capacity / 4)) {
            const spare_buffers::spare oldest = spares_.take_oldest();
            dropped_ += oldest.bytes;
            clReleaseMemObject(oldest.buffer);
        }
        try {
            spares_.add(buffer(), bytes);
            buffer() = nullptr;
        } catch (const std::bad_alloc&) { // the host has no room to list it, so it is released
            dropped_ += bytes;
        }
    }

    /// A buffer of exactly `bytes`, with the first bytes of another. It waits, so that any queue may use the copy.
    FUSEL_DETAIL_COLD cl::Buffer exact_copy(cl_mem from, std::size_t bytes) {
        cl::Buffer copy = allocate(bytes, bytes, 0);
        cl_int status = clEnqueueCopyBuffer(queue_, from, copy(), 0, 0, bytes, 0, nullptr, nullptr);
        if (status == CL_SUCCESS) status = clFinish(queue_);
        if (status == CL_SUCCESS) return copy;
        give_back(std::move(copy), bytes, false);
        check_on(device_, status, "clEnqueueCopyBuffer");
        return {};
    }

    FUSEL_DETAIL_COLD void trim() {
        const std::lock_guard lock(mutex_);
        spares_.take_all([](cl_mem buffer) { clReleaseMemObject(buffer); });
    }

    [[nodiscard]] usage used() {
        const std::lock_guard lock(mutex_);
        usage_.pooled = spares_.bytes();
        return usage_;
    }

private:
    static constexpr std::size_t most_spares = 32768, most_dropped = std::size_t{256} << 20U;

    std::size_t largest_ = 0;
    cl_context context_ = nullptr;
    cl_command_queue queue_ = nullptr;
    cl::Device device_;
    std::mutex mutex_;
    spare_buffers spares_;
    usage usage_;
    std::atomic<std::size_t> dropped_ = 0; // since the host last waited here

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

    /// A new buffer of `roomy` bytes, or of only `bytes` if memory is short.
    FUSEL_DETAIL_COLD cl::Buffer allocate(std::size_t bytes, std::size_t roomy, cl_mem_flags flags) {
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
            const bool is_short = before.in_use + before.pooled + roomy > capacity;
            if (is_short) trim();
            buffer = try_to_create(is_short ? bytes : roomy, flags);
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
