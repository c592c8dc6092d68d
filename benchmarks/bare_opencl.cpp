// Hand-written kernels and plain driver calls.
#include "device_data.hpp"

namespace {

using data = device_data<float>;

constexpr const char* source = R"(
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
auto launcher(data& d, const char* name, std::size_t elements_an_item) {
    const cl::CommandQueue queue = d.ctx.queue(0);
    const cl::Program program(queue.getInfo<CL_QUEUE_CONTEXT>(), source);
    succeed(program.build("-cl-std=CL1.2"));
    cl::Kernel kernel(program, name);
    succeed(kernel.setArg(0, d.out.buffer(0)) | kernel.setArg(1, d.in[0].buffer(0)) |
            kernel.setArg(2, d.in[1].buffer(0)) | kernel.setArg(3, 0.5F));
    return [=, items = d.out.size() / elements_an_item] {
        succeed(queue.enqueueNDRangeKernel(kernel, cl::NullRange, items, 256));
    };
}

template <class Host> void enter_transfers(const std::string& prefix) {
    enter_prepared<float>(prefix + "upload/float", "bare OpenCL", 1, [](data& d) {
        const auto host = std::make_shared<Host>(d.out.size());
        fusel::copy(d.in[0], *host);
        return [host, &d] {
            succeed(d.ctx.queue(0).enqueueWriteBuffer(d.out.buffer(0), CL_TRUE, 0, 4 * host->size(), host->data()));
        };
    });
    enter(prefix + "download/float", "bare OpenCL", [](std::size_t n) {
        const auto d = std::make_shared<data>(fusel::context(), n, 1);
        const auto host = std::make_shared<Host>(n);
        return trial{
            [=] { succeed(d->ctx.queue(0).enqueueReadBuffer(d->in[0].buffer(0), CL_TRUE, 0, 4 * n, host->data())); },
            [] {}, [=](std::size_t i) { return (*host)[i]; }};
    });
}

void enter_all() {
    for (const char* name : {"triad/float", "triad of 1024/float"})
        enter_prepared<float>(name, "bare OpenCL", 2, [](data& d) { return launcher(d, "triad", 4); });
    enter_prepared<float>("sin times exp/float", "bare OpenCL", 2,
                          [](data& d) { return launcher(d, "sin_times_exp", 1); });
    enter_prepared<float>("dot of 1024/float", "bare OpenCL", 2, [](data& d) {
        return [&d, launch = launcher(d, "dot_of_1024", 4), queue = d.ctx.queue(0), result = d.out.buffer(0)] {
            launch();
            float value = 0;
            succeed(queue.enqueueReadBuffer(result, CL_TRUE, 0, sizeof value, &value));
            d.values = {value};
        };
    });
    if (!on_gpu()) return;
    enter_transfers<std::vector<float>>("");
    enter_transfers<std::vector<float, fusel::pinned_allocator<float>>>("pinned ");
}

const contender_file file(enter_all);

} // namespace
