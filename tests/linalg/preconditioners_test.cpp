#include "support/sparse.hpp"

#include <map>
#include <numbers>

namespace {

/// Diffusion on a square, with a conductance for each edge. Without `grounding` at its first row, it is singular.
template <class Conductance> triplets<double> diffusion(std::size_t side, double grounding, Conductance conductance) {
    triplets<double> a{side * side, side * side};
    for (std::size_t r = 0; r < a.rows; ++r) {
        a.add(r, r, r < side ? grounding : 0);
        for (const std::size_t next : {r % side + 1 < side ? r + 1 : a.rows, r + side}) {
            if (next >= a.rows) continue;
            const double w = conductance(r / side, r % side, next == r + 1);
            for (const auto& [i, j] : {std::pair(r, next), std::pair(next, r)}) {
                a.add(i, i, w);
                a.add(i, j, -w);
            }
        }
    }
    return a;
}

/// The second difference on a line, with `end` as the first and last entry of the diagonal.
template <class T = double> triplets<T> spring_chain(std::size_t n, T end) {
    triplets<T> a{n, n};
    for (std::size_t r = 0; r < n; ++r) {
        a.add(r, r, r == 0 || r == n - 1 ? end : 2);
        if (r > 0) a.add(r, r - 1, -1);
        if (r + 1 < n) a.add(r, r + 1, -1);
    }
    return a;
}

/// The iterations of a solve that the host has checked.
template <class M>
std::size_t iterations_with(const triplets<double>& host, const fusel::sparse_matrix<double>& a, const M& m) {
    const std::vector<double> b = host.times(random_values<double>(host.rows, 1));
    fusel::vector<double> x;
    const fusel::solver_result result = fusel::cg(a, fusel::vector(a.context(), b), x, {}, m);
    CHECK(host_residual(host, b, x) <= 1e-8);
    return result.iterations;
}

/// Solves with the sequential ILU(0) of each part's own block.
std::vector<double> host_ilu_solve(const triplets<double>& a, const std::vector<std::size_t>& cuts,
                                   std::vector<double> x) {
    std::vector<std::map<std::size_t, double>> rows(a.rows);
    for (std::size_t k = 0; k < a.values.size(); ++k)
        if (std::ranges::upper_bound(cuts, a.i[k]) == std::ranges::upper_bound(cuts, a.j[k]))
            rows[a.i[k]][a.j[k]] += a.values[k];
    for (std::size_t i = 0; i < a.rows; ++i)
        for (auto& [k, factor] : rows[i]) {
            if (k >= i) break;
            x[i] -= (factor /= rows[k][k]) * x[k];
            for (const auto& [j, unused] : rows[i].size() < rows[k].size() ? rows[i] : rows[k])
                if (j > k && rows[i].contains(j) && rows[k].contains(j)) rows[i][j] -= factor * rows[k][j];
        }
    for (std::size_t i = a.rows; i-- > 0;) {
        for (const auto& [j, upper] : rows[i])
            if (j > i) x[i] -= upper * x[j];
        x[i] /= rows[i][i];
    }
    return x;
}

} // namespace

TEST_CASE("amg takes few iterations on uniform, anisotropic, jumping and singular problems", "[unsimulated]") {
    const fusel::context ctx = each_context();
    const std::array problems{
        grid_matrix<double>(60), diffusion(60, 1, [](auto, auto, bool across) { return across ? 1e-3 : 1; }),
        diffusion(60, 1, [](auto i, auto j, bool) { return (i / 15 + j / 15) % 2 == 0 ? 1e4 : 1; }),
        diffusion(60, 0, [](auto...) { return 1; })};
    for (const triplets<double>& host : problems) {
        const auto a = host.on(ctx);
        const fusel::amg m(a, {.coarse_size = 40});
        INFO(m);
        CHECK(m.levels() > 2);
        CHECK(iterations_with(host, a, m) <= 24);
    }
}

