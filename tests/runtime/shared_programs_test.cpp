#include "support/fixture.hpp"

#include <fusel/runtime/context_state.hpp>

#include <random>

namespace {
namespace detail = fusel::detail;

/// A kernel that stores a number. All of them define the same two names, and no earlier run has cached them.
detail::generated_kernel storing_kernel(const fusel::context& ctx, const std::string& number) {
    detail::device_traits device = traits(ctx, 0);
    device.most_iterations = 0; // else the kernel would take a second argument, for reporting a loop that was cut short
    detail::program_text program(device, {});
    program.definitions = "// " + std::to_string(std::random_device{}()) + "\ntypedef struct { int x; } box;\n" +
                          "box boxed(void) { return (box){integer_floor_int(" + number + ", 1)}; }\n";
    const std::string body = program.buffer(detail::launch_buffer::scratch, "int") + "[0] = boxed().x;";
    return std::move(program).finish("store_number", 1, body);
}

int number_stored_by(const fusel::context& ctx, cl::Kernel kernel) {
    const fusel::vector<int> x(ctx, 1);
    REQUIRE(kernel.setArg(0, x.buffer(0)) == CL_SUCCESS);
    REQUIRE(ctx.queue(0).enqueueNDRangeKernel(kernel, cl::NullRange, 1, 1) == CL_SUCCESS);
    return x[0];
}

detail::program_cache& programs_of(const fusel::context& ctx) { return state_of(ctx).parts[0]->kernels->programs; }
} // namespace

TEST_CASE("kernels that define the same names share a program, and each is found again alone") {
    const fusel::context ctx = new_context(1);
    const detail::generated_kernel one = storing_kernel(ctx, "1"), two = storing_kernel(ctx, "2");
    programs_of(ctx).build_together(std::array{&one, &two, &one});
    const cl::Kernel first = programs_of(ctx).make_kernel(one), second = programs_of(ctx).make_kernel(two);
    CHECK(first.getInfo<CL_KERNEL_PROGRAM>()() == second.getInfo<CL_KERNEL_PROGRAM>()());
    CHECK(ctx.stats().kernels_built == 2);
    CHECK(number_stored_by(ctx, first) == 1);
    CHECK(number_stored_by(ctx, second) == 2);

    detail::counters counts;
    detail::program_cache later_run(state_of(ctx).parts[0]->context, ctx.device(0), counts);
    CHECK(number_stored_by(ctx, later_run.make_kernel(two)) == 2);
    CHECK(counts.disk_cache_hits.get() == (detail::disk_cache().prepare() ? 1 : 0));
    CHECK(counts.disk_cache_hits.get() + counts.kernels_built.get() == 1);
}

TEST_CASE("a shared program that does not build is blamed on the kernel at fault") {
    const fusel::context ctx = new_context(1);
    const detail::generated_kernel good = storing_kernel(ctx, "1"), bad = storing_kernel(ctx, "undeclared");
    programs_of(ctx).build_together(std::array{&good, &bad});
    CHECK(number_stored_by(ctx, programs_of(ctx).make_kernel(good)) == 1);
    std::string blamed;
    try {
        programs_of(ctx).make_kernel(bad);
    } catch (const fusel::build_error& e) {
        blamed = e.source();
    }
    CHECK(blamed == bad.source);
}

TEST_CASE("the kernels of a scan, of a sort and of a chain of reductions are right when they are built together") {
    const fusel::context ctx = new_context(one_then_three());
    std::vector<int> host = tabulate(50000, [](std::size_t i) { return static_cast<int>(i * 7919 % 101) - 50; });
    fusel::vector<int> x(ctx, host);
    x = x - fusel::lazy::max(x + fusel::lazy::min(x)) + 1;
    fusel::inclusive_scan(x, x);
    fusel::sort(x);
    for (int& value : host) value += 1; // the least is -50, and the greatest 50
    std::inclusive_scan(host.begin(), host.end(), host.begin());
    std::ranges::sort(host);
    check_elements(x, host);
}

TEST_CASE("the names that a kernel defines are told from those that it only uses", "[quick]") {
    CHECK(detail::names_defined_in("// first(\ntypedef struct { float a; } pair;\n#pragma once(\n"
                                   "__attribute__((noinline)) pair twice (pair p) { used(p); return p; }") ==
          "pair twice ");
}
