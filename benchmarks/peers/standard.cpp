// The standard library's sort, on one core.
#include "rows/formulas.hpp"
#include "rows/rows.hpp"

#include <algorithm>
#include <memory>
#include <vector>

namespace {

const registration standard_library([] {
    if (on_gpu()) return;
    enter(sort_row(), "std::sort", [](std::size_t n) {
        const auto keys = std::make_shared<std::vector<unsigned>>(n);
        const auto run = [=] {
            for (unsigned i = 0; i < n; ++i) (*keys)[i] = shuffled_key(i, n);
            std::sort(keys->begin(), keys->end());
        };
        return trial{run, [] {}, [=](std::size_t i) { return key_rank((*keys)[i], n); }};
    });
});

} // namespace
