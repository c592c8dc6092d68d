#pragma once

#include <fusel/base/text_map.hpp>
#include <fusel/runtime/bandwidth.hpp>
#include <fusel/runtime/disk_cache.hpp>
#include <fusel/runtime/part.hpp>

#include <charconv>
#include <cmath>
#include <cstdint>
#include <mutex>
#include <string>

namespace fusel::detail {

/// The bandwidth of this kind of device: measured once, and then the same in this process and, through the disk
/// cache, in later ones.
FUSEL_DETAIL_COLD inline double stored_bandwidth(const part& where) {
    struct table {
        std::mutex mutex;
        text_map<double> by_device;
    };
    auto& known = process_wide<table>(singleton::bandwidths);

    const std::string key =
        concat({identity_of(where.device), where.kernels->traits.compute_units, " units\ntriad, MB/s"});
    const std::lock_guard lock(known.mutex);
    double& rate = known.by_device[key];
    if (rate > 0) return rate;
    const disk_cache disk;
    const std::string stored = disk.load(key);
    std::uint64_t megabytes = 0;
    std::from_chars(stored.data(), stored.data() + stored.size(), megabytes);
    if (megabytes == 0) {
        megabytes = static_cast<std::uint64_t>(std::ceil(measure_bandwidth(where.queue) * 1e3));
        disk.store(key, concat({megabytes}));
    }
    return rate = static_cast<double>(megabytes) / 1e3;
}

} // namespace fusel::detail
