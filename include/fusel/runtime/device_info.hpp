#pragma once

#include <fusel/runtime/opencl.hpp>

#include <cstdlib>
#include <string>
#include <vector>

namespace fusel::detail {

/// An environment variable; empty if it is not set.
std::string environment(const char* name);

/// Whether a variable is set to anything but `0` or `off`.
bool switched_on(const char* name);

template <class T> T device_property(const cl::Device& device, cl_device_info name) {
    return query<T>(clGetDeviceInfo, device(), name);
}

std::string device_text(const cl::Device& device, cl_device_info name);

std::string platform_text(const cl::Device& device, cl_platform_info name);

bool is_of_type(const cl::Device& device, cl_device_type kind);

bool has_extension(const cl::Device& device, std::string_view name);

/// Whether the device works in the host's memory, as a CPU and an integrated GPU do.
bool shares_host_memory(const cl::Device& device);

std::string describe(const cl::Device& device);

[[noreturn]] void fail_call_on(const cl::Device& device, cl_int status, std::string_view call);

/// As `check`, for a call that concerns one device. The error names that device.
inline void check_on(const cl::Device& device, cl_int status, const char* call) {
    if (status != CL_SUCCESS) fail_call_on(device, status, call);
}

/// What a compiled program depends on.
std::string identity_of(const cl::Device& device);

/// Every device of every platform: the GPUs, then the accelerators, then the rest.
std::vector<cl::Device> all_devices();

} // namespace fusel::detail

#ifndef FUSEL_COMPILED
#include <fusel/runtime/device_info.ipp>
#endif
