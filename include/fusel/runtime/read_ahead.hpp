#pragma once

// Programs often read one element after another from an array that they do not change, as in `alpha * A(i, k)` within a
// loop. Each such read would wait for the device. So once the reads have cost as much as a copy of the elements around
// them would, the host makes that copy, and serves further reads from it. Any write to the array discards the copy.

#include <fusel/base/config.hpp>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstring>
#include <mutex>
#include <span>
#include <vector>

namespace fusel::detail {

/// The host's copy of one *range* of a buffer. Several threads may read through it at once.
class read_ahead {
public:
    /// A buffer is divided into ranges of this size.
    static constexpr std::size_t range_bytes = std::size_t{4} << 20U;
    /// What a transfer moves in the time of one wait.
    static constexpr std::size_t bytes_per_wait = std::size_t{64} << 10U;
    /// Fewer reads than this are no sign of a loop, however small the buffer is.
    static constexpr std::size_t least_waits = 8;

    /// Gets the `element` at an offset of a buffer of `buffer_bytes`. It calls `download(offset, host)` at most once.
    template <class Download>
    void read(std::size_t offset, std::span<std::byte> element, std::size_t buffer_bytes, Download download) {
        std::unique_lock lock(mutex_);
        has_reads_ = true;
        const bool is_copied = offset >= copy_start_ && offset + element.size() <= copy_start_ + copy_.size();
        if (!is_copied) {
            // Ranges overlap by an element, so that each element lies within one.
            const std::size_t start = offset / range_bytes * range_bytes;
            const std::size_t bytes = std::min(range_bytes + element.size(), buffer_bytes - start);
            if (!repays_copy(start, bytes)) {
                lock.unlock();
                download(offset, element);
                return;
            }
            copy_start_ = nowhere; // in case the download fails
            copy_.resize(bytes);
            download(start, std::span(copy_));
            copy_start_ = start;
        }
        std::memcpy(element.data(), &copy_[offset - copy_start_], element.size());
    }

    /// Goes before each write to the buffer.
    void discard() {
        if (has_reads_) forget_reads();
    }

private:
    static constexpr std::size_t nowhere = ~std::size_t{0};

    std::atomic<bool> has_reads_ = false;
    std::mutex mutex_; // for the members below
    std::vector<std::byte> copy_;
    std::size_t copy_start_ = nowhere;
    std::size_t missed_start_ = nowhere; // of the range in which the latest reads had to wait
    std::size_t waits_ = 0;              // of those reads

    /// Counts a read that the copy cannot serve. Reads that jump between ranges never repay a copy.
    bool repays_copy(std::size_t start, std::size_t bytes) {
        if (missed_start_ != start) waits_ = 0;
        missed_start_ = start;
        return waits_++ >= std::max(least_waits, bytes / bytes_per_wait);
    }

    FUSEL_DETAIL_NOINLINE void forget_reads() {
        const std::lock_guard lock(mutex_);
        has_reads_ = false;
        copy_ = std::vector<std::byte>();
        copy_start_ = nowhere;
        missed_start_ = nowhere;
    }
};

} // namespace fusel::detail
