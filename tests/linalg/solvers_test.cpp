#include "support/sparse.hpp"

namespace {

constexpr std::array solver_names{"cg", "bicgstab", "gmres"};

template <class A, class T, class... M>
fusel::solver_result solve_by(std::size_t method, const A& a, const fusel::vector<T>& b, fusel::vector<T>& x,
                              const fusel::solver_options& options, const M&... m) {
    UNSCOPED_INFO(solver_names.at(method));
    if (method == 0) return fusel::cg(a, b, x, options, m...);
    return method == 1 ? fusel::bicgstab(a, b, x, options, m...) : fusel::gmres(a, b, x, options, m...);
}

} // namespace

TEMPLATE_TEST_CASE("each solver meets its tolerance, and reports the true residual", "", double, std::complex<float>) {
    const fusel::context ctx = each_context();
    const double tolerance = fusel::complex_element<TestType> ? 1e-4 : 1e-10;
    for (std::size_t method = 0; method < 3; ++method) {
        TestType drift = method == 0 ? 0 : 0.5, back = -drift;
        if constexpr (fusel::complex_element<TestType>) {
            drift += TestType(0, 0.125);
            back -= TestType(0, 0.125);
        }
        const auto host = grid_matrix<TestType>(9, drift, back);
        const auto b = whole_numbers<TestType>(host.rows, 1);
        fusel::vector<TestType> x;
        std::vector<std::size_t> looks;
        const auto result = solve_by(
            method, host.on(ctx), fusel::vector(ctx, b), x,
            {.tolerance = tolerance, .restart = 12, .progress = [&](std::size_t k, double) { looks.push_back(k); }});
        CHECK(result.converged);
        CHECK(result.residual <= tolerance);
        CHECK(std::abs(host_residual(host, b, x) - result.residual) < tolerance / 20);
        CHECK((looks.size() > 1 && std::is_sorted(looks.begin(), looks.end()) && looks.back() == result.iterations));
    }
}

TEST_CASE("solvers take a dense matrix, a callable, and preconditioners", "[quick]") {
    const fusel::context ctx = each_context();
    constexpr std::size_t n = 40;
    triplets<double> host{n, n};
    std::vector<double> dense(n * n);
    for (std::size_t i = 0; i < n; ++i) {
        host.add(i, i, 3 + std::pow(1.3, i));
        if (i > 0) host.add(i, i - 1, -1);
        if (i + 1 < n) host.add(i, i + 1, -1);
    }
    for (std::size_t k = 0; k < host.i.size(); ++k) dense[host.i[k] * n + host.j[k]] = host.values[k];
    const auto b = whole_numbers<double>(n, 1);
    const auto a = host.on(ctx);
    const fusel::matrix<double> full(ctx, n, n, dense);
    const fusel::vector<double> rhs(ctx, b), diagonal = a.diagonal();
    const auto stencil = [&](const auto& v) { return diagonal * v - shift(v, -1) - shift(v, 1); };
    const auto own = [&](const fusel::vector<double>& v) { return fusel::vector<double>(v / diagonal); };
    for (std::size_t method = 0; method < 3; ++method) {
        fusel::vector<double> x, y;
        // Without a preconditioner, these need several times as many.
        CHECK(solve_by(method, full, rhs, x, {.max_iterations = 20}, fusel::jacobi(full)).converged);
        CHECK(solve_by(method, stencil, rhs, y, {.max_iterations = 20}, own).converged);
        CHECK(host_residual(host, b, x) < 1.01e-8);
        CHECK(host_residual(host, b, y) < 1.01e-8);
        CHECK(solve_by(method, a, rhs, x, {.tolerance = 2e-8}).iterations == 0);
    }
}

