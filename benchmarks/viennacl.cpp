#include "device_data.hpp"

#define VIENNACL_WITH_OPENCL
#include <viennacl/linalg/inner_prod.hpp>
#include <viennacl/vector.hpp>

namespace {

using data = device_data<float>;

template <class Run> void enter_viennacl(const char* name, Run run) {
    enter_prepared<float>(of<float>(name), "ViennaCL", 2, [run](data& d) {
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
    });
}

const contender_file file([] {
    enter_viennacl("triad", [](data&, auto&& a, const auto& b, const auto& c) { a = b + 0.5F * c; });
    enter_viennacl("dot", [](data& d, const auto&, const auto& b, const auto& c) {
        const float sum = viennacl::linalg::inner_prod(b, c);
        d.values = {sum};
    });
});

} // namespace
