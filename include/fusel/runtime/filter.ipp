#pragma once

#include <fusel/runtime/filter.hpp>

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

namespace fusel {

namespace detail {

inline bool is_among(const cl::Device& device, const device_list& devices) {
    return std::any_of(devices.begin(), devices.end(), [&](const cl::Device& d) { return d() == device(); });
}

template <class Predicate> device_list devices_where(const device_list& devices, const Predicate& matches) {
    device_list kept;
    for (const cl::Device& device : devices)
        if (matches(device)) kept.push_back(device);
    return kept;
}

FUSEL_DETAIL_COLD FUSEL_DETAIL_API device_list devices_of_type(const device_list& devices, cl_device_type kind) {
    return devices_where(devices, [&](const cl::Device& d) { return is_of_type(d, kind); });
}

FUSEL_DETAIL_API device_list devices_with_double(const device_list& devices) {
    return devices_where(devices, [](const cl::Device& d) { return has_extension(d, "cl_khr_fp64"); });
}

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API bool mentions(std::string text, std::string part) {
    return contains(lower_case(std::move(text)), lower_case(std::move(part)));
}

FUSEL_DETAIL_COLD FUSEL_DETAIL_API device_list devices_by_environment(const device_list& devices) {
    const std::string wanted = lower_case(environment("FUSEL_DEVICE"));
    if (wanted.empty() || wanted == "all") return devices;
    if (wanted == "gpu") return devices_of_type<CL_DEVICE_TYPE_GPU>(devices);
    if (wanted == "cpu") return devices_of_type<CL_DEVICE_TYPE_CPU>(devices);
    // No machine has a hundred devices, so a longer number is part of a name, as in 4090.
    std::size_t position = 0;
    const char* end = wanted.data() + wanted.size();
    if (wanted.size() <= 2 && std::from_chars(wanted.data(), end, position).ptr == end)
        return position < devices.size() ? device_list{devices[position]} : device_list{};
    return devices_where(devices,
                         [&](const cl::Device& d) { return mentions(device_text(d, CL_DEVICE_NAME), wanted); });
}

FUSEL_DETAIL_COLD FUSEL_DETAIL_API void fail_to_find(std::string_view wanted, const device_list& found) {
    std::string list;
    for (const cl::Device& device : found) append(list, {list.empty() ? "" : "; ", describe(device)});
    fail<no_device>({"no OpenCL device matches ", wanted, " (found: ", found.empty() ? "none" : list,
                     "); install your GPU vendor's OpenCL driver, or PoCL (pocl-opencl-icd) for the CPU"});
}

inline device_list devices_of_same_platform(const device_list& devices, const cl::Device& model) {
    return devices_where(devices, [&](const cl::Device& d) {
        return device_property<cl_platform_id>(d, CL_DEVICE_PLATFORM) ==
               device_property<cl_platform_id>(model, CL_DEVICE_PLATFORM);
    });
}

/// How much the default context wants a GPU's platform. A card with memory of its own beats an integrated one, and a
/// vendor's own driver beats a general one that lists the same card.
FUSEL_DETAIL_COLD inline int preference_for(const cl::Device& gpu) {
    const std::string platform = lower_case(platform_text(gpu, CL_PLATFORM_NAME));
    bool is_general = false;
    for (const char* name : {"rusticl", "clover", "portable computing language", "openclon12", "clvk"})
        is_general = is_general || contains(platform, name);
    const int for_own_memory = shares_host_memory(gpu) ? 0 : 2;
    const int for_own_driver = is_general ? 0 : 1;
    return for_own_memory + for_own_driver;
}

/// The GPUs of one platform, since another platform may list the same card again. A GPU without `double` would keep
/// all the others from using it, so it counts only if none has `double`.
FUSEL_DETAIL_COLD inline device_list default_gpus(const device_list& gpus) {
    const device_list precise = devices_with_double(gpus);
    const device_list& candidates = precise.empty() ? gpus : precise;
    const cl::Device* best = candidates.data();
    for (const cl::Device& gpu : candidates)
        if (preference_for(gpu) > preference_for(*best)) best = &gpu;
    return devices_of_same_platform(candidates, *best);
}

FUSEL_DETAIL_COLD FUSEL_DETAIL_API device_list default_devices() {
    const device_list found = all_devices();
    if (const std::string wanted = environment("FUSEL_DEVICE"); !wanted.empty()) {
        device_list named = devices_by_environment(found);
        if (named.empty()) fail_to_find(concat({"FUSEL_DEVICE=", wanted}), found);
        return named;
    }
    if (found.empty()) fail_to_find("the default filter", found);
    if (const device_list gpus = devices_of_type<CL_DEVICE_TYPE_GPU>(found); !gpus.empty()) return default_gpus(gpus);
    if (device_list accelerators = devices_of_type<CL_DEVICE_TYPE_ACCELERATOR>(found); !accelerators.empty())
        return accelerators;
    return devices_of_same_platform(found, found[0]); // two platforms would offer the same CPU twice
}

} // namespace detail

namespace filter {

FUSEL_DETAIL_API selector::selector(constant fixed)
    : selector(fixed.select,
               fixed.name != nullptr ? fixed.name : "FUSEL_DEVICE=" + detail::environment("FUSEL_DEVICE")) {}

FUSEL_DETAIL_API selector operator&&(const selector& a, const selector& b) {
    return {selector::function([=](const detail::device_list& offered) { return b.select(a.select(offered)); }),
            detail::concat({a.description(), " && ", b.description()})};
}

FUSEL_DETAIL_API selector operator||(const selector& a, const selector& b) {
    const auto either = [=](const detail::device_list& offered) {
        const detail::device_list first = a.select(offered), second = b.select(offered);
        return detail::devices_where(
            offered, [&](const cl::Device& d) { return detail::is_among(d, first) || detail::is_among(d, second); });
    };
    return {selector::function(either), detail::concat({"(", a.description(), " || ", b.description(), ")"})};
}

FUSEL_DETAIL_API selector operator!(const selector& a) {
    const auto others = [=](const detail::device_list& offered) {
        const detail::device_list refused = a.select(offered);
        return detail::devices_where(offered, [&](const cl::Device& d) { return !detail::is_among(d, refused); });
    };
    return {selector::function(others), detail::concat({"!(", a.description(), ")"})};
}

FUSEL_DETAIL_API selector name(const std::string& part) {
    return {[=](const cl::Device& d) { return detail::mentions(detail::device_text(d, CL_DEVICE_NAME), part); },
            detail::concat({"name(", part, ")"})};
}

FUSEL_DETAIL_API selector vendor(const std::string& part) {
    return {[=](const cl::Device& d) { return detail::mentions(detail::device_text(d, CL_DEVICE_VENDOR), part); },
            detail::concat({"vendor(", part, ")"})};
}

FUSEL_DETAIL_API selector platform(const std::string& part) {
    return {[=](const cl::Device& d) { return detail::mentions(detail::platform_text(d, CL_PLATFORM_NAME), part); },
            detail::concat({"platform(", part, ")"})};
}

FUSEL_DETAIL_API selector extension(const std::string& whole_name) {
    return {[=](const cl::Device& d) { return detail::has_extension(d, whole_name); },
            detail::concat({"extension(", whole_name, ")"})};
}

FUSEL_DETAIL_API selector count(std::size_t n) {
    const auto first = [n](detail::device_list offered) {
        offered.resize(std::min(n, offered.size()));
        return offered;
    };
    return {selector::function(first), detail::concat({"count(", n, ")"})};
}

FUSEL_DETAIL_API selector position(std::size_t i) {
    const auto one = [i](const detail::device_list& offered) {
        return i < offered.size() ? detail::device_list{offered[i]} : detail::device_list{};
    };
    return {selector::function(one), detail::concat({"position(", i, ")"})};
}

} // namespace filter

} // namespace fusel
