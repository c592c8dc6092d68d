#pragma once

#include <fusel/runtime/process.hpp>
#include <fusel/runtime/queues.hpp>

#include <cstddef>
#include <vector>

namespace fusel::detail {

FUSEL_DETAIL_COLD FUSEL_DETAIL_API cl::CommandQueue make_queue(cl_context context, const cl::Device& device) {
    cl_int status = CL_SUCCESS;
    // The call is deprecated for users who target OpenCL 2, but it is the only one that every driver has.
#if defined(__GNUC__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#endif
    cl::CommandQueue queue(clCreateCommandQueue(context, device(), 0, &status));
#if defined(__GNUC__)
#pragma GCC diagnostic pop
#endif
    check(status, "clCreateCommandQueue");
    return queue;
}

FUSEL_DETAIL_COLD FUSEL_DETAIL_API queues_with_contexts make_queues(const std::vector<cl::Device>& devices) {
    process::refuse_after_fork();
    queues_with_contexts queues;
    std::vector<cl::Context>& contexts = queues.contexts;
    contexts.resize(devices.size());
    for (std::size_t d = 0; d < devices.size(); ++d) {
        if (devices[d]() == nullptr) fail<invalid_argument>({"device ", d, " is null"});
        std::size_t first = 0;
        while (devices[first]() != devices[d]()) ++first;
        cl_int status = CL_SUCCESS;
        if (first == d)
            contexts[d] = cl::Context(clCreateContext(nullptr, 1, &devices[d](), nullptr, nullptr, &status));
        check(status, "clCreateContext");
        queues.push_back(make_queue(contexts[first](), devices[d]));
    }
    return queues;
}

} // namespace fusel::detail
