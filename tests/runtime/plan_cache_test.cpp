#include "support/fixture.hpp"

#include <fusel/runtime/plan_cache.hpp>

namespace {

using fusel::detail::plan_cache;

/// Looks up the plans of `count` keys of so many words, and adds those that are missing. Returns how many it found.
std::size_t plans_found(plan_cache& cache, std::size_t count, std::size_t words) {
    std::size_t found = 0;
    for (std::uint64_t k = 0; k < count; ++k) {
        const std::vector<std::uint64_t> key(words, k);
        const std::uint64_t hash = plan_cache::hash_of(key);
        if (const plan_cache::handle known = cache.find(key, hash)) {
            REQUIRE(known->key[0] == k);
            ++found;
        } else {
            cache.add(plan_cache::handle(new fusel::detail::cached_plan{{}, {}, {key.data(), key.data() + words}}),
                      hash);
        }
    }
    return found;
}

} // namespace

TEST_CASE("a loop of thousands of different statements finds their plans when it runs again") {
    plan_cache cache;
    CHECK(plans_found(cache, 5000, 20) == 0);
    CHECK(plans_found(cache, 5000, 20) >= 4990);
}

TEST_CASE("a loop that is too long for the cache of plans finds some, and the cache keeps to its limit") {
    constexpr std::size_t words = 8192, most_plans = plan_cache::most_bytes / (words * sizeof(std::uint64_t));
    plan_cache cache;
    plans_found(cache, most_plans * 5 / 4, words);
    const std::size_t found = plans_found(cache, most_plans * 5 / 4, words);
    CHECK(found > most_plans / 4);
    CHECK(found <= most_plans);
}
