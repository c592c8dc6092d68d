#pragma once

#include <fusel/base/path.hpp>
#include <fusel/runtime/process_wide.hpp>
#include <vexcl/core/filter.hpp>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#ifdef _WIN32
#include <share.h>
#else
#include <sys/file.h>
#endif

namespace vex::Filter { // NOLINT(*-identifier-naming)
namespace detail {

using lock_file = std::shared_ptr<std::FILE>;

/// A device's lock, which lasts while the file is open; null if another process has it.
inline lock_file try_to_lock(std::size_t device) {
    const std::filesystem::path chosen = fusel::detail::path_from_environment("VEXCL_LOCK_DIR");
    const std::filesystem::path path = (chosen.empty() ? std::filesystem::temp_directory_path() : chosen) /
                                       fusel::detail::concat({"vexcl_device_", device, ".lock"});
#ifdef _WIN32
    std::FILE* file = _wfsopen(path.c_str(), L"a", _SH_DENYRW);
    return file != nullptr ? lock_file(file, std::fclose) : nullptr;
#else
    std::FILE* file =
        std::fopen(path.c_str(), std::filesystem::exists(path) ? "re" : "wxe"); // it may be another user's
    if (file == nullptr && (file = std::fopen(path.c_str(), "re")) == nullptr)  // NOLINT(*-assignment-in-if-condition)
        fusel::detail::fail<fusel::invalid_argument>(
            {"cannot open the lock file ", path.string(), "; see VEXCL_LOCK_DIR"});
    const lock_file held(file, std::fclose);
    return flock(fileno(file), LOCK_EX | LOCK_NB) == 0 ? held : nullptr;
#endif
}

struct held_devices {
    std::mutex mutex;
    std::map<cl_device_id, lock_file> locks;
};

} // namespace detail

/// Chooses among the devices that no other process has taken by this filter, and keeps them until the program ends.
inline General Exclusive(const General& wanted) { // NOLINT(*-identifier-naming)
    const auto select = [wanted](const std::vector<cl::Device>& offered) {
        auto& held = fusel::detail::process_wide<detail::held_devices>(fusel::detail::singleton::vex_locks);
        const std::lock_guard lock(held.mutex);
        const std::vector<cl::Device> all = fusel::detail::all_devices();
        std::map<cl_device_id, detail::lock_file> tried = held.locks;
        std::vector<cl::Device> vacant;
        for (const cl::Device& d : offered) {
            const auto place = std::find_if(all.begin(), all.end(), [&](const cl::Device& e) { return e() == d(); });
            if (!tried[d()]) tried[d()] = detail::try_to_lock(static_cast<std::size_t>(place - all.begin()));
            if (tried[d()]) vacant.push_back(d);
        }
        std::vector<cl::Device> chosen = wanted.select(vacant);
        for (const cl::Device& d : chosen) held.locks[d()] = tried[d()];
        return chosen;
    };
    return {General::function(select), "exclusive"};
}

} // namespace vex::Filter
