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

std::string describe(const cl::Device& device);

/// What a compiled program depends on.
std::string identity_of(const cl::Device& device);

/// Every device of every platform: the GPUs, then the accelerators, then the rest.
std::vector<cl::Device> all_devices();

} // namespace fusel::detail

#ifndef FUSEL_COMPILED
#include <fusel/runtime/device_info.ipp>
#endif
