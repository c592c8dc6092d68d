// Derivatives of sparse products and of the iterative solvers.
#include "support/differences.hpp"

namespace {

/// A matrix that is not symmetric, whose entries are given out of order, and one of them twice.
struct scattered_entries {
    std::vector<int> rows{3, 0, 1, 2, 4, 5, 0, 5, 2, 3, 0, 4}, columns{3, 0, 1, 2, 4, 5, 5, 1, 3, 0, 5, 2};
    std::vector<double> values{4, 5, 6, 4, 5, 6, 1, 0.5, -1, 0.7, 0.2, -0.4};

    template <class Values> [[nodiscard]] auto with(const fusel::context& ctx, const Values& given) const {
        return fusel::sparse_matrix<double>::from_triplets(ctx, 6, 6, rows, columns, given);
    }
};

const fusel::solver_options to_rounding{.tolerance = 1e-13};

} // namespace

TEST_CASE("derivatives of a sparse product, by the vector and by the values") {
    const fusel::context ctx = each_context();
    const scattered_entries given;
    fusel::sparse_matrix<double> a = given.with(ctx, given.values);
    check_derivatives(ctx, given.values, [&](real_vector& x) { return real_vector(square(a * slice(x, 0, 6))); });
    check_derivatives(ctx, given.values,
                      [&](real_vector& x) { return real_vector(flatten(given.with(ctx, x * x) * reshape(x, 6, 2))); });
    check_derivatives(ctx, given.values, [&](real_vector& x) {
        a.set_values(sin(x));
        return real_vector((fusel::scalar<double>(fusel::lazy::mean(x)) * a) * slice(x, 3, 9));
    });

    const real_vector x(ctx, given.values);
    check_error<fusel::unsupported>([&] { return fusel::jvp([&] { return given.with(ctx, x).diagonal(); }, x, 1.0); },
                                    {"diagonal"});
}

TEST_CASE("a solver is differentiated by one more solve") {
    const fusel::context ctx = each_context();
    const scattered_entries given;
    check_derivatives(ctx, given.values, [&](real_vector& x) {
        const fusel::sparse_matrix<double> a = given.with(ctx, x);
        const fusel::jacobi m(stop_gradient(a));
        real_vector y = slice(x, 0, 6), z;
        CHECK(fusel::bicgstab(a, y * y, y, to_rounding, m).converged);
        CHECK(fusel::gmres(a, y, z, to_rounding).converged);
        return z;
    });
}

TEST_CASE("a solver's operator may be a callable whose data change, also for a second derivative") {
    const fusel::context ctx = each_context();
    const auto implicit_steps = [&](const real_vector& x) {
        real_vector u = x, weights = 3 + x * x;
        for (int step = 0; step < 2; ++step) {
            const auto a = [&](const real_vector& v) { return weights * v - shift(v, 1) - shift(v, -1); };
            CHECK(fusel::cg(a, u, u, to_rounding).converged);
            weights += u;
        }
        return u;
    };
    const std::vector<double> point = random_values<double>(9, 2, 0.1, 0.9);
    check_derivatives(ctx, point, implicit_steps);
    check_derivatives(ctx, point, [&](real_vector& x) {
        return fusel::grad([&] { return fusel::scalar<double>(fusel::lazy::sum(square(implicit_steps(x)))); }, x);
    });

    const real_vector x(ctx, point);
    const auto cut_short = [&] {
        real_vector u;
        const auto a = [&](const real_vector& v) { return x * v; };
        CHECK(!fusel::cg(a, x * x, u, {.max_iterations = 1}).converged);
        return u;
    };
    check_error<fusel::error>([&] { return fusel::vjp(cut_short, 1.0, x); }, {"has not converged"});
}

TEST_CASE("solves and sparse products between checkpoints") {
    const fusel::context ctx = new_context(one_then_three());
    const scattered_entries given;
    const real_vector x(ctx, given.values);
    const auto loss = [&] {
        const fusel::sparse_matrix<double> a = given.with(ctx, x);
        real_vector u = slice(x, 0, 6);
        for (int step = 0; step < 200; ++step) {
            u += 0.01 * sin(a * u);
            if (step % 100 == 50) CHECK(fusel::gmres(a, u, u, to_rounding).converged);
        }
        return fusel::lazy::sum(u);
    };
    const std::vector<double> expected = fusel::to_host(fusel::grad(loss, x));
    ctx.set_tape_limit(4000);
    check_elements(fusel::grad(loss, x), expected, 1e-9);
}

TEST_CASE("a fused time loop with solves has its derivative through erased types, also when it is checked") {
    const fusel::context ctx = each_context();
    const bool was_checking = std::exchange(state_of(ctx).checks_statements, GENERATE(false, true));
    const auto reaction = [](const fusel::any_expression<double, 1>& u) -> fusel::any_expression<double, 1> {
        return u + 0.1 * u * (1 - u);
    };
    check_derivatives(ctx, random_values<double>(9, 4, 0.1, 0.9), [&](real_vector& x) {
        const real_vector coupling = -0.2 * x;
        const auto diffusion = [&](const real_vector& v) { return (2 + x) * v - 0.3 * (shift(v, -1) + shift(v, 1)); };
        real_vector u = x, next = x;
        fusel::fuse(ctx, [&] {
            for (int step = 0; step < 2; ++step) {
                u = fusel::linalg::solve_tridiagonal(coupling, 1 + x, coupling, reaction(u));
                CHECK(fusel::cg(diffusion, u, next, {.tolerance = 1e-14}).converged);
                swap(u, next);
            }
        });
        return u;
    });
    state_of(ctx).checks_statements = was_checking;
}
