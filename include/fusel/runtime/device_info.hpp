#pragma once

#include <fusel/codegen/schedule.hpp>
#include <fusel/runtime/opencl.hpp>

#include <algorithm>
#include <cstdlib>
#include <string>
#include <vector>

namespace fusel::detail {

/// An environment variable; empty if it is not set.
inline std::string environment(const char* name) {
    const char* value = std::getenv(name); // NOLINT(concurrency-mt-unsafe): fusel never sets one
    return value != nullptr ? value : "";
}

/// Whether a variable is set to anything but `0` or `off`.
FUSEL_DETAIL_COLD inline bool switched_on(const char* name) {
    const std::string value = lower_case(environment(name));
    return !value.empty() && value != "0" && value != "off";
}

template <class T> T device_property(const cl::Device& device, cl_device_info name) {
    return query<T>(clGetDeviceInfo, device(), name);
}

FUSEL_DETAIL_COLD inline std::string device_text(const cl::Device& device, cl_device_info name) {
    return query_text(clGetDeviceInfo, device(), name);
}

FUSEL_DETAIL_COLD inline std::string platform_text(const cl::Device& device, cl_platform_info name) {
    return query_text(clGetPlatformInfo, device_property<cl_platform_id>(device, CL_DEVICE_PLATFORM), name);
}

inline bool is_of_type(const cl::Device& device, cl_device_type kind) {
    return (device_property<cl_device_type>(device, CL_DEVICE_TYPE) & kind) != 0;
}

FUSEL_DETAIL_COLD inline bool has_extension(const cl::Device& device, std::string_view name) {
    return contains(concat({" ", device_text(device, CL_DEVICE_EXTENSIONS), " "}), concat({" ", name, " "}));
}

FUSEL_DETAIL_COLD inline std::string describe(const cl::Device& device) {
    const char* other = is_of_type(device, CL_DEVICE_TYPE_CPU) ? "a CPU" : "an accelerator";
    return concat(
        {device_text(device, CL_DEVICE_NAME), ", ", is_of_type(device, CL_DEVICE_TYPE_GPU) ? "a GPU" : other});
}

/// What a compiled program depends on.
FUSEL_DETAIL_COLD inline std::string identity_of(const cl::Device& device) {
    return concat({platform_text(device, CL_PLATFORM_VERSION), "\n", device_text(device, CL_DEVICE_VENDOR), "\n",
                   device_text(device, CL_DEVICE_NAME), "\n", device_text(device, CL_DEVICE_VERSION), "\n",
                   device_text(device, CL_DRIVER_VERSION), "\n"});
}

/// Every device of every platform: the GPUs, then the accelerators, then the rest.
FUSEL_DETAIL_COLD inline std::vector<cl::Device> all_devices() {
    cl_uint count = 0;
    if (clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
    std::vector<cl_platform_id> platforms(count);
    check(clGetPlatformIDs(count, platforms.data(), nullptr), "clGetPlatformIDs");
    std::vector<cl::Device> devices;
    for (const cl_device_type kind :
         std::array<cl_device_type, 3>{CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ACCELERATOR, CL_DEVICE_TYPE_CPU}) {
        for (cl_platform_id platform : platforms) {
            if (clGetDeviceIDs(platform, kind, 0, nullptr, &count) != CL_SUCCESS || count == 0) continue;
            std::vector<cl_device_id> ids(count);
            check(clGetDeviceIDs(platform, kind, count, ids.data(), nullptr), "clGetDeviceIDs");
            for (cl_device_id id : ids)
                if (std::none_of(devices.begin(), devices.end(), [&](const cl::Device& d) { return d() == id; }))
                    devices.emplace_back(id, true);
        }
    }
    return devices;
}

FUSEL_DETAIL_COLD inline device_traits traits_of(const cl::Device& device) {
    const std::string forced = lower_case(environment("FUSEL_SCHEDULE"));
    if (!forced.empty() && forced != "gpu" && forced != "cpu")
        fail<invalid_argument>({"FUSEL_SCHEDULE is '", forced, "'; it must be gpu or cpu"});
    const bool is_cpu = is_of_type(device, CL_DEVICE_TYPE_CPU) && !is_of_type(device, CL_DEVICE_TYPE_GPU);
    const bool is_nvidia = contains(platform_text(device, CL_PLATFORM_NAME), "NVIDIA");
    const std::size_t lanes = device_property<cl_uint>(device, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT);
    return {
        .gpu_schedule = forced.empty() ? !is_cpu : forced == "gpu",
        .has_double = has_extension(device, "cl_khr_fp64"),
        .has_wide_atomics = has_extension(device, "cl_khr_int64_base_atomics"),
        // OpenCL does not promise it. NVIDIA's GPUs keep a started group resident, and a CPU gives it a thread.
        .groups_progress = is_cpu || is_nvidia,
        .has_ptx = is_nvidia,
        .compute_units = device_property<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS),
        .max_group = device_property<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE),
        .local_bytes = static_cast<std::size_t>(device_property<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE)),
        .vector_bytes = std::bit_floor(std::max<std::size_t>(lanes, 4)) * sizeof(float),
        .argument_bytes = device_property<std::size_t>(device, CL_DEVICE_MAX_PARAMETER_SIZE),
    };
}

} // namespace fusel::detail