TEST_CASE("solvers are honest about exact ends, breakdown, NaN, zero and too few iterations") {
    const fusel::context ctx = each_context();
    using matrix = fusel::sparse_matrix<double>;
    const matrix twice(ctx, 2, 2, {0, 1, 2}, {0, 1}, {2, 2}), turn(ctx, 2, 2, {0, 1, 2}, {1, 0}, {1, -1});
    const matrix singular(ctx, 2, 2, {0, 0, 1}, {1}, {1}), spoilt(ctx, 2, 2, {0, 1, 2}, {0, 1}, {1, not_a_number});
    const auto grid = grid_matrix<double>(9).on(ctx);
    for (std::size_t method = 0; method < 3; ++method) {
        fusel::vector<double> x;
        const auto from_zero = [&](const matrix& a, const std::vector<double>& b,
                                   const fusel::solver_options& options = {}) {
            x = fusel::vector<double>(ctx, b.size());
            return solve_by(method, a, fusel::vector(ctx, b), x, options);
        };
        for (const double size : {1e-200, 1e200}) {
            const auto exact = from_zero(twice, {2 * size, 0});
            CHECK((exact.converged && exact.iterations == 1 && x[0] == size && x[1] == 0));
        }
        CHECK(from_zero(turn, {1, 0}).converged == (method == 2));
        CHECK(fusel::all_of(isfinite(x)));
        const auto stuck = from_zero(singular, {1, 0});
        CHECK((!stuck.converged && stuck.residual == 1 && stuck.iterations == 0));
        CHECK(std::isnan(from_zero(spoilt, {1, 1}).residual));
        CHECK(!from_zero(twice, {1, not_a_number}).converged);
        const auto brief = from_zero(grid, whole_numbers<double>(81, 1), {.tolerance = 0, .max_iterations = 13});
        CHECK((!brief.converged && brief.iterations == 13 && brief.residual > 0 && brief.residual < 1));

        CHECK(solve_by(method, grid, fusel::vector<double>(ctx, 81), x, {}).converged);
        CHECK(fusel::norm_inf(x) == 0);
        check_error<fusel::size_mismatch>([&] { from_zero(grid, {1, 2}); }, {"81 x 81"});
        check_error<fusel::invalid_argument>([&] { from_zero(twice, {1, 2}, {.restart = 0}); }, {"restart"});
    }
}

TEST_CASE("on one device, a solver waits only when it looks") {
    const fusel::context ctx = new_context(1);
    const auto a = grid_matrix<double>(30).on(ctx);
    const fusel::vector b(ctx, whole_numbers<double>(900, 1));
    for (std::size_t method = 0; method < 3; ++method) {
        fusel::vector<double> x;
        const std::size_t before = ctx.stats().host_waits;
        CHECK(solve_by(method, a, b, x, {.max_iterations = 20, .check_interval = 20}).iterations == 20);
        CHECK(ctx.stats().host_waits - before == 5); // the norm of b, two true residuals, and two looks
    }
}

TEST_CASE("a solver that stalls says so, and leaves the best that it checked", "[large]") {
    const fusel::context ctx = each_context();
    constexpr int side = 32, n = side * side;
    triplets<float> neumann{n, n};
    for (int i = 0; i < n; ++i) {
        for (const int j :
             {i % side > 0 ? i - 1 : -1, i + 1 < i / side * side + side ? i + 1 : -1, i - side, i + side}) {
            if (j < 0 || j >= n) continue;
            neumann.add(i, i, 1);
            neumann.add(i, j, -1);
        }
    }
    auto b = random_values<float>(n, 1, -1, 1);
    for (const float mean = std::accumulate(b.begin(), b.end(), 0.0F) / n; float& value : b) value -= mean;
    for (const std::size_t method : {0U, 1U}) {
        fusel::vector<float> x;
        const auto result = solve_by(method, neumann.on(ctx), fusel::vector(ctx, b), x, {.tolerance = 1e-8});
        const auto [converged, iterations, residual] = result;
        CHECK((result.stalled && !converged && iterations < 1000 && residual < 1e-4));
        CHECK(host_residual(neumann, b, x) < 1e-4);
    }
}

TEST_CASE("the default tolerance suits the type, and one that is set is taken as it is") {
    const fusel::context ctx = each_context();
    const auto host = grid_matrix<float>(16);
    const auto a = host.on(ctx);
    const std::vector<float> b(host.rows, 1);
    const fusel::vector rhs(ctx, b);
    for (std::size_t method = 0; method < 3; ++method) {
        fusel::vector<float> x;
        fusel::solver_options options{.max_iterations = 60};
        const auto by_default = solve_by(method, a, rhs, x, options);
        CHECK((by_default.converged && by_default.tolerance == 1e-4));
        CHECK(host_residual(host, b, x) < 1.1e-4);

        CHECK(std::abs(options.tolerance - 1e-8) < 1e-23);
        options.tolerance = 1e-8;
        const auto as_set = solve_by(method, a, rhs, x, options);
        CHECK((!as_set.converged && as_set.tolerance == 1e-8));
    }
}

TEST_CASE("penalty rows that make up the norm of the right side do not hide the other rows") {
    const fusel::context ctx = each_context();
    constexpr std::size_t n = 21;
    for (const double penalty : {1e10, 1e16, 1e30}) {
        triplets<double> host{n, n};
        for (std::size_t r = 0; r < n; ++r) {
            host.add(r, r, r == 0 || r == n - 1 ? penalty : 2);
            if (r > 0) host.add(r, r - 1, -1);
            if (r + 1 < n) host.add(r, r + 1, -1);
        }
        std::vector<double> b(n);
        b.front() = 0.3 * penalty;
        b.back() = 2.3 * penalty;
        const auto a = host.on(ctx);
        const fusel::vector rhs(ctx, b);
        for (std::size_t method = 0; method < 3; ++method) {
            fusel::vector<double> x, y;
            CHECK(solve_by(method, a, rhs, x, {}, fusel::jacobi(a)).converged);
            check_elements(x, tabulate(n, [](int k) { return 0.3 + 0.1 * k; }), 1e-5);
            const auto brief = solve_by(method, a, rhs, y, {.max_iterations = 2}, fusel::jacobi(a));
            CHECK((!brief.converged && brief.residual > brief.tolerance));
        }
    }
}

