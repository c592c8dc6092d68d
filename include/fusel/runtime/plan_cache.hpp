#pragma once

#include <fusel/base/counted.hpp>
#include <fusel/base/small_vector.hpp>
#include <fusel/plan/steps.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>

namespace fusel::detail {

struct cached_plan : counted {
    plan content;
    small_vector<std::uint64_t, 128> key;
};

inline void retain(const cached_plan* kept) { add_holder(*kept); }
FUSEL_DETAIL_NOINLINE inline void release(const cached_plan* kept) { drop_holder(kept); }

/// The plans of a context's recent statements. A key's hash chooses a few places, of which the one that was used
/// longest ago gives way.
class plan_cache {
public:
    static constexpr std::size_t most_sets = 256, ways = 4;
    using handle = counted_ptr<const cached_plan>;

    /// The capacity is a power of two.
    explicit plan_cache(std::size_t capacity = most_sets * ways) : set_mask_(capacity / ways - 1) {}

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
        for (entry& e : entries_[hash & set_mask_]) {
            if (e.hash != hash || !e.kept ||
                !std::equal(key.begin(), key.end(), e.kept->key.begin(), e.kept->key.end()))
                continue;
            e.used = ++clock_;
            return e.kept;
        }
        return {};
    }

    void add(const handle& fresh, std::uint64_t hash) {
        const std::lock_guard lock(mutex_);
        entry* oldest = entries_[hash & set_mask_].data();
        for (entry& e : entries_[hash & set_mask_])
            if (e.used < oldest->used) oldest = &e;
        *oldest = {fresh, hash, ++clock_};
    }

private:
    struct entry {
        handle kept;
        std::uint64_t hash = 0, used = 0;
    };
    std::mutex mutex_;
    std::array<std::array<entry, ways>, most_sets> entries_;
    std::size_t set_mask_;
    std::uint64_t clock_ = 0;
};

} // namespace fusel::detail
