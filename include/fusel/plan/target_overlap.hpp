#pragma once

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
FUSEL_DETAIL_NOINLINE inline std::int64_t index_at(const pass& s, map_id id,
                                                   const std::array<std::int64_t, max_rank>& position) {
    if (id == no_map) return 0;
    const index_map& map = s.maps[id];
    if (map.linear)
        return std::inner_product(position.begin(), position.end(), map.interior.steps.begin(), map.interior.offset);
    const std::int64_t parent = index_at(s, map.parent, position);
    if (map.kind == op::affine) return map.own.at(parent);
    if (map.kind == op::sum) return parent + index_at(s, map.other, position);
    return map.kind == op::quotient ? parent / map.extent : parent % map.extent;
}

/// Whether two stores have a byte in common, if byte 0 of `b`'s array is byte `shift` of `a`'s.
FUSEL_DETAIL_COLD inline verdict targets_meet(const pass& s, const access& a, const access& b, std::int64_t shift) {
    constexpr std::size_t most_listed = std::size_t{1} << 20U;
    const auto size = [](const access& x) { return static_cast<std::int64_t>(size_of(x.of)); };
    const auto domain = [&](const access& x) { return x.in_epilogue ? shape{} : s.stored(); };
    if (s.is_linear(a.map) && s.is_linear(b.map)) {
        bounded_sum distance;
        distance.goal = shift;
        for (const access* x : {&a, &b}) {
            const std::int64_t sign = x == &a ? 1 : -1;
            const strides path = (x->map == no_map ? strides{} : s.maps[x->map].interior).then({0, sign * size(*x)});
            distance.goal -= path.offset;
            distance.add(sign, size(*x) - 1);
            for (std::size_t axis = 0; axis < domain(*x).rank; ++axis)
                distance.add(path.steps[axis], static_cast<std::int64_t>(domain(*x).extents[axis]) - 1);
        }
        return distance.solve(0, distance.goal);
    }
    if (s.stored().count() > most_listed) return verdict::unknown;
    const auto byte_of = [&](const access& x, std::size_t number) {
        std::array<std::int64_t, max_rank> position{};
        const shape extents = domain(x);
        for (std::size_t axis = extents.rank; axis-- > 0; number /= extents.extents[axis])
            position[axis] = static_cast<std::int64_t>(number % extents.extents[axis]);
        return index_at(s, x.map, position) * size(x);
    };
    std::vector<std::int64_t> starts(domain(a).count());
    for (std::size_t k = 0; k < starts.size(); ++k) starts[k] = byte_of(a, k);
    std::make_heap(starts.begin(), starts.end());
    std::sort_heap(starts.begin(), starts.end());
    for (std::size_t k = 0; k < domain(b).count(); ++k) {
        const std::int64_t start = byte_of(b, k) + shift;
        const auto next = std::upper_bound(starts.begin(), starts.end(), start - size(a));
        if (next != starts.end() && *next < start + size(b)) return verdict::yes;
    }
    return verdict::no;
}

/// Throws `invalid_argument` if output `j` overlaps an earlier one. Returns whether that could not be decided, as for
/// a scatter; it must then be stored after the others.
FUSEL_DETAIL_NOINLINE inline bool check_target(const pass& s, const small_vector<access>& targets, std::size_t j) {
    const auto from_data = [&](const access& x) { return x.map != no_map && s.maps[x.map].from_data; };
    verdict worst = verdict::no;
    for (std::size_t i = 0; i < j; ++i) {
        for_each_alias(s, targets[i], targets[j], [&](std::int64_t shift) {
            const overlap found = overlap_at(s, targets[i], targets[j], shift);
            if (found == overlap::none) return;
            worst = std::max(worst, found == overlap::in_step ? verdict::yes
                                    : from_data(targets[i]) || from_data(targets[j])
                                        ? verdict::unknown
                                        : targets_meet(s, targets[i], targets[j], shift));
        });
        if (worst == verdict::yes) fail<invalid_argument>({"targets ", i, " and ", j, " of one statement overlap"});
    }
    return worst == verdict::unknown;
}

} // namespace fusel::detail
