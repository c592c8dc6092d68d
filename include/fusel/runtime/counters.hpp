#pragma once

#include <atomic>
#include <cstddef>

namespace fusel::detail {

class counter {
public:
    void operator+=(std::size_t amount) { value_.fetch_add(amount, std::memory_order_relaxed); }
    [[nodiscard]] std::size_t get() const { return value_.load(std::memory_order_relaxed); }

private:
    std::atomic<std::size_t> value_{0};
};

struct counters {
    counter kernels_built, disk_cache_hits, launches, host_waits, bytes_uploaded, bytes_downloaded, bytes_exchanged;
};

} // namespace fusel::detail