TEST_CASE("amg takes few iterations whatever the units of the unknowns and the equations", "[large]") {
    const fusel::context ctx = each_context();
    constexpr std::size_t side = 30, n = side * side;
    const auto units = [](unsigned seed, double decades) {
        std::vector<double> factors = random_values<double>(n, seed, -decades, decades);
        for (double& factor : factors) factor = std::pow(10.0, factor);
        return factors;
    };
    const auto scaled = [](triplets<double> host, const std::vector<double>& rows, const std::vector<double>& columns) {
        for (std::size_t k = 0; k < host.values.size(); ++k) host.values[k] *= rows[host.i[k]] * columns[host.j[k]];
        return host;
    };
    const auto grid = grid_matrix<double>(side);
    const auto jumping = diffusion(side, 1, [](auto i, auto j, bool) { return (i / 10 + j / 10) % 2 == 0 ? 1e4 : 1; });
    const std::vector<double> ones(n, 1), two_halves = tabulate(n, [](std::size_t k) { return k < n / 2 ? 1 : 1e3; });
    const auto iterations_in = [&](const triplets<double>& unscaled, const std::vector<double>& factors) {
        const triplets<double> host = scaled(unscaled, factors, factors);
        const auto a = host.on(ctx);
        return iterations_with(host, a, fusel::amg(a, {.coarse_size = 40}));
    };
    const std::size_t usual = iterations_in(grid, ones);
    CHECK(iterations_in(grid, units(1, 1)) <= usual + 2);
    CHECK(iterations_in(grid, two_halves) <= usual + 2);
    CHECK(iterations_in(jumping, units(1, 2)) <= iterations_in(jumping, ones) + 5);
    // Here the smallest rows are still unsolved when the residual is small, and take a second solve.
    CHECK(iterations_in(grid, units(1, 6)) <= 2 * usual + 2);

    std::vector<double> of_both_signs = units(1, 1);
    for (std::size_t k = 0; k < n; k += 3) of_both_signs[k] *= -1;
    for (const triplets<double>& host : {scaled(grid, units(1, 4), ones), scaled(grid, ones, units(1, 4)),
                                         scaled(grid, units(1, 2), units(2, 2)), scaled(grid, of_both_signs, ones)}) {
        const auto a = host.on(ctx);
        const std::vector<double> b = host.times(random_values<double>(n, 1));
        fusel::vector<double> x;
        CHECK(fusel::bicgstab(a, fusel::vector(ctx, b), x, {.max_iterations = 15}, fusel::amg(a, {.coarse_size = 40}))
                  .converged);
        CHECK(host_residual(host, b, x) <= 1e-8);
    }
}

TEST_CASE("amg does without coarse levels that would amplify the error", "[large]") {
    const fusel::context ctx = each_context();
    constexpr std::size_t side = 40;
    triplets<double> flow{side * side, side * side}; // upwind advection, in which every coupling runs one way
    for (std::size_t r = 0; r < flow.rows; ++r) {
        flow.add(r, r, 1.5);
        if (r % side > 0) flow.add(r, r - 1, -1);
        if (r >= side) flow.add(r, r - side, -0.5);
    }
    const auto a = flow.on(ctx);
    const std::vector<double> b = random_values<double>(flow.rows, 1, 0, 1);
    fusel::vector<double> x;
    CHECK(fusel::bicgstab(a, fusel::vector(ctx, b), x, {.max_iterations = 150}, fusel::amg(a, {.coarse_size = 40}))
              .converged);
    CHECK(host_residual(flow, b, x) <= 1e-8);

    // New values keep the choice of levels only if they resemble the old.
    fusel::amg m(a, {.coarse_size = 40});
    const fusel::vector<double> at_first = m(fusel::vector(ctx, b));
    m.update(2 * a);
    check_elements(2 * m(fusel::vector(ctx, b)), fusel::to_host(at_first), 1e-10);
    fusel::amg drifting(a + 0.9 * transpose(a), {.coarse_size = 40});
    drifting.update(a);
    x = 0;
    CHECK(fusel::bicgstab(a, fusel::vector(ctx, b), x, {.max_iterations = 150}, drifting).converged);

    // Short chains of substitutions with huge coefficients of either sign.
    triplets<double> chains{flow.rows, flow.rows};
    for (std::size_t r = 0; r < chains.rows; ++r) {
        chains.add(r, r, 1);
        if (r % 3 > 0) chains.add(r, r - 1, 1000 * (b[r] - 0.5));
    }
    const std::vector<double> c = chains.times(b);
    fusel::vector<double> y;
    CHECK(fusel::bicgstab(chains.on(ctx), fusel::vector(ctx, c), y, {.max_iterations = 20}, fusel::amg(chains.on(ctx)))
              .converged);
    CHECK(host_residual(chains, c, y) <= 1e-8);
}

