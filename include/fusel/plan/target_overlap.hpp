#pragma once

// The targets of one statement must not overlap each other. That is an error for the user, so unlike overlap.hpp, which
// may guess, this file decides exactly wherever it can.

#include <fusel/base/small_vector.hpp>
#include <fusel/plan/overlap.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

namespace fusel::detail {

enum class verdict : std::uint8_t { no, unknown, yes };

/// Whether a sum of multiples of some steps, each up to its own count, can be a given number.
class bounded_sum {
public:
    std::int64_t goal = 0;

    void add(std::int64_t step, std::int64_t most) {
        if (step == 0 || most == 0) return;
        if (step < 0) goal -= step * most;
        const term added{step < 0 ? -step : step, most};
        for (term& known : terms_) {
            if (known.step != added.step) continue;
            known.most += most;
            return;
        }
        terms_.push_back(added);
        for (std::size_t k = terms_.size() - 1; k > 0 && terms_[k - 1].step < terms_[k].step; --k)
            std::swap(terms_[k - 1], terms_[k]);
    }

    /// It tries the longest step first, and only those multiples that the shorter ones can make up for.
    FUSEL_DETAIL_COLD verdict solve(std::size_t k, std::int64_t left) {
        if (k == terms_.size()) return left == 0 ? verdict::yes : verdict::no;
        std::int64_t rest = 0, divisor = terms_[k].step;
        for (std::size_t j = k + 1; j < terms_.size(); ++j) {
            rest += terms_[j].step * terms_[j].most;
            divisor = std::gcd(divisor, terms_[j].step);
        }
        if (left % divisor != 0) return verdict::no;
        const interval tried = affine_map{0, terms_[k].step}.preimage({left - rest, left + 1}, {0, terms_[k].most + 1});
        for (std::int64_t times = tried.begin; times < tried.end; ++times) {
            if (--tries_ < 0) return verdict::unknown;
            if (const verdict found = solve(k + 1, left - times * terms_[k].step); found != verdict::no) return found;
        }
        return verdict::no;
    }

private:
    struct term {
        std::int64_t step, most;
    };
    small_vector<term, 2 * max_rank + 2> terms_;
    int tries_ = 1 << 20;
};

/// A target's index at one position, where it does not come from data.
FUSEL_DETAIL_NOINLINE inline std::int64_t index_at(const pass& work, map_id id,
                                                   const std::array<std::int64_t, max_rank>& position) {
    if (id == no_map) return 0;
    const index_map& map = work.maps[id];
    if (map.linear)
        return std::inner_product(position.begin(), position.end(), map.interior.steps.begin(), map.interior.offset);
    const std::int64_t parent = index_at(work, map.parent, position);
    if (map.kind == op::affine) return map.own.at(parent);
    if (map.kind == op::sum) return parent + index_at(work, map.other, position);
    return map.kind == op::quotient ? parent / map.extent : parent % map.extent;
}

/// The positions at which a store is made.
inline shape domain_of(const pass& work, const access& store) { return store.in_epilogue ? shape{} : work.stored(); }

/// Adds `sign` times the number of a byte that a linear store writes, which is a sum of bounded multiples.
FUSEL_DETAIL_COLD inline void add_bytes_of(bounded_sum& sum, const pass& work, const access& store, std::int64_t sign) {
    const auto element = static_cast<std::int64_t>(size_of(store.of));
    const strides elements = store.map == no_map ? strides{} : work.maps[store.map].interior;
    const strides bytes = elements.then({0, sign * element});
    const shape domain = domain_of(work, store);
    sum.goal -= bytes.offset;
    sum.add(sign, element - 1);
    for (std::size_t axis = 0; axis < domain.rank; ++axis)
        sum.add(bytes.steps[axis], static_cast<std::int64_t>(domain.extents[axis]) - 1);
}

/// The first byte that a store writes at the position with this number.
FUSEL_DETAIL_COLD inline std::int64_t first_byte_at(const pass& work, const access& store, std::size_t number) {
    const shape domain = domain_of(work, store);
    std::array<std::int64_t, max_rank> position{};
    for (std::size_t axis = domain.rank; axis-- > 0; number /= domain.extents[axis])
        position[axis] = static_cast<std::int64_t>(number % domain.extents[axis]);
    return index_at(work, store.map, position) * static_cast<std::int64_t>(size_of(store.of));
}

/// Decides `targets_meet` by listing every element of both.
FUSEL_DETAIL_COLD inline bool listed_targets_meet(const pass& work, const access& first, const access& second,
                                                  std::int64_t shift) {
    std::vector<std::int64_t> starts(domain_of(work, first).count());
    for (std::size_t k = 0; k < starts.size(); ++k) starts[k] = first_byte_at(work, first, k);
    std::make_heap(starts.begin(), starts.end()); // which compiles faster than `std::sort`
    std::sort_heap(starts.begin(), starts.end());

    const auto first_size = static_cast<std::int64_t>(size_of(first.of));
    const auto second_size = static_cast<std::int64_t>(size_of(second.of));
    for (std::size_t k = 0; k < domain_of(work, second).count(); ++k) {
        const std::int64_t start = first_byte_at(work, second, k) + shift;
        const auto next = std::upper_bound(starts.begin(), starts.end(), start - first_size);
        if (next != starts.end() && *next < start + second_size) return true;
    }
    return false;
}

/// Whether two stores have a byte in common, if byte 0 of `second`'s array is byte `shift` of `first`'s.
FUSEL_DETAIL_COLD inline verdict targets_meet(const pass& work, const access& first, const access& second,
                                              std::int64_t shift) {
    const overlap guess = overlap_at(work, first, second, shift);
    if (guess == overlap::none) return verdict::no;
    if (guess == overlap::in_step) return verdict::yes;
    if (work.is_from_data(first.map) || work.is_from_data(second.map)) return verdict::unknown;

    if (work.is_linear(first.map) && work.is_linear(second.map)) {
        bounded_sum distance;
        distance.goal = shift;
        add_bytes_of(distance, work, first, 1);
        add_bytes_of(distance, work, second, -1);
        return distance.solve(0, distance.goal);
    }
    constexpr std::size_t most_listed = std::size_t{1} << 20U;
    if (work.stored().count() > most_listed) return verdict::unknown;
    return listed_targets_meet(work, first, second, shift) ? verdict::yes : verdict::no;
}

/// Throws `invalid_argument` if the target `later` overlaps an earlier one. Returns whether that could not be decided,
/// as for a scatter; it must then be stored after the others.
FUSEL_DETAIL_NOINLINE inline bool check_target(const pass& work, const small_vector<access>& targets,
                                               std::size_t later) {
    bool is_undecided = false;
    for (std::size_t earlier = 0; earlier < later; ++earlier) {
        for (const std::int64_t shift : alias_shifts(work, targets[earlier], targets[later])) {
            const verdict meet = targets_meet(work, targets[earlier], targets[later], shift);
            if (meet == verdict::yes)
                fail<invalid_argument>({"targets ", earlier, " and ", later, " of one statement overlap"});
            is_undecided = is_undecided || meet == verdict::unknown;
        }
    }
    return is_undecided;
}

} // namespace fusel::detail
