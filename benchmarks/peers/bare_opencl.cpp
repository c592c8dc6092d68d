// Kernels in OpenCL C, and plain driver calls.
#include "harness/device_data.hpp"
#include "rows/rows.hpp"

namespace {

constexpr const char* bare_source = R"(
kernel void triad(global float4* a, global const float4* b, global const float4* c, float s) {
    const size_t i = get_global_id(0);
    a[i] = b[i] + s * c[i];
}
kernel void sin_times_exp(global float* a, global const float* b, global const float* c, float s) {
    const size_t i = get_global_id(0);
    a[i] = sin(b[i]) * exp(s * c[i]);
}
kernel void dot_of_1024(global float* a, global const float4* b, global const float4* c, float s) {
    local float partial[256];
    const size_t i = get_local_id(0);
    partial[i] = dot(b[i], c[i]);
    for (size_t active = 128; active > 0; active /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i < active) partial[i] += partial[i + active];
    }
    if (i == 0) *a = partial[0];
})";

void succeed(cl_int status) {
    if (status != CL_SUCCESS) throw std::runtime_error("OpenCL status " + std::to_string(status));
}

/// The arguments are set once, so a run is one call of the driver.
auto launcher(floats& d, const char* name, std::size_t elements_an_item) {
    const cl::CommandQueue queue = d.ctx.queue(0);
    const cl::Program program(queue.getInfo<CL_QUEUE_CONTEXT>(), bare_source);
    succeed(program.build("-cl-std=CL1.2"));
    cl::Kernel kernel(program, name);
    succeed(kernel.setArg(0, d.out.buffer(0)) | kernel.setArg(1, d.in[0].buffer(0)) |
            kernel.setArg(2, d.in[1].buffer(0)) | kernel.setArg(3, 0.5F));
    return [=, items = d.out.size() / elements_an_item] {
        succeed(queue.enqueueNDRangeKernel(kernel, cl::NullRange, items, 256));
    };
}

template <class Host> void enter_transfers(host_memory kind) {
    const auto prepare_upload = [](floats& d) {
        const auto host = std::make_shared<Host>(d.out.size());
        fusel::copy(d.in[0], *host);
        return [host, &d] {
            succeed(d.ctx.queue(0).enqueueWriteBuffer(d.out.buffer(0), CL_TRUE, 0, 4 * host->size(), host->data()));
        };
    };
    enter(upload_row(kind), "bare OpenCL", prepared<float>(1, prepare_upload));
    enter(download_row(kind), "bare OpenCL", [](std::size_t n) {
        const auto d = std::make_shared<floats>(fusel::context(), n, 1);
        const auto host = std::make_shared<Host>(n);
        return trial{
            [=] { succeed(d->ctx.queue(0).enqueueReadBuffer(d->in[0].buffer(0), CL_TRUE, 0, 4 * n, host->data())); },
            [] {}, [=](std::size_t i) { return (*host)[i]; }};
    });
}

const registration bare_opencl([] {
    for (const row& job : {triad_row<float>(), small_triad_row()})
        enter(job, "bare OpenCL", prepared<float>(2, [](floats& d) { return launcher(d, "triad", 4); }));
    enter(sin_times_exp_row(), "bare OpenCL",
          prepared<float>(2, [](floats& d) { return launcher(d, "sin_times_exp", 1); }));

    const auto prepare_dot = [](floats& d) {
        return [&d, launch = launcher(d, "dot_of_1024", 4), queue = d.ctx.queue(0), result = d.out.buffer(0)] {
            launch();
            float value = 0;
            succeed(queue.enqueueReadBuffer(result, CL_TRUE, 0, sizeof value, &value));
            d.values = {value};
        };
    };
    enter(small_dot_row(), "bare OpenCL", prepared<float>(2, prepare_dot));

    if (!on_gpu()) return;
    enter_transfers<std::vector<float>>(host_memory::ordinary);
    enter_transfers<std::vector<float, fusel::pinned_allocator<float>>>(host_memory::pinned);
});

} // namespace
