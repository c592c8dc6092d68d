#pragma once

#include <fusel/codegen/device_traits.hpp>
#include <fusel/runtime/device_info.hpp>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace fusel::detail {

inline bool is_pocl(const cl::Device& device) {
    return contains(platform_text(device, CL_PLATFORM_NAME), "Portable Computing Language");
}

/// The major version of PoCL; 0 for any other driver.
FUSEL_DETAIL_COLD inline int pocl_release(const cl::Device& device) {
    constexpr std::string_view name = "PoCL ";
    const std::string version = platform_text(device, CL_PLATFORM_VERSION);
    int release = 0;
    if (const std::size_t at = version.find(name); at != std::string::npos)
        std::from_chars(version.data() + at + name.size(), version.data() + version.size(), release);
    return release;
}

inline bool is_nvidia(const cl::Device& device) { return contains(platform_text(device, CL_PLATFORM_NAME), "NVIDIA"); }

/// The widths of sub-groups that a kernel may ask for.
FUSEL_DETAIL_COLD inline std::vector<std::size_t> sub_group_widths(const cl::Device& device) {
    constexpr cl_device_info sizes_intel = 0x4108;
    std::vector<std::size_t> widths(16);
    if (has_extension(device, "cl_intel_required_subgroup_size"))
        clGetDeviceInfo(device(), sizes_intel, widths.size() * sizeof(std::size_t), widths.data(), nullptr);
    std::erase(widths, 0);
    return widths;
}

/// Sub-groups need OpenCL C 2.0 or 3.0. Some devices of OpenCL 1.2 list the extension all the same.
FUSEL_DETAIL_COLD inline bool has_sub_groups(const cl::Device& device) {
    if (device_text(device, CL_DEVICE_VERSION).starts_with("OpenCL 1")) return false;
    return has_extension(device, "cl_khr_subgroup_shuffle") || has_extension(device, "cl_khr_subgroups");
}

FUSEL_DETAIL_COLD inline device_traits traits_of(const cl::Device& device) {
    const std::string forced = lower_case(environment("FUSEL_SCHEDULE"));
    if (!forced.empty() && forced != "gpu" && forced != "cpu")
        fail<invalid_argument>({"FUSEL_SCHEDULE is '", forced, "'; it must be gpu or cpu"});
    const bool is_cpu = is_of_type(device, CL_DEVICE_TYPE_CPU) && !is_of_type(device, CL_DEVICE_TYPE_GPU);
    const bool is_llvmpipe = contains(device_text(device, CL_DEVICE_NAME), "llvmpipe");
    const std::string platform = platform_text(device, CL_PLATFORM_NAME);
    constexpr cl_device_info compute_capability = 0x4000; // its major number, by cl_nv_device_attribute_query
    cl_uint generation = 5;
    if (is_nvidia(device)) clGetDeviceInfo(device(), compute_capability, sizeof generation, &generation, nullptr);
    const std::size_t lanes = device_property<cl_uint>(device, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT);
    std::size_t asked = 0;
    for (const std::size_t width : sub_group_widths(device)) asked = width <= 32 ? std::max(asked, width) : asked;
    // AMD's compiler chooses between wavefronts of 32 and 64.
    const std::size_t in_step = !is_cpu && has_extension(device, "cl_amd_device_attribute_query") ? 32 : asked;
    // OpenCL does not promise that a started group makes progress. NVIDIA's GPUs keep it resident, and these drivers
    // give it a CPU's thread.
    const bool gives_groups_threads =
        is_cpu && (is_pocl(device) || contains(platform, "Intel") || contains(platform, "Oclgrind"));
    const bool gpu_schedule = forced.empty() ? !is_cpu : forced == "gpu";
    return {
        .gpu_schedule = gpu_schedule,
        .has_double = has_extension(device, "cl_khr_fp64"),
        .has_wide_atomics = has_extension(device, "cl_khr_int64_base_atomics"),
        .groups_progress = is_nvidia(device) || gives_groups_threads,
        .has_ptx = is_nvidia(device),
        .loses_signs = is_llvmpipe,
        .mishandles_gaps = is_llvmpipe,
        .mixes_lanes = is_pocl(device),
        .repeats_lone_items = pocl_release(device) >= 6,
        .reorders_sums = is_cpu && contains(platform, "Intel"),
        .has_grid_barrier = is_nvidia(device) && generation >= 7, // older ones have no acquiring load
        .compute_units = device_property<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS),
        .max_group = device_property<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE),
        .local_bytes = static_cast<std::size_t>(device_property<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE)),
        .vector_bytes = std::bit_floor(std::max<std::size_t>(lanes, 4)) * sizeof(float),
        .argument_bytes = device_property<std::size_t>(device, CL_DEVICE_MAX_PARAMETER_SIZE),
        .ptx_architecture = std::size_t{10} * generation,
        .most_iterations = is_llvmpipe ? 65535U : 0U,
        // AMD's driver counts work-items in 32 bits. Only NVIDIA's is known not to.
        .most_work_items = gpu_schedule && !is_nvidia(device) ? UINT32_MAX : device_traits::unlimited,
        .sub_group_width = has_sub_groups(device) ? in_step : 0,
        .sets_sub_group_width = asked != 0,
        .has_shuffles = has_extension(device, "cl_khr_subgroup_shuffle"),
        .has_ballots = has_extension(device, "cl_khr_subgroup_ballot"),
        .has_opencl_3 = !device_text(device, CL_DEVICE_VERSION).starts_with("OpenCL 2"),
    };
}

} // namespace fusel::detail
