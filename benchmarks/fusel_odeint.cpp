// Boost.odeint on a multivector.
#include "device_data.hpp"

#include <fusel/interop/odeint.hpp>

#include <boost/numeric/odeint/stepper/runge_kutta_dopri5.hpp>

namespace {

using state = fusel::multivector<double, 3>;

struct ensemble : device_data<double> {
    using device_data::device_data;

    state x;
    boost::numeric::odeint::runge_kutta_dopri5<state> stepper;
};

const contender_file file([] {
    enter("dopri5 step/double", "fusel", [](std::size_t n) {
        const auto d = std::make_shared<ensemble>(fusel::context(), n, 4);
        d->x = std::tie(d->in[0], d->in[1], d->in[2]);
        const auto lorenz = [&r = d->in[3]](const state& x, state& slope, double) {
            slope = std::tuple(10 * (x(1) - x(0)), x(0) * (r - x(2)) - x(1), x(0) * x(1) - 8.0 / 3 * x(2));
        };
        return trial{[=] { d->stepper.do_step(lorenz, d->x, 0.0, 0.01); }, [d] { d->ctx.finish(); },
                     [d](std::size_t i) -> double { return d->x(0)[i]; }};
    });
});

} // namespace
