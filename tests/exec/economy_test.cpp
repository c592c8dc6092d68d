#include "support/fixture.hpp"

namespace lazy = fusel::lazy;

TEST_CASE("a new scalar value or offset builds nothing, and a warm statement allocates nothing", "[quick]") {
    const fusel::context ctx = each_context();
    fusel::vector<double> x(ctx, 50000, 1.0), y(ctx, 50000);
    const auto step = [&](int k) {
        y = k * x + shift(x, k);
        return fusel::sum(y);
    };
    step(1);
    const fusel::statistics before = ctx.stats();
    for (int k = 1; k < 5; ++k) CHECK(step(k) == 50000.0 * (k + 1) - k);
    CHECK(ctx.stats().kernels_built == before.kernels_built);
    CHECK(ctx.stats().disk_cache_hits == before.disk_cache_hits);
    CHECK(ctx.stats().allocations == before.allocations);
}

TEST_CASE("an iteration of conjugate gradients has no wait, no allocation and at most five launches") {
    const fusel::context ctx = new_context(1);
    const std::size_t n = largest_or(100000);
    fusel::vector<double> x(ctx, n), r(ctx, n, 1.0), p = r, q(ctx, n);
    fusel::scalar<double> rr(ctx, static_cast<double>(n)), pq(ctx), rr_next(ctx);
    const auto iterate = [&] {
        const auto product = 3 * p - shift(p, -1) - shift(p, 1);
        fusel::tie(q, pq) = std::tuple(product, lazy::dot(p, product));
        const auto next = r - rr / pq * q;
        fusel::tie(x, r, rr_next) = std::tuple(x + rr / pq * p, next, lazy::dot(next, next));
        p = r + rr_next / rr * p;
        swap(rr, rr_next);
    };
    iterate();
    const fusel::statistics before = ctx.stats();
    for (int k = 0; k < 30; ++k) iterate();
    CHECK(ctx.stats().host_waits == before.host_waits);
    CHECK(ctx.stats().allocations == before.allocations);
    CHECK(ctx.stats().launches - before.launches <= 5 * 30);
    const std::vector<double> u = fusel::to_host(x);
    double worst = 0;
    for (std::size_t i = 0; i < n; ++i)
        worst = std::max(worst, std::abs(3 * u[i] - (i > 0 ? u[i - 1] : 0) - (i + 1 < n ? u[i + 1] : 0) - 1));
    CHECK(worst < 1e-10);
}

TEST_CASE("a temporary is used only where an overlap cannot be ruled out") {
    const fusel::context ctx = new_context(1);
    fusel::vector<int> x(ctx, 1000), y(ctx, 1000);
    const fusel::statistics before = ctx.stats();
    x = x + y;
    slice(x, 0, 500) = slice(x, 500, 1000);
    slice(x, 0, 1000, 2) = slice(x, 1, 1000, 2);
    slice(x, 3, 900) = 2 * slice(x, 3, 900);
    reverse(x) += y;
    permute(x, y) = y;
    CHECK(ctx.stats().allocations == before.allocations);
    CHECK(ctx.stats().launches == before.launches + 6);
    CHECK(ctx.stats().host_waits == before.host_waits);
    x = reverse(x);
    CHECK(ctx.stats().allocations == before.allocations + 1);
}

TEST_CASE("a three-point stencil on three devices exchanges its halo, whatever the size", "[large]") {
    const fusel::context ctx = new_context(3);
    for (const std::size_t n : {100U, 1000000U}) {
        fusel::vector<float> x(ctx, n, 1.0F), y(ctx, n);
        const std::size_t before = ctx.stats().bytes_exchanged;
        y = shift(x, -1) + x + shift(x, 1);
        CHECK(ctx.stats().bytes_exchanged - before == 4 * sizeof(float));
        y = shift(x, -1, fusel::boundary::periodic) + x + shift(x, 1, fusel::boundary::periodic);
        CHECK(ctx.stats().bytes_exchanged - before == (4 + 6) * sizeof(float));
    }
}

TEST_CASE("several reductions share one pass, and a repeated one runs once") {
    const fusel::context ctx = new_context(1);
    fusel::vector<double> x(ctx, 100000, 2.0);
    // Only NVIDIA's driver lets the work-group that ends last do the work of a second launch.
    const bool on_nvidia =
        ctx.device(0).getInfo<CL_DEVICE_VENDOR_ID>() == 0x10de && fusel::detail::environment("FUSEL_SCHEDULE") != "cpu";
    const std::size_t a_pass = on_nvidia ? 1 : 2;
    std::size_t before = ctx.stats().launches;
    CHECK(fusel::evaluate(lazy::min(x), lazy::max(x), lazy::sum(x)) == std::tuple(2.0, 2.0, 200000.0));
    CHECK(ctx.stats().launches - before == a_pass);
    before = ctx.stats().launches;
    x = (x - lazy::mean(x)) * (x - lazy::mean(x));
    CHECK(ctx.stats().launches - before == a_pass + 1);
    const std::vector<fusel::vector<double>> nine(9, x);
    before = ctx.stats().launches;
    CHECK(fusel::dot(x, nine) == std::vector(9, 0.0));
    CHECK(ctx.stats().launches - before == 2 * a_pass);
}

TEST_CASE("a device with no share gets no work") {
    const fusel::context ctx(devices(2), {0.0, 1.0});
    fusel::vector<double> x(ctx, 50000, 1.0);
    x /= lazy::sum(x);
    CHECK(near(fusel::sum(x), 1.0, 1e-14));
    CHECK(ctx.stats().bytes_exchanged == 0);
}

TEST_CASE("a loop over ever longer rows builds few kernels", "[large]") {
    const fusel::context ctx = new_context(1);
    traits(ctx, 0).gpu_schedule = true;
    const fusel::matrix<int> a(ctx, 70, 3, 1);
    fusel::vector<int> totals(ctx, 3);
    const auto kernels_so_far = [&] { return ctx.stats().kernels_built + ctx.stats().disk_cache_hits; };
    totals += sum(slice(a, 0, 33), fusel::axis(0));
    const std::size_t before = kernels_so_far();
    for (std::size_t rows = 34; rows <= 64; ++rows) totals += sum(slice(a, 0, rows), fusel::axis(0));
    CHECK(kernels_so_far() == before);
    check_elements(totals, std::vector(3, (33 + 64) * 32 / 2));
}