TEST_CASE("repeats and rows too long for one launch are added up in several", "[large][process]") {
    const fusel::context ctx = each_context();
    constexpr std::size_t n = 300000;
    // The first row is full, and its diagonal entry is given in `n` pieces.
    triplets<double> host{n, n};
    for (std::size_t r = 0; r < n; ++r) host.add(0, 0, 100);
    for (std::size_t r = 1; r < n; ++r) {
        host.add(0, r, -1);
        host.add(r, r, 1);
    }
    const auto a = host.on(ctx);
    CHECK(a.diagonal()[0] == 100.0 * n);
    // Every row is dominated, so the cycle is two damped steps of Jacobi's method, with the rows' sizes as the
    // diagonal.
    fusel::vector<double> first(ctx, n);
    first[0] = 1;
    const double step = 1 / (0.9 * 0.75) / (101.0 * n - 1);
    CHECK(near(fusel::amg(a)(first)[0] / step, 2 - step * 100 * n, 1e-12));
}

TEST_CASE("amg is symmetric, does not wait, takes new values, and falls back to smoothing", "[large][process]") {
    const fusel::context ctx = each_context();
    auto host = grid_matrix<double>(40);
    auto a = host.on(ctx);
    fusel::amg m(a);
    const fusel::vector u(ctx, random_values<double>(1600, 1)), v(ctx, random_values<double>(1600, 2));
    const std::size_t waits = ctx.stats().host_waits;
    const fusel::vector<double> mu = m(u), mv = m(v);
    CHECK((ctx.stats().host_waits == waits || !shares_events(ctx)));
    CHECK(near(dot(v, mu), dot(u, mv), 1e-10));
    m.update(2 * a);
    check_elements(2 * m(u), fusel::to_host(mu), 1e-10);
    check_error<fusel::size_mismatch>([&] { m.update(grid_matrix<double>(3).on(ctx)); }, {"1600", "9 x 9"});
    if (ctx.size() == 1) CHECK(iterations_with(host, a, fusel::amg<float>(a)) <= 24);

    for (std::size_t r = 0; r < host.rows; ++r) host.add(r, r, 1000);
    a = host.on(ctx);
    const fusel::amg smoother(a);
    CHECK((std::ostringstream() << smoother).str() == "level 0: 1600 unknowns, 7840 entries, smoothed\n");
    CHECK(iterations_with(host, a, smoother) <= 4);
}

TEST_CASE("amg solves for a truss with the motions of a rigid body", "[large][process]") {
    const fusel::context ctx = each_context();
    constexpr int length = 60, height = 6, n = 2 * length * height;
    triplets<double> host{n, n};
    std::vector<double> motions;
    for (int node = 0; node < length * height; ++node) {
        const int x = node / height, y = node % height;
        motions.insert(motions.end(), {1, 0, 1.0 * -y, 0, 1, 1.0 * x});
        for (const int k : {0, 1}) host.add(2 * node + k, 2 * node + k, x == 0 ? 1 : 0);
        for (const std::array<int, 2> bar : {std::array{1, 0}, {0, 1}, {1, 1}, {1, -1}}) {
            if (x + bar[0] == length || y + bar[1] == height || y + bar[1] < 0) continue;
            const std::array ends{node, node + bar[0] * height + bar[1]};
            for (int k = 0; k < 16; ++k)
                host.add(2 * ends.at(k / 8) + k / 4 % 2, 2 * ends.at(k / 2 % 2) + k % 2,
                         (k / 8 == k / 2 % 2 ? 1 : -1) * bar.at(k / 4 % 2) * bar.at(k % 2));
        }
    }
    const auto a = host.on(ctx);
    const fusel::amg m(a, {.coarse_size = 60, .block_size = 2, .near_null = fusel::matrix<double>(ctx, n, 3, motions)});
    INFO(m);
    CHECK(iterations_with(host, a, m) <= 30);
}

