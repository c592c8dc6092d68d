#pragma once

#include <cstddef>

namespace fusel {

/// Running counts of one context.
struct statistics {
    std::size_t kernels_built = 0;    ///< kernels compiled from source
    std::size_t disk_cache_hits = 0;  ///< kernels loaded from the disk cache
    std::size_t launches = 0;         ///< kernels enqueued
    std::size_t host_waits = 0;       ///< times that the host waited for devices
    std::size_t bytes_uploaded = 0;   ///< from the host
    std::size_t bytes_downloaded = 0; ///< to the host
    std::size_t bytes_exchanged = 0;  ///< between parts
    std::size_t bytes_in_use = 0;     ///< device memory that holds data now
    std::size_t bytes_pooled = 0;     ///< device memory that is kept for reuse
    std::size_t allocations = 0;      ///< buffers that the pool had to ask the driver for
};

} // namespace fusel
