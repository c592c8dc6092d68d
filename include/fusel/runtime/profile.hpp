#pragma once

#include <fusel/base/text.hpp>
#include <fusel/base/text_map.hpp>

#include <cstdio>
#include <mutex>
#include <string>

namespace fusel::detail {

/// The table that `FUSEL_PROFILE` asks for.
class profile_table {
public:
    FUSEL_DETAIL_COLD void add(const std::string& kernel, double seconds, std::size_t bytes) {
        const std::lock_guard lock(mutex_);
        row& r = rows_[kernel];
        r.calls += 1;
        r.seconds += seconds;
        r.bytes += static_cast<double>(bytes);
    }

    FUSEL_DETAIL_COLD void print() {
        const std::lock_guard lock(mutex_);
        if (!rows_.entries.empty())
            std::fprintf(stderr, "%-32s %10s %12s %10s\n", "fusel: kernel", "calls", "time, ms", "GB/s");
        for (const auto& [kernel, r] : rows_.entries)
            std::fprintf(stderr, "%-32s %10zu %12.3f %10.1f\n", kernel.c_str(), r.calls, r.seconds * 1e3,
                         r.bytes / r.seconds / 1e9);
    }

private:
    struct row {
        std::size_t calls = 0;
        double seconds = 0, bytes = 0;
    };
    std::mutex mutex_;
    text_map<row> rows_;
};

} // namespace fusel::detail