TEST_CASE("amg inverts a last level that needs pivoting, is badly scaled or is singular") {
    const fusel::context ctx = each_context();
    const auto check_inverts = [&](const triplets<double>& host) {
        const std::vector<double> b = host.times(random_values<double>(host.rows, 1, 1, 2));
        const std::vector<double> again = host.times(fusel::to_host(fusel::amg(host.on(ctx))(fusel::vector(ctx, b))));
        for (std::size_t r = 0; r < host.rows; ++r) CHECK(std::abs(again[r] - b[r]) <= 1e-7 * std::abs(b[r]));
    };
    for (const double corner : {0.0, 1e-20}) {
        triplets<double> constrained = spring_chain(11, 2.0);
        constrained.values[0] = corner;
        check_inverts(constrained);
    }
    triplets<double> cycle{7, 7};
    for (std::size_t r = 0; r < 7; ++r) cycle.add(r, (r + 3) % 7, std::pow(1e-5, r));
    check_inverts(cycle);

    triplets<double> scaled_rows = spring_chain(11, 2.0);
    for (std::size_t k = 0; k < scaled_rows.values.size(); ++k)
        scaled_rows.values[k] *= std::pow(1e6, scaled_rows.i[k] % 3);
    check_inverts(scaled_rows);
    check_inverts(triplets<double>{2, 2, {1}, {1}, {0}});
    check_inverts(triplets<double>{1, 1, {0}, {0}, {-3}});

    triplets<double> mostly_zero = spring_chain(3, 2.0); // it has too many loose unknowns to pin
    mostly_zero.rows = mostly_zero.cols = 14;
    check_inverts(mostly_zero);

    const triplets<double> singular = spring_chain(11, 1.0);
    CHECK(iterations_with(singular, singular.on(ctx), fusel::amg(singular.on(ctx))) <= 2);
}

TEST_CASE("ilu0 is the sequential method's, as exactly as its factors deserve") {
    const fusel::context ctx = each_context();
    triplets<double> chain{300, 300};
    for (std::size_t r = 0; r < chain.rows; ++r)
        for (const std::size_t c : {r - 1, r, r + 1})
            if (c < chain.cols) chain.add(r, c, c == r ? 2 : -1);
    for (const auto& [host, tolerance] :
         {std::pair(grid_matrix<double>(20, 0.5, -0.5), 0.05), std::pair(chain, ctx.size() == 1 ? 1e-10 : 0.05)}) {
        const auto b = random_values<double>(host.rows, 1, 1, 2);
        const auto a = host.on(ctx);
        const fusel::ilu0 m(a);
        const fusel::vector on_device(ctx, b);
        check_elements(m(on_device), host_ilu_solve(host, ctx.partition(host.rows), b), tolerance);
        fusel::vector<double> x;
        CHECK(fusel::bicgstab(a, on_device, x, {.max_iterations = 25}, m).converged);
    }
    using matrix = fusel::sparse_matrix<double>;
    check_error<fusel::invalid_argument>(
        [&] { return fusel::ilu0(matrix(ctx, 2, 2, {0, 2, 4}, {0, 1, 0, 1}, {1, 2, 2, 4})); }, {"zero pivot", "row 1"});
    check_error<fusel::invalid_argument>([&] { return fusel::ilu0(matrix(ctx, 2, 2, {0, 1, 2}, {1, 1}, {1, 1})); },
                                         {"zero pivot", "row 0"});
}

TEST_CASE("on a GPU, ilu0 takes long chains and long rows in launches of bounded length", "[large]") {
    const fusel::context ctx = new_context(1);
    traits(ctx, 0).gpu_schedule = true;
    // A chain between a full first row and column, and a full last row and column.
    constexpr std::size_t n = 40000;
    triplets<double> host = spring_chain(n, 1.0 * n);
    for (std::size_t r = 2; r + 2 < n; ++r)
        for (const std::size_t border : {std::size_t{0}, n - 1}) {
            host.add(r, r, 0.5);
            host.add(r, border, -0.5);
            host.add(border, r, -0.25);
        }
    const auto a = host.on(ctx);
    const fusel::ilu0 m(a);
    const auto b = random_values<double>(n, 1, 1, 2);
    const fusel::vector on_device(ctx, b);
    const std::size_t launches = ctx.stats().launches, waits = ctx.stats().host_waits;
    const fusel::vector<double> x = m(on_device);
    CHECK(ctx.stats().launches - launches >= 2 * a.nonzeros() / 20000);
    CHECK(ctx.stats().host_waits == waits);
    check_elements(x, host_ilu_solve(host, {0, n}, b), 1e-10);
}

