// One step of many Lorenz systems: as a traced function, and by Boost.odeint on a multivector.
#include "harness/device_data.hpp"
#include "harness/reference.hpp"
#include "rows/formulas.hpp"
#include "rows/rows.hpp"

#include <fusel/interop/odeint.hpp>

#include <boost/numeric/odeint/stepper/runge_kutta_dopri5.hpp>

namespace {

using lorenz_state = fusel::multivector<double, 3>;

struct ensemble : device_data<double> {
    using device_data::device_data;

    lorenz_state x;
    boost::numeric::odeint::runge_kutta_dopri5<lorenz_state> stepper;
};

double expected_lorenz_step(std::size_t i) { return lorenz_step(in(i, 0), in(i, 1), in(i, 2), in(i, 3))[0]; }

const registration odes([] {
    add_row(lorenz_row<float>());
    add_row(lorenz_row<double>());
    add_row(dopri5_row());
});

} // namespace

template <class T> row lorenz_row() {
    constexpr std::size_t systems = std::size_t{1} << 20U;
    const auto make = [](std::size_t n) {
        const auto d = std::make_shared<device_data<T>>(fusel::context(), n, 4);
        const auto step = fusel::traced([](auto x, auto y, auto z, auto r) { return lorenz_step(x, y, z, r); });
        return trial{
            [d, step] { fusel::tie(d->in[0], d->in[1], d->in[2]) = step(d->in[0], d->in[1], d->in[2], d->in[3]); },
            [d] { d->ctx.finish(); }, [d](std::size_t i) { return T(d->in[0][i]); }};
    };
    return {.name = of<T>("Lorenz step"),
            .n = systems,
            .bytes = bytes_of<T>(7 * systems),
            .expected = expected_lorenz_step,
            .tolerance = 2e-5,
            .batch = launch_batch() / 10,
            .by_fusel = make};
}
template row lorenz_row<float>();
template row lorenz_row<double>();

row dopri5_row() {
    const auto make = [](std::size_t n) {
        const auto d = std::make_shared<ensemble>(fusel::context(), n, 4);
        d->x = std::tie(d->in[0], d->in[1], d->in[2]);
        const auto lorenz = [&r = d->in[3]](const lorenz_state& x, lorenz_state& slope, double) {
            slope = std::tuple(10 * (x(1) - x(0)), x(0) * (r - x(2)) - x(1), x(0) * x(1) - 8.0 / 3 * x(2));
        };
        return trial{[=] { d->stepper.do_step(lorenz, d->x, 0.0, 0.01); }, [d] { d->ctx.finish(); },
                     [d](std::size_t i) -> double { return d->x(0)[i]; }};
    };
    return {.name = "dopri5 step/double",
            .n = std::size_t{1} << 22U,
            .expected = expected_lorenz_step,
            .tolerance = 2e-6, // a step of the fourth order is this close to one of the fifth
            .batch = streaming_batch(),
            .by_fusel = make};
}
