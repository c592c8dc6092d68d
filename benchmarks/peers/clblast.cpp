#include "harness/device_data.hpp"
#include "rows/rows.hpp"

#include <clblast.h>

namespace {

/// A routine that fails leaves its output unwritten, which the check of the results finds.
template <class Run> void enter_clblast(const row& job, Run run) {
    const auto prepare = [run](floats& d) {
        return [run, &d] {
            cl_command_queue queue = d.ctx.queue(0)();
            run(d, d.out.buffer(0)(), d.in[0].buffer(0)(), d.in[1].buffer(0)(), &queue);
        };
    };
    enter(job, "CLBlast", prepared<float>(2, prepare));
}

const registration clblast_routines([] {
    enter_clblast(matrix_product_row(), [](floats&, cl_mem c, cl_mem a, cl_mem b, cl_command_queue* queue) {
        const std::size_t g = product_side();
        clblast::Gemm<float>(clblast::Layout::kRowMajor, clblast::Transpose::kNo, clblast::Transpose::kNo, g, g, g, 1,
                             a, 0, g, b, 0, g, 0, c, 0, g, queue);
    });
    enter_clblast(copy_row<float>(), [](floats& d, cl_mem a, cl_mem b, cl_mem, cl_command_queue* queue) {
        clblast::Copy<float>(d.out.size(), b, 0, 1, a, 0, 1, queue);
    });
    enter_clblast(dot_row<float>(), [](floats& d, cl_mem a, cl_mem b, cl_mem c, cl_command_queue* queue) {
        clblast::Dot<float>(d.out.size(), a, 0, b, 0, 1, c, 0, 1, queue);
        d.values = {static_cast<float>(d.out[0])};
    });
});

} // namespace
