#include "device_data.hpp"

#include <boost/compute/algorithm/reduce.hpp>
#include <boost/compute/algorithm/transform.hpp>
#include <boost/compute/algorithm/transform_reduce.hpp>
#include <boost/compute/lambda.hpp>

namespace {

namespace compute = boost::compute;
using data = device_data<float>;

template <class Run> void enter_compute(const char* name, Run run) {
    enter_prepared<float>(of<float>(name), "Boost.Compute", 2, [run](data& d) {
        const std::array buffers{compute::buffer(d.out.buffer(0)()), compute::buffer(d.in[0].buffer(0)()),
                                 compute::buffer(d.in[1].buffer(0)())};
        return [run, buffers, &d] {
            compute::command_queue queue(d.ctx.queue(0)());
            const auto at = [&](std::size_t k, std::size_t i = 0) {
                return compute::make_buffer_iterator<float>(buffers.at(k), i);
            };
            run(d, at(0), at(1), at(1, d.out.size()), at(2), queue);
        };
    });
}

const contender_file file([] {
    enter_compute("triad", [](data&, const auto& a, const auto& b, const auto& b_end, const auto& c, auto& queue) {
        compute::transform(b, b_end, c, a, compute::lambda::_1 + 0.5F * compute::lambda::_2, queue);
    });
    enter_compute("dot", [](data& d, const auto& a, const auto& b, const auto& b_end, const auto& c, auto& queue) {
        compute::transform_reduce(b, b_end, c, a, compute::multiplies<float>(), compute::plus<float>(), queue);
        d.values = {a.read(queue)};
    });
});

} // namespace
