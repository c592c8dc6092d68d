#pragma once

// File names stay paths from the user's call to the system's, since on Windows a narrow string cannot hold them all.

#include <cstdlib>
#include <filesystem>
#include <string>

namespace fusel::detail {

/// A path in UTF-8, for a message.
inline std::string printable(const std::filesystem::path& path) {
    const std::u8string text = path.u8string();
    return {text.begin(), text.end()};
}

/// The path in an environment variable; empty if it is not set.
inline std::filesystem::path path_from_environment(const char* name) {
#ifdef _WIN32
    const wchar_t* value = _wgetenv(std::filesystem::path(name).c_str());
#else
    const char* value = std::getenv(name); // NOLINT(concurrency-mt-unsafe): fusel never sets one
#endif
    if (value == nullptr) return {};
    return value;
}

} // namespace fusel::detail
