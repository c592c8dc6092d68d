#pragma once

// VkFFT itself, with limits that CPU drivers can meet. Include this before <vkFFT.h>.

#include <fusel/runtime/device_info.hpp>

#include <algorithm>
#include <cstddef>

namespace fusel::detail {

/// VkFFT takes all the work-items and local memory that a device reports, and has no setting for less. On a CPU, that
/// overflows the stack of PoCL's threads, so there it is told a GPU's figures.
inline cl_int device_info_for_vkfft(cl_device_id device, cl_device_info name, std::size_t bytes, void* value,
                                    std::size_t* written) {
    constexpr std::size_t most_items = 256;
    constexpr cl_ulong most_local_bytes = 32768;
    cl_device_type kind = 0;
    cl_int status = clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof kind, &kind, nullptr);
    if (status == CL_SUCCESS) status = clGetDeviceInfo(device, name, bytes, value, written);
    if (status != CL_SUCCESS || kind != CL_DEVICE_TYPE_CPU || value == nullptr) return status;
    const auto limit = [&]<class T>(T most) {
        for (std::size_t k = 0; k < bytes / sizeof(T); ++k)
            static_cast<T*>(value)[k] = std::min(static_cast<T*>(value)[k], most);
    };
    if (name == CL_DEVICE_MAX_WORK_GROUP_SIZE || name == CL_DEVICE_MAX_WORK_ITEM_SIZES) limit(most_items);
    if (name == CL_DEVICE_LOCAL_MEM_SIZE) limit(most_local_bytes);
    return status;
}

} // namespace fusel::detail

#if defined(VKFFT_BACKEND) && VKFFT_BACKEND != 3
#error "fusel needs VkFFT's OpenCL back end: VKFFT_BACKEND must be 3"
#elif !defined(VKFFT_BACKEND)
#define VKFFT_BACKEND 3 // NOLINT(*-macro-to-enum)
#endif
#define clGetDeviceInfo ::fusel::detail::device_info_for_vkfft // NOLINT(*-identifier-naming)
#include <vkFFT.h>
#undef clGetDeviceInfo
