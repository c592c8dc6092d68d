#pragma once

#include <fusel/runtime/device_info.hpp>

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

device_list devices_of_type(const device_list& devices, cl_device_type kind);
device_list devices_with_double(const device_list& devices);

template <cl_device_type Kind> device_list devices_of_type(const device_list& devices) {
    return devices_of_type(devices, Kind);
}

bool mentions(std::string text, std::string part);

device_list devices_by_environment(const device_list& devices);

[[noreturn]] void fail_to_find(std::string_view wanted, const device_list& found);

/// The devices of the default context.
device_list default_devices();

} // namespace fusel::detail

/// Filters choose among all devices, which are listed GPUs first and otherwise in the drivers' order.
namespace fusel::filter {

/// A filter with a name of its own, such as `filter::gpu`.
struct constant : detail::fixed_filter {
    /// Whether the device passes, if it is the only one.
    bool operator()(const cl::Device& device) const { return !select({device}).empty(); }
};

/// Any filter. One is made from a predicate on `cl::Device` where needed.
class selector {
public:
    using function = std::function<detail::device_list(const detail::device_list&)>;

    selector(function select, std::string description)
        : select_(std::move(select)), description_(std::move(description)) {}
    selector(constant fixed);
    template <class Predicate>
        requires(!std::derived_from<Predicate, selector>) && std::predicate<Predicate, const cl::Device&>
    selector(Predicate matches, std::string description = "a predicate")
        : select_([matches = std::move(matches)](const detail::device_list& offered) mutable {
              detail::device_list kept;
              for (const cl::Device& device : offered)
                  if (matches(device)) kept.push_back(device);
              return kept;
          }),
          description_(std::move(description)) {}

    /// The devices that pass, in their order.
    [[nodiscard]] std::vector<cl::Device> select(const std::vector<cl::Device>& devices) const {
        return select_(devices);
    }
    /// Whether the device passes, if it is the only one.
    bool operator()(const cl::Device& device) const { return !select({device}).empty(); }
    [[nodiscard]] const std::string& description() const { return description_; }

private:
    function select_;
    std::string description_;
};

/// `b` chooses among what `a` left, so `gpu && count(1)` is the first GPU.
selector operator&&(const selector& a, const selector& b);

selector operator||(const selector& a, const selector& b);

selector operator!(const selector& a);

inline constexpr constant any{{detail::devices_of_type<CL_DEVICE_TYPE_ALL>, "any"}};
inline constexpr constant gpu{{detail::devices_of_type<CL_DEVICE_TYPE_GPU>, "gpu"}};
inline constexpr constant cpu{{detail::devices_of_type<CL_DEVICE_TYPE_CPU>, "cpu"}};
inline constexpr constant accelerator{{detail::devices_of_type<CL_DEVICE_TYPE_ACCELERATOR>, "accelerator"}};
inline constexpr constant double_precision{{detail::devices_with_double, "double_precision"}};
/// What `FUSEL_DEVICE` names; every device if it is not set.
inline constexpr constant env{{detail::devices_by_environment, nullptr}};

/// Devices whose name contains `part`, in any letter case.
selector name(const std::string& part);

/// Devices whose vendor's name contains `part`, in any letter case.
selector vendor(const std::string& part);

/// Devices whose platform's name contains `part`, in any letter case.
selector platform(const std::string& part);

/// Devices that have the extension of exactly this name.
selector extension(const std::string& whole_name);

/// The first `n` devices, or all if there are fewer.
selector count(std::size_t n);

/// The device at place `i`, counted from 0.
selector position(std::size_t i);

} // namespace fusel::filter

#ifndef FUSEL_COMPILED
#include <fusel/runtime/filter.ipp>
#endif
