#pragma once

#include <fusel/base/small_vector.hpp>
#include <fusel/runtime/device_info.hpp>

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace fusel::detail {

FUSEL_DETAIL_API std::string environment(const char* name) {
    const char* value = std::getenv(name); // NOLINT(concurrency-mt-unsafe): fusel never sets one
    return value != nullptr ? value : "";
}

FUSEL_DETAIL_COLD FUSEL_DETAIL_API bool switched_on(const char* name) {
    const std::string value = lower_case(environment(name));
    return !value.empty() && value != "0" && value != "off";
}

FUSEL_DETAIL_COLD FUSEL_DETAIL_API std::string device_text(const cl::Device& device, cl_device_info name) {
    return query_text(clGetDeviceInfo, device(), name);
}

FUSEL_DETAIL_COLD FUSEL_DETAIL_API std::string platform_text(const cl::Device& device, cl_platform_info name) {
    return query_text(clGetPlatformInfo, device_property<cl_platform_id>(device, CL_DEVICE_PLATFORM), name);
}

FUSEL_DETAIL_API bool is_of_type(const cl::Device& device, cl_device_type kind) {
    return (device_property<cl_device_type>(device, CL_DEVICE_TYPE) & kind) != 0;
}

FUSEL_DETAIL_COLD FUSEL_DETAIL_API bool has_extension(const cl::Device& device, std::string_view name) {
    return contains(concat({" ", device_text(device, CL_DEVICE_EXTENSIONS), " "}), concat({" ", name, " "}));
}

FUSEL_DETAIL_COLD FUSEL_DETAIL_API bool shares_host_memory(const cl::Device& device) {
    return device_property<cl_bool>(device, CL_DEVICE_HOST_UNIFIED_MEMORY) == CL_TRUE;
}

FUSEL_DETAIL_COLD FUSEL_DETAIL_API std::string describe(const cl::Device& device) {
    const char* other = is_of_type(device, CL_DEVICE_TYPE_CPU) ? "a CPU" : "an accelerator";
    return concat(
        {device_text(device, CL_DEVICE_NAME), ", ", is_of_type(device, CL_DEVICE_TYPE_GPU) ? "a GPU" : other});
}

FUSEL_DETAIL_COLD FUSEL_DETAIL_API void fail_call_on(const cl::Device& device, cl_int status, std::string_view call) {
    fail_call(status, concat({call, " on ", device_text(device, CL_DEVICE_NAME)}));
}

FUSEL_DETAIL_COLD FUSEL_DETAIL_API std::string identity_of(const cl::Device& device) {
    return concat({platform_text(device, CL_PLATFORM_VERSION), "\n", device_text(device, CL_DEVICE_VENDOR), "\n",
                   device_text(device, CL_DEVICE_NAME), "\n", device_text(device, CL_DEVICE_VERSION), "\n",
                   device_text(device, CL_DRIVER_VERSION), "\n"});
}

FUSEL_DETAIL_COLD FUSEL_DETAIL_API std::vector<cl::Device> all_devices() {
    cl_uint count = 0;
    if (clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
    small_vector<cl_platform_id> platforms(count);
    check(clGetPlatformIDs(count, platforms.data(), nullptr), "clGetPlatformIDs");
    std::vector<cl::Device> devices;
    for (const cl_device_type kind :
         std::array<cl_device_type, 3>{CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ACCELERATOR, CL_DEVICE_TYPE_CPU}) {
        for (cl_platform_id platform : platforms) {
            if (clGetDeviceIDs(platform, kind, 0, nullptr, &count) != CL_SUCCESS || count == 0) continue;
            small_vector<cl_device_id> ids(count);
            check(clGetDeviceIDs(platform, kind, count, ids.data(), nullptr), "clGetDeviceIDs");
            for (cl_device_id id : ids)
                if (std::none_of(devices.begin(), devices.end(), [&](const cl::Device& d) { return d() == id; }))
                    devices.emplace_back(id, true);
        }
    }
    return devices;
}

} // namespace fusel::detail