TEST_CASE("lobpcg finds the extreme eigenvalues of a grid, and says when it has not", "[large]") {
    const fusel::context ctx = each_context();
    const auto host = grid_matrix<double>(20);
    const auto a = host.on(ctx);
    const auto mode = [](int k) { return 2 - 2 * std::cos(k * std::numbers::pi / 21); };
    fusel::matrix<double> x(ctx, 400, 3);
    const fusel::eigen_result lowest = fusel::lobpcg(a, x, {.tolerance = 1e-8, .max_iterations = 60}, fusel::amg(a));
    CHECK(lowest.converged);
    for (int c = 0; c < 3; ++c) {
        CHECK(near(lowest.values.at(c), mode(1) + mode(c == 0 ? 1 : 2), 1e-12));
        const std::vector<double> column = fusel::to_host(x.col(c));
        check_elements(lowest.values.at(c) * x.col(c), host.times(column), 1e-8);
    }
    check_elements(prod(transpose(x), x), std::vector<double>{1, 0, 0, 0, 1, 0, 0, 0, 1}, 1e-12);

    x = 1;
    const fusel::eigen_result early = fusel::lobpcg(a, x, {.max_iterations = 2, .highest = true});
    CHECK((!early.converged && !early.stalled && early.iterations == 2 && early.residual > 1e-3));
    CHECK(near(fusel::lobpcg(a, x, {.highest = true}).values.at(0), 2 * mode(20), 1e-10));
}

// Its projected matrices have 72 rows, at which `eigh` itself would lose their small eigenvalues.
TEST_CASE("lobpcg is not misled by huge rows when it seeks many eigenvalues", "[large]") {
    constexpr std::size_t n = 100, count = 24;
    const auto a = spring_chain(n, 1e16).on(new_context(1));
    fusel::matrix<double> x(a.context(), n, count, random_values<double>(count * n, 7, -1, 1));
    const fusel::eigen_result found = fusel::lobpcg(a, x, {}, fusel::jacobi(a));
    CHECK(found.converged);
    CHECK(near(found.values.at(0), 2 - 2 * std::cos(std::numbers::pi / (n - 1)), 1e-10));
}

TEST_CASE("lobpcg is not misled by huge rows, and finds eigenvalues of zero", "[large]") {
    const fusel::context ctx = each_context();
    constexpr std::size_t n = 20;
    const auto lowest_two = [&](const triplets<double>& host) {
        const auto a = host.on(ctx);
        fusel::matrix<double> x(ctx, n, 2, random_values<double>(2 * n, 7, -1, 1));
        const fusel::eigen_result found = fusel::lobpcg(a, x, {}, fusel::jacobi(a));
        CHECK((found.converged && found.residual <= 1e-6));
        return found.values;
    };
    const auto check_values = [](const std::vector<double>& values, double first, double second) {
        CHECK(near(values.at(0), first, 1e-10));
        CHECK(near(values.at(1), second, 1e-10));
    };
    const auto mode = [](double k, double length) { return 2 - 2 * std::cos(k * std::numbers::pi / length); };
    for (const double penalty : {1e16, 1e30})
        check_values(lowest_two(spring_chain(n, penalty)), mode(1, n - 1), mode(2, n - 1));
    check_values(lowest_two(spring_chain(n, 1.0)), 0, mode(1, n));

    triplets<double> with_zero_row = spring_chain(n - 1, 2.0);
    with_zero_row.rows = with_zero_row.cols = n;
    check_values(lowest_two(with_zero_row), 0, mode(1, n));

    // An unknown in tiny units has an eigenvalue far below the rounding of any row, which still is not zero.
    triplets<double> graded = spring_chain(n, 2.0);
    for (std::size_t k = 0; k < graded.values.size(); ++k)
        graded.values[k] *= (graded.i[k] == 0 ? 1e-17 : 1) * (graded.j[k] == 0 ? 1e-17 : 1);
    fusel::matrix<double> x(ctx, n, 1, tabulate(n, [](int k) { return k == 0 ? 1.0 : 0.0; }));
    const fusel::eigen_result guessed = fusel::lobpcg(graded.on(ctx), x, {.max_iterations = 0});
    CHECK((!guessed.converged && guessed.residual > 1));
}
