#pragma once

// A kernel is found by two things: its graph, which says what it computes, and its `variant`, which says how. A variant
// has what every kernel needs to know about its launch. What only one family of kernels needs, such as the tile of a
// matrix product, is in that family's struct of settings, to which the variant points.

#include <cstddef>
#include <cstdint>

namespace fusel::detail {

/// Some of a pass's accesses, by their slots. It has room only for the first ones, and never contains the others.
class access_set {
public:
    static constexpr std::size_t capacity = 64;

    void add(std::size_t slot) {
        if (slot < capacity) bits_ |= std::uint64_t{1} << slot;
    }

    [[nodiscard]] bool contains(std::size_t slot) const { return slot < capacity && (bits_ >> slot & 1U) != 0; }
    [[nodiscard]] bool contains_all(const access_set& other) const { return (other.bits_ & ~bits_) == 0; }
    [[nodiscard]] bool empty() const { return bits_ == 0; }
    bool operator==(const access_set&) const = default;

private:
    std::uint64_t bits_ = 0;
};

/// The lanes of OpenCL C's widest vector.
inline constexpr std::size_t widest_vector = 16;

struct variant {
    /// The family's settings, as `recipe_of` keeps them. Equal addresses mean one family and equal settings.
    const void* settings = nullptr;

    std::size_t rank = 1;                   ///< of the pass
    std::size_t most_lanes = widest_vector; ///< of a CPU's vectors
    std::size_t max_group = 0;              ///< where a built kernel has allowed less than its device does
    bool index_32 = true;                   ///< indices fit 32 bits
    /// Each buffer starts at the launch's first position, and is read or written in order, so its index needs no base.
    bool is_dense = true;
    bool masked = false;       ///< a store may fall outside its buffer, and is then dropped
    bool reproducible = false; ///< the compiler may not contract a product and a sum

    // Only a pass over several axes has these.
    access_set transposed{}; ///< their neighbours in memory lie along the axis before the last
    access_set aligned{};    ///< their packs of neighbours start at multiples of 16 bytes
    /// The lanes of a pack of up to this many get one quotient, wherever a reshape divides their indices.
    std::size_t undivided_pack = 1;

    bool operator==(const variant&) const = default;
};

} // namespace fusel::detail
