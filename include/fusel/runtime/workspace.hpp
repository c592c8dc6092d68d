#pragma once

#include <fusel/runtime/opencl.hpp>

#include <bit>
#include <cstddef>
#include <mutex>

namespace fusel::detail {

/// A buffer that the work-groups of one kernel share. It starts as zeros, and each kernel leaves it fit for the
/// next, so that a launch needs no command before it.
class workspace {
public:
    /// It grows by being replaced, so the caller holds the result until its kernel is enqueued.
    cl::Buffer of_at_least(std::size_t bytes, cl_context context, cl_command_queue queue) {
        const std::lock_guard lock(mutex_);
        if (bytes > bytes_) replace(std::bit_ceil(bytes), context, queue);
        return buffer_;
    }

    void drop() {
        const std::lock_guard lock(mutex_);
        bytes_ = 0;
    }

private:
    std::mutex mutex_;
    cl::Buffer buffer_;
    std::size_t bytes_ = 0;

    FUSEL_DETAIL_COLD void replace(std::size_t bytes, cl_context context, cl_command_queue queue) {
        const cl_uchar zero = 0;
        cl_int status = CL_SUCCESS;
        const cl::Buffer fresh(clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, nullptr, &status));
        check(status, "clCreateBuffer");
        check(clEnqueueFillBuffer(queue, fresh(), &zero, 1, 0, bytes, 0, nullptr, nullptr), "clEnqueueFillBuffer");
        buffer_ = fresh;
        bytes_ = bytes;
    }
};

} // namespace fusel::detail
