// Passes over several axes, at the edges of their tiles.
#include "support/fixture.hpp"

namespace {

using five = std::array<std::size_t, 5>;

template <class T> void check_transposition(const fusel::context& ctx, const five& size, const five& order) {
    const std::size_t n = size[0] * size[1] * size[2] * size[3] * size[4];
    if (std::cmp_greater(n, largest_or(INT32_MAX))) return;
    INFO(size[0] << " x " << size[1] << " x " << size[2] << " x " << size[3] << " x " << size[4]);
    const std::vector<T> host = random_values<T>(n, 1, 0, 100);
    const fusel::vector<T> x(ctx, host);
    fusel::vector<T> y(ctx, n, T{7});
    const auto turned = transpose(reshape(x, size), {order[0], order[1], order[2], order[3], order[4]});
    reshape(y, turned.shape()) += turned;
    const five steps{n / size[0], size[2] * size[3] * size[4], size[3] * size[4], size[4], 1};
    check_elements(y, tabulate(n, [&](std::size_t rest) {
                       std::size_t at = 0;
                       for (std::size_t k = 5; k-- > 0; rest /= size[order[k]])
                           at += rest % size[order[k]] * steps[order[k]];
                       return static_cast<T>(host[at] + 7);
                   }));
}

} // namespace

TEST_CASE("a transposition of five axes is right, however short and ragged they are") {
    const fusel::context ctx = each_context();
    check_transposition<int>(ctx, {5, 7, 3, 11, 4}, {4, 3, 2, 0, 1});
    check_transposition<int>(ctx, {1, 67, 1, 1, 65}, {0, 4, 2, 3, 1});
    check_transposition<int>(ctx, {3, 2, 23, 12, 3}, {1, 0, 3, 2, 4});
    check_transposition<double>(ctx, {1, 1, 3, 1, 1301}, {0, 1, 3, 4, 2});
    check_transposition<double>(ctx, {1, 1, 1, 1301, 3}, {4, 0, 1, 2, 3});
    check_transposition<std::uint8_t>(ctx, {3, 33, 2, 5, 129}, {0, 4, 1, 3, 2});
}

TEST_CASE("a stencil is right on short, ragged and aligned axes, at each distance") {
    const fusel::context ctx = each_context();
    for (const auto& size : {std::array{19, 35, 3}, {6, 17, 36}, {2, 1, 131}}) {
        const int n0 = size[0], n1 = size[1], n2 = size[2];
        const std::vector<int> host = random_values<int>(n0 * n1 * n2, 2);
        const fusel::vector<int> x(ctx, host);
        const auto at = [&](int i, int j, int k) { return shift(reshape(x, size), {i, j, k}, fusel::boundary::clamp); };
        for (const int d : {1, 2}) {
            fusel::vector<int> y(ctx, x.size());
            reshape(y, size) = at(d, 0, 0) - at(-1, 0, 0) + at(0, d, 0) * at(0, -1, 0) + at(0, 0, d) - at(0, 0, -1);
            check_elements(y, tabulate(x.size(), [&](int p) {
                               const auto near_by = [&](int i, int j, int k) {
                                   return host[(std::clamp(p / n2 / n1 + i, 0, n0 - 1) * n1 +
                                                std::clamp(p / n2 % n1 + j, 0, n1 - 1)) *
                                                   n2 +
                                               std::clamp(p % n2 + k, 0, n2 - 1)];
                               };
                               return near_by(d, 0, 0) - near_by(-1, 0, 0) + near_by(0, d, 0) * near_by(0, -1, 0) +
                                      near_by(0, 0, d) - near_by(0, 0, -1);
                           }));
        }
    }
}

