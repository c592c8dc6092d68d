#include "support/fixture.hpp"

namespace {
constexpr const char* scaling_source = R"(
kernel void scale(global float4* x, float factor, local float* staged, global const int* offset) {
    staged[get_local_id(0)] = factor + *offset;
    x[get_global_id(0)] *= staged[get_local_id(0)];
})";
} // namespace

TEST_CASE("a hand-written kernel gets each part, and is built once", "[quick]") {
    const fusel::context ctx = each_context();
    const fusel::kernel scale(ctx, scaling_source, "scale");
    for (const std::size_t n : {1U, 100U}) {
        const fusel::vector<cl_float4> x(ctx, n, cl_float4{{1, 1, 1, 1}});
        for (std::size_t d = 0; d < ctx.size(); ++d) {
            int one = 1;
            const cl::Buffer offset(ctx.queue(d).getInfo<CL_QUEUE_CONTEXT>(), CL_MEM_COPY_HOST_PTR, sizeof one, &one);
            scale(d, x.part_size(d), cl::NullRange, x, 2.0F, cl::Local(4096), offset);
            scale(d, x.part_size(d), 1, x, 1.0F, cl::Local(4), offset);
        }
        check_elements(x.reinterpret<float>(), std::vector(4 * n, 6.0F));
    }
    const fusel::statistics before = ctx.stats();
    const fusel::kernel again(ctx, scaling_source, "scale");
    CHECK(ctx.stats().kernels_built + ctx.stats().disk_cache_hits == before.kernels_built + before.disk_cache_hits);
}

TEST_CASE("a hand-written kernel's mistakes are typed errors") {
    const fusel::context ctx = each_context();
    check_error<fusel::build_error>([&] { fusel::kernel(ctx, "kernel void k() { oops; }", "k"); },
                                    {"kernel k", "oops"});
    check_error<fusel::invalid_argument>([&] { fusel::kernel(ctx, scaling_source, "absent"); }, {"absent"});
    const fusel::kernel scale(ctx, scaling_source, "scale");
    const fusel::vector<float> x(ctx, 400), foreign(new_context(1), 400);
    check_error<fusel::invalid_argument>([&] { scale(0, 1, 1, x); }, {"4 arguments, not 1"});
    check_error<fusel::invalid_argument>([&] { scale(0, 1, 1, x, 2.0, cl::Local(4), x); }, {"argument 1"});
    check_error<fusel::context_mismatch>([&] { scale(0, 1, 1, foreign, 2.0F, cl::Local(4), x); });
    check_error<fusel::out_of_range>([&] { scale(3, 1, 1, x, 2.0F, cl::Local(4), x); });
    check_error<fusel::device_error>([&] { scale(0, 3, 2, x, 2.0F, cl::Local(8), x); }, {"CL_INVALID_WORK_GROUP_SIZE"});
}
