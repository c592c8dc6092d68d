#pragma once

#include <vexcl/core/objects.hpp>

#include <charconv>
#include <cstddef>
#include <string>
#include <utility>

// NOLINTBEGIN(*-identifier-naming): the names are VexCL's
namespace vex::Filter {

using General = fusel::filter::selector;

inline constexpr fusel::filter::constant Any = fusel::filter::any, All = fusel::filter::any, GPU = fusel::filter::gpu,
                                         CPU = fusel::filter::cpu, Accelerator = fusel::filter::accelerator,
                                         DoublePrecision = fusel::filter::double_precision;

struct Name : General {
    explicit Name(const std::string& part) : General(fusel::filter::name(part)) {}
};

struct Vendor : General {
    explicit Vendor(const std::string& part) : General(fusel::filter::vendor(part)) {}
};

struct Platform : General {
    explicit Platform(const std::string& part) : General(fusel::filter::platform(part)) {}
};

struct Count : General {
    explicit Count(std::size_t n) : General(fusel::filter::count(n)) {}
};

struct Position : General {
    explicit Position(std::size_t i) : General(fusel::filter::position(i)) {}
};

struct Extension : General {
    explicit Extension(const std::string& part)
        : General([part](const cl::Device& d) {
              return fusel::detail::contains(fusel::detail::device_text(d, CL_DEVICE_EXTENSIONS), part);
          }) {}
};

/// Devices of at least this version of OpenCL.
struct CLVersion : General {
    CLVersion(int wanted_major, int wanted_minor)
        : General([=](const cl::Device& d) {
              const std::string text = fusel::detail::device_text(d, CL_DEVICE_VERSION); // "OpenCL 1.2 ..."
              return std::pair(std::stoi(text.substr(text.find(' '))), std::stoi(text.substr(text.find('.') + 1))) >=
                     std::pair(wanted_major, wanted_minor);
          }) {}
};

struct Type : General {
    explicit Type(cl_device_type kind)
        : General([=](const cl::Device& d) { return fusel::detail::is_of_type(d, kind); }) {}

    /// A name that mentions none of CPU, GPU and ACCELERATOR takes every device.
    explicit Type(const std::string& name) : General(named(name)) {}

private:
    static fusel::filter::constant named(const std::string& name) {
        using fusel::detail::mentions;
        if (mentions(name, "cpu")) return CPU;
        if (mentions(name, "gpu")) return GPU;
        if (mentions(name, "accelerator")) return Accelerator;
        return Any;
    }
};

namespace detail {

inline std::size_t number_in(const char* variable) {
    const std::string text = fusel::detail::environment(variable);
    std::size_t n = 0;
    const auto [end, status] = std::from_chars(text.data(), text.data() + text.size(), n);
    if (status != std::errc() || end != text.data() + text.size())
        fusel::detail::fail<fusel::invalid_argument>({variable, " is '", text, "'; it must be a whole number"});
    return n;
}

inline std::vector<cl::Device> by_environment(const std::vector<cl::Device>& offered) {
    using fusel::detail::environment;
    General wanted = Platform(environment("OCL_PLATFORM")) && Vendor(environment("OCL_VENDOR")) &&
                     Name(environment("OCL_DEVICE")) && Type(environment("OCL_TYPE")) &&
                     Extension(environment("OCL_EXTENSION"));
    if (!environment("OCL_MAX_DEVICES").empty()) wanted = wanted && Count(number_in("OCL_MAX_DEVICES"));
    if (!environment("OCL_POSITION").empty()) wanted = wanted && Position(number_in("OCL_POSITION"));
    return wanted.select(offered);
}

inline std::vector<cl::Device> sharing_with_opengl(const std::vector<cl::Device>& offered) {
    return Extension("cl_khr_gl_sharing").select(offered);
}

} // namespace detail

inline constexpr fusel::filter::constant GLSharing{{detail::sharing_with_opengl, "cl_khr_gl_sharing"}};

/// Follows OCL_PLATFORM, OCL_VENDOR, OCL_DEVICE, OCL_TYPE, OCL_EXTENSION, OCL_MAX_DEVICES and OCL_POSITION.
inline constexpr fusel::filter::constant Env{{detail::by_environment, "the OCL_ variables"}};

} // namespace vex::Filter
// NOLINTEND(*-identifier-naming)
