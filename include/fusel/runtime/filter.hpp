#pragma once

#include <fusel/runtime/device_info.hpp>

#include <charconv>
#include <concepts>
#include <functional>
#include <string>
#include <utility>
#include <vector>

namespace fusel::detail {

using device_list = std::vector<cl::Device>;

/// A filter that needs no construction, so that static objects can use it.
struct fixed_filter {
    device_list (*select)(const device_list&);
    const char* name;
};

template <class Predicate> device_list devices_where(const device_list& devices, const Predicate& matches) {
    device_list kept;
    for (const cl::Device& device : devices)
        if (matches(device)) kept.push_back(device);
    return kept;
}

inline bool is_among(const cl::Device& device, const device_list& devices) {
    return std::any_of(devices.begin(), devices.end(), [&](const cl::Device& d) { return d() == device(); });
}

template <cl_device_type Kind> FUSEL_DETAIL_COLD device_list devices_of_type(const device_list& devices) {
    return devices_where(devices, [](const cl::Device& d) { return is_of_type(d, Kind); });
}

inline bool mentions(std::string text, std::string part) {
    return contains(lower_case(std::move(text)), lower_case(std::move(part)));
}

FUSEL_DETAIL_COLD inline device_list devices_by_environment(const device_list& devices) {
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

[[noreturn]] FUSEL_DETAIL_COLD inline void fail_to_find(std::string_view wanted, const device_list& found) {
    std::string list;
    for (const cl::Device& device : found) append(list, {list.empty() ? "" : "; ", describe(device)});
    fail<no_device>({"no OpenCL device matches ", wanted, " (found: ", found.empty() ? "none" : list,
                     "); install your GPU vendor's OpenCL driver, or PoCL (pocl-opencl-icd) for the CPU"});
}

/// The devices of the default context.
FUSEL_DETAIL_COLD inline device_list default_devices() {
    const device_list found = all_devices();
    const std::string wanted = environment("FUSEL_DEVICE");
    device_list chosen = wanted.empty() ? devices_of_type<CL_DEVICE_TYPE_GPU>(found) : devices_by_environment(found);
    if (chosen.empty() && wanted.empty()) chosen = devices_of_type<CL_DEVICE_TYPE_ACCELERATOR>(found);
    // Two platforms would offer the same CPU twice.
    if (chosen.empty() && wanted.empty())
        chosen = devices_where(found, [&](const cl::Device& d) {
            return device_property<cl_platform_id>(d, CL_DEVICE_PLATFORM) ==
                   device_property<cl_platform_id>(found[0], CL_DEVICE_PLATFORM);
        });
    if (chosen.empty()) fail_to_find(wanted.empty() ? "the default filter" : concat({"FUSEL_DEVICE=", wanted}), found);
    return chosen;
}

} // namespace fusel::detail

/// Filters choose among all devices, which are listed GPUs first and otherwise in the drivers' order.
namespace fusel::filter {

/// A filter with a name of its own, such as `filter::gpu`.
struct constant : detail::fixed_filter {};

/// Any filter. One is made from a predicate on `cl::Device` where needed.
class selector {
public:
    using function = std::function<detail::device_list(const detail::device_list&)>;

    selector(function select, std::string description)
        : select_(std::move(select)), description_(std::move(description)) {}
    selector(constant fixed)
        : selector(fixed.select,
                   fixed.name != nullptr ? fixed.name : "FUSEL_DEVICE=" + detail::environment("FUSEL_DEVICE")) {}
    template <std::predicate<const cl::Device&> Predicate>
    selector(Predicate matches, std::string description = "a predicate")
        : select_([matches](const detail::device_list& offered) mutable {
              return detail::devices_where(offered, [&](const cl::Device& d) { return matches(d); });
          }),
          description_(std::move(description)) {}

