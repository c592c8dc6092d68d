#pragma once

// A loop that brings a number to the host in each step spends most of its time on that. NVIDIA's driver takes 17 µs for
// a launch and a blocking read of its result, though the result can be on the host after 10. So there, a small result
// is read into pinned memory without blocking, and the host watches that memory until the result has arrived.

#include <fusel/runtime/pinned_memory.hpp>

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <mutex>
#include <span>

namespace fusel::detail {

/// Pinned memory for the small downloads of one queue. It is only for a device that writes each aligned word of host
/// memory once and as a whole.
class mailbox {
public:
    /// What each word holds until the download overwrites it. Data may have this value too, and then only takes longer.
    static constexpr std::uint32_t vacant = 0xffc5a3e9;

    mailbox(pinned_memory& pinned, cl_command_queue queue) : pinned_(pinned), queue_(queue) {}

    static bool takes(std::size_t offset, std::size_t bytes) {
        return bytes <= capacity && bytes % sizeof vacant == 0 && offset % sizeof vacant == 0;
    }

    /// Fills `host` from a buffer, once all that was queued before has run. Returns OpenCL's status.
    cl_int download(cl_mem buffer, std::size_t offset, std::span<std::byte> host) {
        const std::lock_guard lock(mutex_);
        if (memory_ == nullptr) memory_ = pinned_.allocate(capacity);
        const watched_words words(reinterpret_cast<std::uint32_t*>(memory_), host.size() / sizeof vacant);
        for (volatile std::uint32_t& word : words) word = vacant;

        cl::Event done;
        cl_int status =
            clEnqueueReadBuffer(queue_, buffer, CL_FALSE, offset, host.size(), memory_, 0, nullptr, &done());
        if (status != CL_SUCCESS) return status;
        clFlush(queue_);
        if (!arrives_soon(words)) status = clWaitForEvents(1, &done()); // this also reports a kernel that has failed
        std::atomic_thread_fence(std::memory_order_acquire);
        if (status == CL_SUCCESS) std::memcpy(host.data(), memory_, host.size());
        return status;
    }

private:
    using watched_words = std::span<volatile std::uint32_t>;
    static constexpr std::size_t capacity = 256;
    static constexpr std::chrono::milliseconds patience{1}; // after so long, the driver's own delay no longer matters

    pinned_memory& pinned_;
    cl_command_queue queue_;
    std::mutex mutex_;
    std::byte* memory_ = nullptr;

    static bool arrives_soon(watched_words words) {
        const auto deadline = std::chrono::steady_clock::now() + patience;
        for (const volatile std::uint32_t& word : words)
            while (word == vacant)
                if (std::chrono::steady_clock::now() > deadline) return false;
        return true;
    }
};

} // namespace fusel::detail
