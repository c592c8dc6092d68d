#pragma once

// VkFFT itself, with limits and kernels that suit CPU drivers too. Include this before <vkFFT.h>.

#include <fusel/runtime/device_info.hpp>
#include <fusel/runtime/traits_of.hpp>

#include <algorithm>
#include <array>
#include <clocale>
#include <cstddef>
#include <locale.h> // NOLINT(*-deprecated-headers): it has POSIX's locales of one thread
#include <string>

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

/// PoCL 7.1 does not keep a loaded value across a barrier, but loads it again, by which time VkFFT has reused the
/// memory. It may not repeat a volatile load, so from PoCL 6 on, all of a kernel's memory is declared volatile.
inline cl_program program_for_vkfft(cl_context context, cl_uint count, const char** texts, const std::size_t* lengths,
                                    cl_int* status) {
    std::string source;
    if (pocl_release(cl::Context(context, true).getInfo<CL_CONTEXT_DEVICES>().at(0)) >= 6)
        source = "#define __local volatile __local\n#define __global volatile __global\n";
    for (cl_uint k = 0; k < count; ++k) source.append(texts[k], lengths[k]);
    const char* whole = source.c_str();
    return clCreateProgramWithSource(context, 1, &whole, nullptr, status);
}

/// VkFFT prints numbers into its kernels, and would set the whole process's locale for that. It gets this instead.
inline char* locale_for_vkfft() {
    static std::array<char, 2> name{'C'};
    return name.data();
}

/// Gives this thread the "C" locale for as long as it lives.
class classic_locale {
public:
    classic_locale(const classic_locale&) = delete;
    classic_locale& operator=(const classic_locale&) = delete;
#ifdef _WIN32
    classic_locale() : mode_(_configthreadlocale(_ENABLE_PER_THREAD_LOCALE)), before_(std::setlocale(LC_ALL, nullptr)) {
        std::setlocale(LC_ALL, "C");
    }
    ~classic_locale() {
        std::setlocale(LC_ALL, before_.c_str());
        _configthreadlocale(mode_);
    }

private:
    int mode_;
    std::string before_;
#else
    classic_locale() : own_(newlocale(LC_ALL_MASK, "C", nullptr)), before_(uselocale(own_)) {}
    ~classic_locale() {
        uselocale(before_);
        freelocale(own_);
    }

private:
    locale_t own_, before_;
#endif
};

} // namespace fusel::detail

#if defined(VKFFT_BACKEND) && VKFFT_BACKEND != 3
#error "fusel needs VkFFT's OpenCL back end: VKFFT_BACKEND must be 3"
#elif !defined(VKFFT_BACKEND)
#define VKFFT_BACKEND 3 // NOLINT(*-macro-to-enum)
#endif
#define setlocale(category, name) ::fusel::detail::locale_for_vkfft() // NOLINT(*-identifier-naming)
#define clGetDeviceInfo ::fusel::detail::device_info_for_vkfft        // NOLINT(*-identifier-naming)
#define clCreateProgramWithSource ::fusel::detail::program_for_vkfft  // NOLINT(*-identifier-naming)
#include <vkFFT.h>
#undef clCreateProgramWithSource
#undef clGetDeviceInfo
#undef setlocale