    /// The devices that pass, in their order.
    [[nodiscard]] std::vector<cl::Device> select(const std::vector<cl::Device>& devices) const {
        return select_(devices);
    }
    [[nodiscard]] const std::string& description() const { return description_; }

private:
    function select_;
    std::string description_;
};

/// `b` chooses among what `a` left, so `gpu && count(1)` is the first GPU.
inline selector operator&&(const selector& a, const selector& b) {
    return {selector::function([=](const detail::device_list& offered) { return b.select(a.select(offered)); }),
            detail::concat({a.description(), " && ", b.description()})};
}

inline selector operator||(const selector& a, const selector& b) {
    const auto either = [=](const detail::device_list& offered) {
        const detail::device_list first = a.select(offered), second = b.select(offered);
        return detail::devices_where(
            offered, [&](const cl::Device& d) { return detail::is_among(d, first) || detail::is_among(d, second); });
    };
    return {selector::function(either), detail::concat({"(", a.description(), " || ", b.description(), ")"})};
}

inline selector operator!(const selector& a) {
    const auto others = [=](const detail::device_list& offered) {
        const detail::device_list refused = a.select(offered);
        return detail::devices_where(offered, [&](const cl::Device& d) { return !detail::is_among(d, refused); });
    };
    return {selector::function(others), detail::concat({"!(", a.description(), ")"})};
}

inline constexpr constant any{{detail::devices_of_type<CL_DEVICE_TYPE_ALL>, "any"}};
inline constexpr constant gpu{{detail::devices_of_type<CL_DEVICE_TYPE_GPU>, "gpu"}};
inline constexpr constant cpu{{detail::devices_of_type<CL_DEVICE_TYPE_CPU>, "cpu"}};
inline constexpr constant accelerator{{detail::devices_of_type<CL_DEVICE_TYPE_ACCELERATOR>, "accelerator"}};
inline constexpr constant double_precision{{[](const detail::device_list& offered) {
                                                return detail::devices_where(offered, [](const cl::Device& d) {
                                                    return detail::has_extension(d, "cl_khr_fp64");
                                                });
                                            },
                                            "double_precision"}};

/// What `FUSEL_DEVICE` names; every device if it is not set.
inline constexpr constant env{{detail::devices_by_environment, nullptr}};

/// Devices whose name contains `part`, in any letter case.
inline selector name(const std::string& part) {
    return {[=](const cl::Device& d) { return detail::mentions(detail::device_text(d, CL_DEVICE_NAME), part); },
            detail::concat({"name(", part, ")"})};
}

/// Devices whose vendor's name contains `part`, in any letter case.
inline selector vendor(const std::string& part) {
    return {[=](const cl::Device& d) { return detail::mentions(detail::device_text(d, CL_DEVICE_VENDOR), part); },
            detail::concat({"vendor(", part, ")"})};
}

/// Devices whose platform's name contains `part`, in any letter case.
inline selector platform(const std::string& part) {
    return {[=](const cl::Device& d) { return detail::mentions(detail::platform_text(d, CL_PLATFORM_NAME), part); },
            detail::concat({"platform(", part, ")"})};
}

/// Devices that have the extension of exactly this name.
inline selector extension(const std::string& whole_name) {
    return {[=](const cl::Device& d) { return detail::has_extension(d, whole_name); },
            detail::concat({"extension(", whole_name, ")"})};
}

/// The first `n` devices, or all if there are fewer.
inline selector count(std::size_t n) {
    const auto first = [n](detail::device_list offered) {
        offered.resize(std::min(n, offered.size()));
        return offered;
    };
    return {selector::function(first), detail::concat({"count(", n, ")"})};
}

/// The device at place `i`, counted from 0.
inline selector position(std::size_t i) {
    const auto one = [i](const detail::device_list& offered) {
        return i < offered.size() ? detail::device_list{offered[i]} : detail::device_list{};
    };
    return {selector::function(one), detail::concat({"position(", i, ")"})};
}

} // namespace fusel::filter
