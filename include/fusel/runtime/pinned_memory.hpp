#pragma once

#include <fusel/base/small_vector.hpp>
#include <fusel/runtime/opencl.hpp>
#include <fusel/runtime/process.hpp>

#include <cstddef>
#include <functional>
#include <mutex>
#include <utility>

namespace fusel::detail {

/// Host memory that one queue's device can reach directly: mapped `CL_MEM_ALLOC_HOST_PTR` buffers.
class pinned_memory {
public:
    pinned_memory(cl_context context, cl_command_queue queue) : context_(context), queue_(queue) {}
    pinned_memory(const pinned_memory&) = delete;
    pinned_memory& operator=(const pinned_memory&) = delete;
    ~pinned_memory() {
        while (!regions_.empty() && !process::exiting()) release(regions_.back().start);
    }

    FUSEL_DETAIL_COLD std::byte* allocate(std::size_t bytes) {
        cl_int status = CL_SUCCESS;
        cl::Buffer buffer(clCreateBuffer(context_, CL_MEM_ALLOC_HOST_PTR, bytes, nullptr, &status));
        void* start = nullptr;
        if (status == CL_SUCCESS)
            start = clEnqueueMapBuffer(queue_, buffer(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, nullptr,
                                       nullptr, &status);
        if (status != CL_SUCCESS)
            fail<out_of_memory>({"cannot pin ", bytes, " bytes of host memory (OpenCL status ", status, ")"});
        const std::lock_guard lock(mutex_);
        regions_.push_back({static_cast<std::byte*>(start), buffer(), bytes});
        buffer() = nullptr;
        return static_cast<std::byte*>(start);
    }

    FUSEL_DETAIL_COLD void release(std::byte* start) noexcept {
        if (process::exiting()) return;
        const std::lock_guard lock(mutex_);
        region* found = regions_.begin();
        while (found->start != start) ++found;
        clEnqueueUnmapMemObject(queue_, found->buffer, start, 0, nullptr, nullptr);
        clFinish(queue_);
        clReleaseMemObject(found->buffer);
        *found = regions_.back();
        regions_.pop_back();
    }

    [[nodiscard]] bool holds(const std::byte* address) {
        const std::lock_guard lock(mutex_);
        for (const region& r : regions_)
            if (reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(r.start) < r.bytes)
                return true;
        return false;
    }

private:
    struct region {
        std::byte* start;
        cl_mem buffer;
        std::size_t bytes;
    };
    cl_context context_;
    cl_command_queue queue_;
    std::mutex mutex_;
    small_vector<region> regions_;
};

} // namespace fusel::detail
