#include "support/fixture.hpp"

#include <fusel/plan/indexing.hpp>

TEST_CASE("an affine map's preimage is the positions whose index is in the range") {
    using namespace fusel::detail;
    for (std::int64_t step = -3; step <= 3; ++step) {
        for (std::int64_t offset = -7; offset <= 7; ++offset) {
            const affine_map path{offset, step};
            const interval found = path.preimage({-2, 5}, {0, 9});
            for (std::int64_t p = 0; p < 9; ++p)
                REQUIRE(found.covers({p, p + 1}) == (path.at(p) >= -2 && path.at(p) < 5));
        }
    }
}

TEST_CASE("the segments of a bounded map give each position its index, once") {
    using namespace fusel::detail;
    constexpr std::int64_t n = 11;
    for (const op kind : {op::clamp, op::wrap}) {
        for (std::int64_t k = -n; k <= n; ++k) {
            indexed_graph s;
            const map_id map = s.affine(s.bounded(kind, s.affine(position_map, {k, 1}), n), {40, -2});
            std::vector<std::int64_t> got(n);
            for (const segment& run : segments_of(s.maps, map, {0, n}))
                for (std::int64_t p = run.positions.begin; p < run.positions.end; ++p) got[p] += run.path.at(p);
            REQUIRE(got == tabulate(n, [&](std::int64_t p) {
                        return 40 -
                               2 * (kind == op::wrap ? (p + k + n) % n : std::clamp<std::int64_t>(p + k, 0, n - 1));
                    }));
        }
    }
}
