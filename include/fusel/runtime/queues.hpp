#pragma once

#include <fusel/runtime/opencl.hpp>

#include <vector>

namespace fusel::detail {

/// Intel's driver refuses an OpenCL context that only its queues still hold.
struct queues_with_contexts : std::vector<cl::CommandQueue> {
    std::vector<cl::Context> contexts;
};

cl::CommandQueue make_queue(cl_context context, const cl::Device& device, cl_command_queue_properties properties = 0);

/// A queue for each device. Each physical device gets an OpenCL context of its own; `device_sharing.hpp` says why.
queues_with_contexts make_queues(const std::vector<cl::Device>& devices, cl_command_queue_properties properties = 0);

} // namespace fusel::detail

#ifndef FUSEL_COMPILED
#include <fusel/runtime/queues.ipp>
#endif
