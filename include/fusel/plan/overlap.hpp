#pragma once

// Which elements an access touches, and whether two accesses can touch the same. The *footprint* of an access is a few
// `segment`s, each a line of indices with a spread beside it (ir/index_map.hpp). A footprint may hold more than is
// touched, so a test may find an overlap that is none. That costs a temporary, and never a wrong result.

#include <fusel/base/small_vector.hpp>
#include <fusel/plan/pass.hpp>

#include <cstddef>
#include <cstdint>
#include <numeric>

namespace fusel::detail {

/// The elements that an access touches over some positions.
FUSEL_DETAIL_NOINLINE inline small_vector<segment> footprint(const pass& work, const access& used, interval positions) {
    if (used.is_pointer()) return {{positions, {0, 0}, used.elements() - 1}};
    return segments_of(work.maps, used.map, positions);
}

/// The least range that holds all elements that an access touches over some positions.
FUSEL_DETAIL_NOINLINE inline interval reach(const pass& work, const access& used, interval positions) {
    interval all;
    for (const segment& run : footprint(work, used, positions)) all = hull(all, run.indices());
    return all;
}

/// Whether `index_map::interior` gives an access's index at every position.
inline bool is_strided(const pass& work, const access& used) {
    return used.map != no_map && work.is_linear(used.map) && !work.maps[used.map].looped &&
           !work.code.meets_boundaries();
}

/// The lines that hold what a load reads, such as a block of a transposition, if the gaps between them are worth
/// leaving out; else no more than one.
FUSEL_DETAIL_COLD inline byte_block lines_read(const pass& work, const access& load, interval positions) {
    if (load.kind != op::load || !is_strided(work, load)) return {};
    byte_block block;
    for (std::size_t axis = 0; axis < work.domain.rank; ++axis) {
        const std::size_t count = axis == 0 ? static_cast<std::size_t>(positions.size()) : work.domain.extents[axis];
        const auto step =
            static_cast<std::size_t>(std::abs(work.maps[load.map].interior.steps[axis])) * size_of(load.of);
        if (count > 1 && step > block.pitch) block = {0, count, step};
    }
    block.bytes = static_cast<std::size_t>(reach(work, load, positions).size()) * size_of(load.of) -
                  (block.lines - 1) * block.pitch;
    // A driver moves short lines slowly, so those must leave out far more.
    constexpr std::size_t least_long_line = 64;
    const bool saves_an_eighth = 8 * block.bytes <= 7 * block.pitch;
    const bool keeps_a_sixteenth = 16 * block.bytes <= block.pitch;
    const bool pays = block.bytes >= least_long_line ? saves_an_eighth : keeps_a_sixteenth;
    return pays && block.pitch <= INT32_MAX ? block : byte_block{};
}

/// A number that divides the distances within a segment's spread.
inline std::int64_t inner_period(const pass& work, const access& used, const segment& run) {
    if (run.spread == 0) return 0;
    if (!is_strided(work, used)) return 1;
    const auto& steps = work.maps[used.map].interior.steps;
    return std::accumulate(steps.begin() + 1, steps.end(), std::int64_t{0}, std::gcd<std::int64_t, std::int64_t>);
}

/// Whether two segments without spread, such as a row and a column, have an index in common.
inline bool lines_meet(const segment& x, const segment& y) {
    const std::int64_t long_step = std::abs(x.path.step), short_step = std::abs(y.path.step);
    if (long_step < short_step) return lines_meet(y, x);
    // After `short_step` of the long steps, the pattern repeats.
    const interval near = x.path.preimage(y.indices(), x.positions);
    for (std::int64_t at = near.begin; at < near.end && at - near.begin <= short_step; ++at)
        if (short_step == 0 || (x.path.at(at) - y.path.offset) % short_step == 0) return true;
    return false;
}

/// One segment of a footprint, measured in bytes from the start of some array.
struct byte_segment {
    segment run;
    std::int64_t element;      ///< the size of one
    interval bytes;            ///< from the first that it may touch to the last
    std::int64_t step;         ///< from one position of the first axis to the next
    std::int64_t inner_period; ///< divides the distances at one such position

    /// Byte 0 of the access's own array is byte `shift`.
    byte_segment(const pass& work, const access& used, const segment& indices, std::int64_t shift)
        : run(indices), element(static_cast<std::int64_t>(size_of(used.of))),
          bytes{run.indices().begin * element + shift, run.indices().end * element + shift},
          step(run.path.step * element), inner_period(detail::inner_period(work, used, run) * element) {}

