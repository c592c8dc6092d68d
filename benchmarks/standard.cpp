// The standard library's sort, on one core.
#include "formulas.hpp"
#include "harness.hpp"

#include <algorithm>
#include <memory>
#include <vector>

namespace {

const contender_file file([] {
    if (on_gpu()) return;
    enter("sort/int", "std::sort", [](std::size_t n) {
        const auto keys = std::make_shared<std::vector<unsigned>>(n);
        const auto run = [=] {
            for (unsigned i = 0; i < n; ++i) (*keys)[i] = shuffled_key(i, n);
            std::sort(keys->begin(), keys->end());
        };
        return trial{run, [] {}, [=](std::size_t i) { return key_rank((*keys)[i], n); }};
    });
});

} // namespace
