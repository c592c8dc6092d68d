#pragma once

#include <atomic>
#include <cstddef>

namespace fusel {

/// Running counts of one context.
struct statistics {
    std::size_t kernels_built = 0;    ///< programs compiled from source
    std::size_t disk_cache_hits = 0;  ///< programs loaded from the disk cache
    std::size_t launches = 0;         ///< kernels enqueued
    std::size_t host_waits = 0;       ///< times that the host waited for devices
    std::size_t bytes_uploaded = 0;   ///< from the host
    std::size_t bytes_downloaded = 0; ///< to the host
    std::size_t bytes_exchanged = 0;  ///< between parts
    std::size_t bytes_in_use = 0;     ///< device memory that holds data now
    std::size_t bytes_pooled = 0;     ///< device memory that is kept for reuse
    std::size_t allocations = 0;      ///< buffers that the pool had to ask the driver for
};

namespace detail {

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

} // namespace detail
} // namespace fusel