TEST_CASE("rows that are gathered, and rows of a few planes that are summed, are right at any alignment") {
    const fusel::context ctx = each_context();
    const fusel::vector<int> x = fusel::iota(ctx, 51000), chosen(ctx, {7, 0, 29, 7});
    for (const int first : {0, 1}) {
        const fusel::matrix<int> taken =
            take(reshape(slice(x, first, first + 30 * 72), 30, 72), chosen, fusel::axis(0));
        const std::array rows{7, 0, 29, 7};
        check_elements(taken, tabulate(taken.size(), [&](int k) { return first + rows.at(k / 72) * 72 + k % 72; }));
    }
    check_elements(fusel::sum<int>(reshape(x, 6, 5, 1700), fusel::axis(2)),
                   tabulate(30, [](int r) { return r * 1700 * 1700 + 850 * 1699; }));
}

TEST_CASE("a large pass whose last axis is shorter than a vector is right, also in place", "[large]") {
    const fusel::context ctx = each_context();
    const int across = GENERATE(3, 6), rows = 6001;
    const std::vector<int> host = random_values<int>(rows * across, 4);
    fusel::vector<int> x(ctx, host), y(ctx, host.size());
    const auto a = reshape(x, rows, across);
    const auto at = [&](int k, int down, int right) {
        return host[std::clamp(k / across + down, 0, rows - 1) * across +
                    std::clamp(k % across + right, 0, across - 1)];
    };
    reshape(y, rows, across) = shift(a, {1, 0}, fusel::boundary::clamp) - shift(a, {0, -1}, fusel::boundary::clamp);
    check_elements(y, tabulate(host.size(), [&](int k) { return at(k, 1, 0) - at(k, 0, -1); }));
    reshape(x, rows, across) += flip(reshape(y, rows, across), fusel::axis(1));
    check_elements(x, tabulate(host.size(), [&](int k) {
                       const int mirrored = k + across - 1 - 2 * (k % across);
                       return host[k] + at(mirrored, 1, 0) - at(mirrored, 0, -1);
                   }));
}

TEST_CASE("a large array of short rows is reduced along either axis", "[large]") {
    const fusel::context ctx = each_context();
    const int across = GENERATE(3, 13), rows = 24001;
    const std::vector<int> host = random_values<int>(rows * across, 5, 0, 100);
    const fusel::vector<double> x(ctx, host);
    const auto a = reshape(x, rows, across);
    const auto column = [&](int k) { return tabulate(rows, [&](int r) { return host[r * across + k]; }); };
    check_elements(sum(a, fusel::axis(1)), tabulate(rows, [&](int r) {
                       return std::accumulate(&host[r * across], &host[r * across] + across, 0.0);
                   }));
    check_elements(sum(a, fusel::axis(0)), tabulate(across, [&](int k) {
                       const std::vector<int> own = column(k);
                       return std::accumulate(own.begin(), own.end(), 0.0);
                   }));
    const std::vector<double> spread = to_host(fusel::vector<double>(var(a, fusel::axis(0))));
    for (int k = 0; k < across; ++k) {
        const std::vector<int> own = column(k);
        const double mean = std::accumulate(own.begin(), own.end(), 0.0) / rows;
        CHECK(std::abs(std::inner_product(own.begin(), own.end(), own.begin(), 0.0) / rows - mean * mean - spread[k]) <
              1e-9);
    }
}

TEST_CASE("a reduction down short columns takes the axes after it as one") {
    const fusel::context ctx = each_context();
    constexpr int planes = 2, across = 7 * 9;
    const int rows = largest_or(planes * 1003 * across) / planes / across;
    const std::vector<int> host = random_values<int>(std::size_t{1} * planes * rows * across, 3);
    const fusel::vector<float> x(ctx, host);
    const auto column = [&](int k) {
        return tabulate(rows, [&](int r) { return host[(k / across * rows + r) * across + k % across]; });
    };
    const auto a = reshape(x, planes, rows, 7, 9);
    check_elements(sum(a, fusel::axis(1)), tabulate(std::size_t{planes} * across, [&](int k) {
                       const std::vector<int> own = column(k);
                       return static_cast<float>(std::accumulate(own.begin(), own.end(), 0));
                   }));
    check_elements(argmax(a, fusel::axis(1)), tabulate(std::size_t{planes} * across, [&](int k) {
                       const std::vector<int> own = column(k);
                       return static_cast<std::size_t>(std::ranges::max_element(own) - own.begin());
                   }));
}
