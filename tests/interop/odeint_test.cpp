#include "support/fixture.hpp"

#include <fusel/interop/odeint.hpp>

#include <boost/numeric/odeint.hpp>

namespace {

namespace odeint = boost::numeric::odeint;
using host_state = std::vector<double>;

constexpr std::size_t oscillators = 60;

/// Pendulums. On the host, all angles come before all speeds.
struct pendulums {
    void operator()(const host_state& x, host_state& slope, double t) const {
        for (std::size_t i = 0; i < oscillators; ++i) {
            slope[i] = x[oscillators + i];
            slope[oscillators + i] = t - std::sin(x[i]);
        }
    }
    void operator()(const fusel::multivector<double, 2>& x, fusel::multivector<double, 2>& slope, double t) const {
        slope = std::forward_as_tuple(x(1), t - sin(x(0)));
    }
    template <class State> void operator()(const State& x, State& slope, double t) const {
        const auto in = reshape(x, 2, oscillators);
        auto out = reshape(slope, 2, oscillators);
        fusel::tie(view(out, 0, fusel::all), view(out, 1, fusel::all)) =
            std::tuple(view(in, 1, fusel::all), t - sin(view(in, 0, fusel::all)));
    }
};

host_state start_of_pendulums() { return random_values<double>(2 * oscillators, 1, -2, 2); }

/// `integrate(x)` returns a count of steps.
template <class Integrate> void check_on_vectors(const fusel::context& ctx, Integrate integrate) {
    host_state host = start_of_pendulums();
    fusel::vector<double> x(ctx, host);
    CHECK(integrate(x) == integrate(host));
    check_elements(x, host, 1e-10);
}

} // namespace

TEST_CASE("odeint's fixed, adaptive and dense-output steppers give on a vector what they give on the host", "[quick]") {
    const fusel::context ctx = each_context();
    check_on_vectors(ctx, []<class S>(S& x) {
        return odeint::integrate_n_steps(odeint::runge_kutta4<S>(), pendulums(), x, 0.0, 0.1, 10);
    });
    check_on_vectors(ctx, []<class S>(S& x) {
        return odeint::integrate_n_steps(odeint::modified_midpoint<S>(4), pendulums(), x, 0.0, 0.1, 5);
    });
    check_on_vectors(ctx, []<class S>(S& x) {
        return odeint::integrate_adaptive(odeint::make_controlled<odeint::runge_kutta_cash_karp54<S>>(1e-7, 1e-7),
                                          pendulums(), x, 0.0, 2.0, 1.0);
    });
    check_on_vectors(ctx, []<class S>(S& x) {
        return odeint::integrate_const(odeint::make_dense_output<odeint::runge_kutta_dopri5<S>>(1e-7, 1e-7),
                                       pendulums(), x, 0.0, 2.0, 0.25);
    });
}

TEMPLATE_TEST_CASE("states may be floats or complex", "", float, std::complex<double>) {
    using state = fusel::vector<TestType>;
    using real = fusel::real_t<TestType>;
    const fusel::context ctx = each_context();
    const auto rates = random_values<TestType>(oscillators, 2, -1, 1);
    const state rate(ctx, rates);
    state x(ctx, oscillators, 1);
    odeint::integrate_adaptive(
        odeint::make_controlled<odeint::runge_kutta_dopri5<state, real>>(real(1e-6), real(1e-6)),
        [&](const state& now, state& slope, real) { slope = rate * now; }, x, real(0), real(1), real(1));
    check_elements(x, tabulate(oscillators, [&](std::size_t i) { return std::exp(rates[i]); }), 1e-5);
}

TEST_CASE("matrices and multivectors are states too") {
    const fusel::context ctx = each_context();
    const auto integrate = []<class S>(S& x) {
        return odeint::integrate_adaptive(odeint::make_controlled<odeint::runge_kutta_dopri5<S>>(1e-7, 1e-7),
                                          pendulums(), x, 0.0, 2.0, 1.0);
    };
    host_state host = start_of_pendulums();
    fusel::matrix<double> a(ctx, 2, oscillators, host);
    fusel::multivector<double, 2> pair;
    pair = std::tuple(a.row(0), a.row(1));
    const std::size_t steps = integrate(host);
    CHECK(integrate(a) == steps);
    CHECK(integrate(pair) == steps);
    check_elements(a, host, 1e-10);
    check_elements(pair(1), host_state(host.begin() + oscillators, host.end()), 1e-10);
}

TEST_CASE("a stage is one kernel, the error is one more, and no state moves or is allocated") {
    using state = fusel::multivector<double, 2>;
    const fusel::context ctx = new_context(1);
    state x(ctx, oscillators, 1), slope = x, next = x, next_slope = x;
    auto stepper = odeint::make_controlled<odeint::runge_kutta_dopri5<state>>(1e-3, 1e-3);
    double t = 0, dt = 0.01;
    pendulums()(x, slope, t);
    stepper.try_step(pendulums(), x, slope, t, next, next_slope, dt);
    const fusel::statistics before = ctx.stats();
    CHECK(stepper.try_step(pendulums(), next, next_slope, t, x, slope, dt) == odeint::success);
    const fusel::statistics after = ctx.stats();
    CHECK(after.launches - before.launches == 6 + 6 + 1 + 1); // stages, slopes, the estimate, and its norm
    CHECK(after.host_waits - before.host_waits == 1);
    CHECK(after.bytes_downloaded - before.bytes_downloaded < sizeof(double) * oscillators);
    CHECK(after.allocations == before.allocations);
}

TEST_CASE("a state may be a tensor") {
    using state = fusel::tensor<double, 3>;
    state x(each_context(), {2, 5, 3}, 1.0, fusel::split_axis(1));
    odeint::integrate_n_steps(
        odeint::euler<state>(), [](const state& now, state& slope, double) { slope = now; }, x, 0.0, 0.5, 2);
    check_elements(x, std::vector(30, 2.25));
}
