#pragma once

#include <fusel/base/small_vector.hpp>
#include <fusel/runtime/device_info.hpp>
#include <fusel/runtime/device_sharing.hpp>
#include <fusel/runtime/process.hpp>
#include <fusel/runtime/queues.hpp>

#include <algorithm>
#include <cstddef>
#include <vector>

namespace fusel::detail {

FUSEL_DETAIL_COLD FUSEL_DETAIL_API cl::CommandQueue make_queue(cl_context context, const cl::Device& device,
                                                               cl_command_queue_properties properties) {
    if (process::get().activity.is_on) properties |= CL_QUEUE_PROFILING_ENABLE;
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

/// A new OpenCL context for `device` and those of `others` that belong with it.
FUSEL_DETAIL_COLD inline cl::Context make_opencl_context(const cl::Device& device,
                                                         const std::vector<cl::Device>& others) {
    small_vector<cl_device_id> members{device()};
    for (const cl::Device& other : others) {
        const bool is_listed = std::find(members.begin(), members.end(), other()) != members.end();
        if (!is_listed && belong_in_one_context(device, other)) members.push_back(other());
    }
    cl_int status = CL_SUCCESS;
    cl::Context made(
        clCreateContext(nullptr, static_cast<cl_uint>(members.size()), members.data(), nullptr, nullptr, &status));
    check_on(device, status, "clCreateContext");
    return made;
}

FUSEL_DETAIL_COLD FUSEL_DETAIL_API queues_with_contexts make_queues(const std::vector<cl::Device>& devices,
                                                                    cl_command_queue_properties properties) {
    process::refuse_after_fork();
    for (std::size_t d = 0; d < devices.size(); ++d)
        if (devices[d]() == nullptr) fail<invalid_argument>({"device ", d, " is null"});
    queues_with_contexts queues;
    for (std::size_t d = 0; d < devices.size(); ++d) {
        std::size_t first = 0;
        while (!belong_in_one_context(devices[first], devices[d])) ++first;
        queues.contexts.push_back(first == d ? make_opencl_context(devices[d], devices) : queues.contexts[first]);
        queues.push_back(make_queue(queues.contexts[d](), devices[d], properties));
    }
    return queues;
}

} // namespace fusel::detail
