#pragma once

#include <fusel/base/counted.hpp>
#include <fusel/base/small_vector.hpp>
#include <fusel/plan/steps.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <utility>

namespace fusel::detail {

struct cached_plan : counted {
    plan content;
    small_vector<std::uint64_t, 1> key;

    /// About how much of the host's memory it takes. The arguments stand for the tables of its sequences too.
    [[nodiscard]] std::size_t bytes() const {
        return sizeof *this + key.size() * sizeof(std::uint64_t) + content.steps.size() * sizeof(step) +
               content.arguments.size() * sizeof(bound_argument);
    }
};

inline void retain(const cached_plan* kept) { add_holder(*kept); }
FUSEL_DETAIL_NOINLINE inline void release(const cached_plan* kept) { drop_holder(kept); }

/// The plans of a context's recent statements or windows, up to a limit on their memory. A loop over the rows of a
/// matrix has a plan for each row, so there can be thousands.
///
/// A key's hash chooses a *set* of a few places. The sets double in number as plans are added, so that few are ever
/// full.
class plan_cache {
public:
    static constexpr std::size_t most_bytes = std::size_t{32} << 20U;
    using handle = counted_ptr<const cached_plan>;

    plan_cache() = default;
    plan_cache(const plan_cache&) = delete;
    plan_cache& operator=(const plan_cache&) = delete;
    FUSEL_DETAIL_COLD ~plan_cache() {
        for (const entry& e : entries_)
            if (e.kept != nullptr) release(e.kept);
    }

    static std::uint64_t hash_of(std::span<const std::uint64_t> key) {
        constexpr std::uint64_t odd = 0x9e3779b97f4a7c15;
        std::uint64_t hash = 0;
        // Each word has its own factor, so that no multiplication waits for another.
        for (std::uint64_t factor = odd; const std::uint64_t word : key)
            hash += (word ^ word >> 29U) * (factor += 0x5851f42d4c957f2e);
        return (hash ^ hash >> 32U) * odd >> 32U;
    }

    /// Null if there is none.
    handle find(std::span<const std::uint64_t> key, std::uint64_t hash) {
        const std::lock_guard lock(mutex_);
        for (entry& e : set_of(hash)) {
            if (e.hash != hash || e.kept == nullptr ||
                !std::equal(key.begin(), key.end(), e.kept->key.begin(), e.kept->key.end()))
                continue;
            e.used = ++clock_;
            retain(e.kept);
            return handle(e.kept);
        }
        return {};
    }

    FUSEL_DETAIL_NOINLINE void add(const handle& fresh, std::uint64_t hash) {
        const std::lock_guard lock(mutex_);
        // Over the limit, any plan may go. If the oldest went, a loop that is too long for the cache would find none.
        while (count_ > 0 && bytes_ + fresh->bytes() > most_bytes) evict(entries_[++last_evicted_ % entries_.size()]);
        if (count_ * ways >= 2 * entries_.size()) double_sets(); // two plans to a set

        // In a full set, the plan that was used longest ago gives way.
        entry* oldest = set_of(hash).data();
        for (entry& e : set_of(hash))
            if (e.used < oldest->used) oldest = &e;
        evict(*oldest);
        retain(fresh.get());
        *oldest = {fresh.get(), hash, ++clock_};
        count_ += 1;
        bytes_ += fresh->bytes();
    }

private:
    static constexpr std::size_t ways = 8, first_sets = 8;

    struct entry {
        const cached_plan* kept = nullptr; // the cache is one of its holders
        std::uint64_t hash = 0, used = 0;
    };
    std::mutex mutex_;
    small_vector<entry, 1> entries_ = small_vector<entry, 1>(first_sets * ways); // set by set
    std::size_t count_ = 0, bytes_ = 0, last_evicted_ = 0;
    std::uint64_t clock_ = 0;

    /// The number of sets is a power of two.
    std::span<entry> set_of(std::uint64_t hash) { return {&entries_[hash * ways & (entries_.size() - 1)], ways}; }

    void evict(entry& e) {
        if (e.kept == nullptr) return;
        count_ -= 1;
        bytes_ -= e.kept->bytes();
        release(std::exchange(e, {}).kept);
    }

    /// Each entry stays, or moves to the same place in the new half.
    void double_sets() {
        const std::size_t half = entries_.size();
        entries_.resize(2 * half);
        for (std::size_t k = 0; k < half; ++k)
            if ((entries_[k].hash * ways & half) != 0) std::swap(entries_[k], entries_[half + k]);
    }
};

} // namespace fusel::detail
