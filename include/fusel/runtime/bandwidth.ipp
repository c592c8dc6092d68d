#pragma once

#include <fusel/runtime/bandwidth.hpp>
#include <fusel/runtime/part.hpp>
#include <fusel/runtime/program_cache.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>

namespace fusel {

FUSEL_DETAIL_COLD FUSEL_DETAIL_API double measure_bandwidth(const cl::CommandQueue& queue) {
    using namespace detail;
    constexpr std::size_t mebibyte = std::size_t{1} << 20U, timed_runs = 3;
    constexpr const char* source = R"(
kernel void triad(global float4* a, global const float4* b, global const float4* c) {
    const size_t i = get_global_id(0);
    a[i] = b[i] + 0.5f * c[i];
})";
    part probe(queue);
    counters unreported;
    const cl::Kernel triad =
        program_cache(probe.context, probe.device, unreported).make_kernel(source, "triad", "the probe");

    // GPUs report only their first level of cache.
    const auto property = [&](cl_device_info name) {
        return static_cast<std::size_t>(device_property<cl_ulong>(probe.device, name));
    };
    const std::size_t least = is_of_type(probe.device, CL_DEVICE_TYPE_CPU) ? 64 * mebibyte : 256 * mebibyte;
    const std::size_t room = std::min(property(CL_DEVICE_MAX_MEM_ALLOC_SIZE), probe.pool.capacity / 8);
    const std::size_t bytes =
        std::bit_floor(std::min(std::max(least, 2 * property(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE)), room));

    std::array<cl::Buffer, 3> arrays;
    for (cl_uint k = 0; k < arrays.size(); ++k) {
        const cl_float4 value{{1.1F, 2.3F, 3.7F, 4.9F}};
        cl::Buffer& array = arrays.at(k) = probe.pool.take(bytes, 0);
        check(clEnqueueFillBuffer(queue(), array(), &value, sizeof value, 0, bytes, 0, nullptr, nullptr),
              "clEnqueueFillBuffer");
        check(clSetKernelArg(triad(), k, sizeof(cl_mem), static_cast<const void*>(&array())), "clSetKernelArg");
    }
    const auto run = [&](std::size_t times) {
        const std::size_t items = bytes / sizeof(cl_float4);
        const auto start = std::chrono::steady_clock::now();
        for (std::size_t k = 0; k < times; ++k)
            check(clEnqueueNDRangeKernel(queue(), triad(), 1, nullptr, &items, nullptr, 0, nullptr, nullptr),
                  "clEnqueueNDRangeKernel");
        check(clFinish(queue()), "clFinish");
        return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
    };
    run(1);
    return static_cast<double>(3 * bytes * timed_runs) / std::min({run(timed_runs), run(timed_runs), run(timed_runs)});
}

} // namespace fusel