    /// The bytes that it spans at one position.
    [[nodiscard]] std::int64_t width() const { return (run.spread + 1) * element; }
};

/// Whether two segments keep to their own places within each period, as the even and the odd elements do, or blocks
/// that lie side by side.
inline bool interleave(const byte_segment& x, const byte_segment& y) {
    const std::int64_t distance = y.bytes.begin - x.bytes.begin;
    const auto alternate = [&](std::int64_t period, std::int64_t x_width, std::int64_t y_width) {
        if (period == 0) return false;
        const std::int64_t gap = (distance % period + period) % period;
        return gap >= x_width && period - gap >= y_width;
    };
    const std::int64_t outer = std::gcd(x.step, y.step),
                       finest = std::gcd(outer, std::gcd(x.inner_period, y.inner_period));
    return alternate(outer, x.width(), y.width()) || alternate(finest, x.element, y.element);
}

/// The segments of all that an access touches in its pass.
inline small_vector<segment> whole_footprint(const pass& work, const access& used) {
    return footprint(work, used, used.in_epilogue ? interval{0, 1} : work.positions());
}

/// Whether two accesses can touch one byte, if byte 0 of `second`'s array is byte `shift` of `first`'s.
FUSEL_DETAIL_NOINLINE inline bool footprints_meet(const pass& work, const access& first, const access& second,
                                                  std::int64_t shift) {
    const bool count_alike = shift == 0 && size_of(first.of) == size_of(second.of);
    const small_vector<segment> second_runs = whole_footprint(work, second);
    for (const segment& first_run : whole_footprint(work, first)) {
        const byte_segment x(work, first, first_run, 0);
        for (const segment& second_run : second_runs) {
            const byte_segment y(work, second, second_run, shift);
            if (intersect(x.bytes, y.bytes).empty() || interleave(x, y)) continue;
            const bool has_exact_test = count_alike && first_run.spread == 0 && second_run.spread == 0;
            if (!has_exact_test || lines_meet(first_run, second_run)) return true;
        }
    }
    return false;
}

enum class overlap : std::uint8_t {
    none,
    in_step, ///< at each position both touch the same element, and no other position does
    possible,
};

/// How a store overlaps another access, if byte 0 of that one's array is byte `shift` of its own.
FUSEL_DETAIL_NOINLINE inline overlap overlap_at(const pass& work, const access& store, const access& other,
                                                std::int64_t shift) {
    const bool count_alike = shift == 0 && size_of(store.of) == size_of(other.of);
    const bool have_one_index = store.in_epilogue == other.in_epilogue && store.map == other.map && !other.is_pointer();
    // An index from data may name one element at several positions.
    if (count_alike && have_one_index && !work.is_from_data(store.map)) return overlap::in_step;
    return footprints_meet(work, store, other, shift) ? overlap::possible : overlap::none;
}

/// Each way in which byte 0 of `second`'s array may be some byte of `first`'s. Wrapped buffers may share memory with
/// any other array.
FUSEL_DETAIL_NOINLINE inline small_vector<std::int64_t> alias_shifts(const pass& work, const access& first,
                                                                     const access& second) {
    const bool both_run = !work.positions().empty() || (first.in_epilogue && second.in_epilogue);
    if (!both_run) return {};
    const array_layout &x = *first.data, &y = *second.data;
    if (&x == &y) return small_vector<std::int64_t>(1, 0);
    if (!x.wrapped && !y.wrapped) return {};

    // Where the whole array would start in memory, going by one part's block.
    const auto start = [](const array_layout& data, std::size_t part) {
        return static_cast<std::int64_t>(data.places[part].origin) - data.held(part, 1).begin;
    };
    small_vector<std::int64_t> shifts;
    for (std::size_t x_part = 0; x_part < x.places.size(); ++x_part) {
        for (std::size_t y_part = 0; y_part < y.places.size(); ++y_part) {
            const bool have_blocks = x.part_size(x_part) > 0 && y.part_size(y_part) > 0;
            if (have_blocks && x.places[x_part].root == y.places[y_part].root)
                shifts.push_back(start(y, y_part) - start(x, x_part));
        }
    }
    return shifts;
}

/// Whether a store of the main pass could change an element before another position, or the epilogue, reads it. The
/// epilogue stores after all loads.
inline bool is_hazard(const pass& work, const access& store) {
    for (const access& load : work.accesses) {
        if (load.writes()) continue;
        for (const std::int64_t shift : alias_shifts(work, store, load))
            if (overlap_at(work, store, load, shift) == overlap::possible) return true;
    }
    return false;
}

} // namespace fusel::detail
