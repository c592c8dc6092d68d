#pragma once

// The buffers that a memory pool keeps for later requests. They are sorted into classes of size, so that a request
// looks only at those that could serve it. There may be very many: a derivative gives back its whole tape at once.

#include <fusel/base/small_vector.hpp>
#include <fusel/runtime/opencl.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace fusel::detail {

/// The largest size in the class of `bytes`. Small sizes are rounded up to a power of two, and large ones by at most an
/// eighth.
inline std::size_t top_of_size_class(std::size_t bytes) {
    constexpr std::size_t smallest = 256, largest_power = std::size_t{1} << 20U;
    if (bytes <= largest_power) return std::bit_ceil(std::max(bytes, smallest));
    const std::size_t grain = std::bit_floor(bytes) / 8;
    return ((bytes - 1) / grain + 1) * grain;
}

/// It has no lock of its own, and neither retains nor releases a buffer.
class spare_buffers {
public:
    struct spare {
        cl_mem buffer = nullptr;
        std::size_t bytes = 0;
        std::uint64_t serial = 0; ///< the older it is, the lower
    };

    [[nodiscard]] std::size_t count() const { return count_; }
    [[nodiscard]] std::size_t bytes() const { return bytes_; }

    /// Whether there is any in the class of this size, even one that is too small.
    [[nodiscard]] bool has_class_of(std::size_t bytes) const { return !classes_[class_of(bytes)].empty(); }

    void add(cl_mem buffer, std::size_t bytes) {
        classes_[class_of(bytes)].push_back({buffer, bytes, next_serial_++});
        count_ += 1;
        bytes_ += bytes;
    }

    /// Takes out the smallest that is large enough, among the newest of its class. Its buffer is null if there is none.
    spare take_best_for(std::size_t bytes) {
        constexpr std::size_t most_compared = 128;
        list& spares = classes_[class_of(bytes)];
        const std::size_t none = spares.size();
        std::size_t best = none;
        for (std::size_t k = spares.size(); k-- > 0;) {
            if (spares[k].bytes >= bytes && (best == none || spares[k].bytes < spares[best].bytes)) best = k;
            const bool has_compared_enough = best != none && spares.size() - k >= most_compared;
            if (spares[k].bytes == bytes || has_compared_enough) break;
        }
        return best == none ? spare{} : take(spares, best);
    }

    /// There must be one.
    spare take_oldest() {
        list* oldest = classes_.data();
        for (list& spares : classes_)
            if (!spares.empty() && (oldest->empty() || spares[0].serial < (*oldest)[0].serial)) oldest = &spares;
        return take(*oldest, 0);
    }

    /// Takes out all, and calls `visit(buffer)` for each.
    template <class Visit> void take_all(Visit visit) {
        for (list& spares : classes_)
            while (!spares.empty()) visit(take(spares, spares.size() - 1).buffer);
    }

private:
    using list = small_vector<spare, 2>; // the oldest first
    static constexpr std::size_t classes_per_power = 8, powers = 65;

    std::array<list, powers * classes_per_power> classes_;
    std::size_t count_ = 0, bytes_ = 0;
    std::uint64_t next_serial_ = 0;

    static std::size_t class_of(std::size_t bytes) {
        const std::size_t top = top_of_size_class(bytes);
        if (top == 0) return 0; // the size is so absurd that rounding it up has wrapped around
        const std::size_t eighths = top / (std::bit_floor(top) / classes_per_power) - classes_per_power;
        return static_cast<std::size_t>(std::bit_width(top)) * classes_per_power + eighths;
    }

    spare take(list& spares, std::size_t k) {
        const spare taken = spares[k];
        for (; k + 1 < spares.size(); ++k) spares[k] = spares[k + 1];
        spares.pop_back();
        count_ -= 1;
        bytes_ -= taken.bytes;
        return taken;
    }
};

} // namespace fusel::detail
