#pragma once

#include <fusel/base/small_vector.hpp>
#include <fusel/runtime/device_info.hpp>
#include <fusel/runtime/process.hpp>
#include <fusel/runtime/queues.hpp>

#include <algorithm>
#include <cstddef>
#include <vector>

namespace fusel::detail {

FUSEL_DETAIL_COLD FUSEL_DETAIL_API cl::CommandQueue make_queue(cl_context context, const cl::Device& device,
                                                               cl_command_queue_properties properties) {
    cl_int status = CL_SUCCESS;
    // The call is deprecated for users who target OpenCL 2, but it is the only one that every driver has.
#if defined(__GNUC__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#endif
    cl::CommandQueue queue(clCreateCommandQueue(context, device(), properties, &status));
#if defined(__GNUC__)
#pragma GCC diagnostic pop
#endif
    check(status, "clCreateCommandQueue");
    return queue;
}

FUSEL_DETAIL_COLD FUSEL_DETAIL_API queues_with_contexts make_queues(const std::vector<cl::Device>& devices,
                                                                    cl_command_queue_properties properties) {
    process::refuse_after_fork();
    queues_with_contexts queues;
    std::vector<cl::Context>& contexts = queues.contexts;
    contexts.resize(devices.size());
    for (std::size_t d = 0; d < devices.size(); ++d)
        if (devices[d]() == nullptr) fail<invalid_argument>({"device ", d, " is null"});
    const auto platform = [&](std::size_t d) {
        return device_property<cl_platform_id>(devices[d], CL_DEVICE_PLATFORM);
    };
    for (std::size_t d = 0; d < devices.size(); ++d) {
        std::size_t first = 0;
        while (platform(first) != platform(d)) ++first;
        if (first == d) {
            small_vector<cl_device_id> members;
            for (std::size_t e = d; e < devices.size(); ++e)
                if (platform(e) == platform(d) &&
                    std::find(members.begin(), members.end(), devices[e]()) == members.end())
                    members.push_back(devices[e]());
            cl_int status = CL_SUCCESS;
            contexts[d] = cl::Context(clCreateContext(nullptr, static_cast<cl_uint>(members.size()), members.data(),
                                                      nullptr, nullptr, &status));
            check(status, "clCreateContext");
        }
        queues.push_back(make_queue(contexts[first](), devices[d], properties));
    }
    return queues;
}

} // namespace fusel::detail
