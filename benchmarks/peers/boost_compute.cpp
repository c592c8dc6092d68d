#include "harness/device_data.hpp"
#include "rows/rows.hpp"

#include <boost/compute/algorithm/reduce.hpp>
#include <boost/compute/algorithm/transform.hpp>
#include <boost/compute/algorithm/transform_reduce.hpp>
#include <boost/compute/lambda.hpp>

namespace {

namespace compute = boost::compute;

template <class Run> void enter_compute(const row& job, Run run) {
    const auto prepare = [run](floats& d) {
        const std::array buffers{compute::buffer(d.out.buffer(0)()), compute::buffer(d.in[0].buffer(0)()),
                                 compute::buffer(d.in[1].buffer(0)())};
        return [run, buffers, &d] {
            compute::command_queue queue(d.ctx.queue(0)());
            const auto at = [&](std::size_t k, std::size_t i = 0) {
                return compute::make_buffer_iterator<float>(buffers.at(k), i);
            };
            run(d, at(0), at(1), at(1, d.out.size()), at(2), queue);
        };
    };
    enter(job, "Boost.Compute", prepared<float>(2, prepare));
}

const registration boost_compute([] {
    enter_compute(triad_row<float>(),
                  [](floats&, const auto& a, const auto& b, const auto& b_end, const auto& c, auto& queue) {
                      compute::transform(b, b_end, c, a, compute::lambda::_1 + 0.5F * compute::lambda::_2, queue);
                  });
    enter_compute(
        dot_row<float>(), [](floats& d, const auto& a, const auto& b, const auto& b_end, const auto& c, auto& queue) {
            compute::transform_reduce(b, b_end, c, a, compute::multiplies<float>(), compute::plus<float>(), queue);
            d.values = {a.read(queue)};
        });
});

} // namespace