TEST_CASE("a solver finds penalty rows in a function and in new values, and reports progress relative to b") {
    const fusel::context ctx = each_context();
    constexpr std::size_t n = 21;
    constexpr double penalty = 1e16;
    triplets<double> host{n, n};
    for (std::size_t r = 0; r < n; ++r) {
        host.add(r, r, 10);
        if (r > 0) host.add(r, r - 1, -1);
        if (r + 1 < n) host.add(r, r + 1, -1);
    }
    auto a = host.on(ctx);
    std::vector<double> b(n);
    b.front() = 1;
    const auto waits_of_solve = [&] {
        const std::size_t before = ctx.stats().host_waits;
        fusel::vector<double> x;
        CHECK(fusel::cg(a, fusel::vector(ctx, b), x).converged);
        return ctx.stats().host_waits - before;
    };
    const std::size_t at_first = waits_of_solve();
    CHECK(waits_of_solve() < at_first); // the matrix remembers that its rows are alike

    host.values.front() = b.front() = penalty;
    a.set_values(host.values);
    const auto check_solves = [&](const auto& applied) {
        double reported = 0;
        const auto progress = [&](std::size_t, double residual) { reported = std::max(reported, residual); };
        fusel::vector<double> x;
        CHECK(
            fusel::cg(applied, fusel::vector(ctx, b), x, {.check_interval = 1, .progress = progress}, fusel::jacobi(a))
                .converged);
        CHECK(std::abs(x[1] - (5 - std::sqrt(24.0))) < 1e-6);
        CHECK((reported > 0 && reported < 1e-8));
    };
    check_solves(a);
    check_solves([&](const fusel::vector<double>& v) { return a * v; });
}

TEST_CASE("solvers get past a breakdown, doubt a residual below its rounding, and spare a preconditioner") {
    const fusel::context ctx = each_context();
    using matrix = fusel::sparse_matrix<double>;
    const fusel::vector<double> b(ctx, {0, 0, 1});
    fusel::vector<double> x, z;
    CHECK(fusel::bicgstab(matrix(ctx, 3, 3, {0, 2, 4, 6}, {0, 2, 1, 2, 0, 1}, {1, 1, 1, 1, 1, 1}), b, x).converged);
    check_elements(x, std::vector{0.5, 0.5, -0.5}, 1e-7);

    // The products cancel exactly in doubles, but a unit in the last place of either changes the residual by 1/8.
    const matrix close(ctx, 2, 2, {0, 2, 4}, {0, 1, 0, 1}, {1, -1, 1, -1});
    fusel::vector<double> huge(ctx, {1e15 + 1, 1e15});
    CHECK(!fusel::gmres(close, fusel::vector<double>(ctx, {1, 1}), huge).converged);

    std::size_t calls = 0;
    const auto counted = [&](const fusel::vector<double>& v) { return ++calls, 0.25 * v; };
    const auto result =
        fusel::cg(grid_matrix<double>(5).on(ctx), fusel::vector(ctx, whole_numbers<double>(25, 1)), z, {}, counted);
    CHECK((result.converged && calls <= result.iterations + 2));
}

TEST_CASE("a solver takes a matrix of unknowns, with a stencil or with operators on its elements") {
    const fusel::context ctx = each_context();
    const auto host = grid_matrix<double>(9);
    const auto b = whole_numbers<double>(81, 1);
    const fusel::matrix<double> side(ctx, 9, 9, b);
    const auto stencil = [](const auto& u) {
        return 4 * u - shift(u, {1, 0}) - shift(u, {-1, 0}) - shift(u, {0, 1}) - shift(u, {0, -1});
    };
    fusel::matrix<double> x, y;
    const auto result = fusel::cg(stencil, side, x, {}, fusel::jacobi(host.on(ctx)));
    CHECK(result.converged);
    CHECK(host_residual(host, b, fusel::vector(flatten(x))) < 1e-8);
    CHECK(fusel::gmres(host.on(ctx), side, y).converged);
    CHECK(host_residual(host, b, fusel::vector(flatten(y))) < 1e-8);
    check_error<fusel::size_mismatch>([&] { return fusel::bicgstab(stencil, slice(side, 0, 3), x); },
                                      {"3 x 9", "9 x 9"});
}
