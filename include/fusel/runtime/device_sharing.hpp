#pragma once

// Which devices may share OpenCL objects.
//
// OpenCL lets all devices of a platform share one context, but real drivers handle that badly. Mesa's and Intel's
// allocate each buffer on every device of the context, so two cards would hold no more than one. Older versions of Mesa
// never move a buffer from one device to another, and NVIDIA's GPUs lock each other out.

#include <fusel/runtime/device_info.hpp>
#include <fusel/runtime/traits_of.hpp>

#include <string>

namespace fusel::detail {

/// The device of which this one is a sub-device, or the device itself.
FUSEL_DETAIL_COLD inline cl_device_id physical_device(const cl::Device& device) {
    constexpr cl_device_info parent_device = 0x1042; // headers for OpenCL 1.1 have no name for it
    cl_device_id whole = device();
    while (auto* parent = query<cl_device_id>(clGetDeviceInfo, whole, parent_device)) whole = parent;
    return whole;
}

/// Whether fusel puts two devices into one OpenCL context.
FUSEL_DETAIL_COLD inline bool belong_in_one_context(const cl::Device& a, const cl::Device& b) {
    if (physical_device(a) == physical_device(b)) return true;
    const bool same_platform = device_property<cl_platform_id>(a, CL_DEVICE_PLATFORM) ==
                               device_property<cl_platform_id>(b, CL_DEVICE_PLATFORM);
    return same_platform && is_pocl(a);
}

/// Whether the driver is known to move a buffer to whichever device of its context uses it next.
FUSEL_DETAIL_COLD inline bool migrates_buffers(const cl::Device& device) {
    const std::string platform = platform_text(device, CL_PLATFORM_NAME);
    for (const char* known : {"Portable Computing Language", "NVIDIA", "Intel", "AMD Accelerated"})
        if (contains(platform, known)) return true;
    return false;
}

} // namespace fusel::detail
