#pragma once

#include <fusel/runtime/opencl.hpp>
#include <fusel/runtime/process.hpp>

#include <cstddef>
#include <functional>
#include <map>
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
        while (!regions_.empty()) release(regions_.begin()->first);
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
        regions_[static_cast<std::byte*>(start)] = {std::move(buffer), bytes};
        return static_cast<std::byte*>(start);
    }

    FUSEL_DETAIL_COLD void release(std::byte* start) noexcept {
        if (process::exiting()) return;
        const std::lock_guard lock(mutex_);
        const auto found = regions_.find(start);
        clEnqueueUnmapMemObject(queue_, found->second.buffer(), start, 0, nullptr, nullptr);
        clFinish(queue_);
        regions_.erase(found);
    }

    [[nodiscard]] bool holds(const std::byte* address) {
        const std::lock_guard lock(mutex_);
        const auto found = regions_.lower_bound(address);
        return found != regions_.end() && std::less<>{}(address, found->first + found->second.bytes);
    }

private:
    struct region { // NOLINT(*-exception-escape): where the user has turned on the exceptions of cl::Buffer
        cl::Buffer buffer;
        std::size_t bytes = 0;
    };
    cl_context context_;
    cl_command_queue queue_;
    std::mutex mutex_;
    std::map<std::byte*, region, std::greater<>> regions_;
};

} // namespace fusel::detail
