#include "harness/device_data.hpp"
#include "rows/rows.hpp"

#define VIENNACL_WITH_OPENCL
#include <viennacl/linalg/inner_prod.hpp>
#include <viennacl/vector.hpp>

namespace {

template <class Run> void enter_viennacl(const row& job, Run run) {
    const auto prepare = [run](floats& d) {
        [[maybe_unused]] static const bool shares_the_queue = [queue = d.ctx.queue(0), &d] {
            viennacl::ocl::setup_context(0, queue.getInfo<CL_QUEUE_CONTEXT>()(), d.ctx.device(0)(), queue());
            return true;
        }();
        return [run, &d] {
            const auto over = [](const fusel::vector<float>& x) {
                return viennacl::vector<float>(x.buffer(0)(), x.size());
            };
            run(d, over(d.out), over(d.in[0]), over(d.in[1]));
        };
    };
    enter(job, "ViennaCL", prepared<float>(2, prepare));
}

const registration viennacl_operations([] {
    enter_viennacl(triad_row<float>(), [](floats&, auto&& a, const auto& b, const auto& c) { a = b + 0.5F * c; });
    enter_viennacl(dot_row<float>(), [](floats& d, const auto&, const auto& b, const auto& c) {
        const float sum = viennacl::linalg::inner_prod(b, c);
        d.values = {sum};
    });
});

} // namespace
