#pragma once

#include <concepts>
#include <string>
#include <string_view>

namespace fusel::detail {

/// A string or a `std::filesystem::path`.
struct file_name {
    std::string text;

    template <std::convertible_to<std::string_view> Text> file_name(const Text& name) : text(std::string_view(name)) {}

    template <class Path>
        requires requires(const Path& path) { path.string(); }
    file_name(const Path& path) : text(path.string()) {}
};

} // namespace fusel::detail
