// VexCL's queues, kernels and timers.
#include "support/scratch_file.hpp"
#include "support/vexcl.hpp"

#include <sys/file.h>

// NOLINTBEGIN(concurrency-mt-unsafe)
TEST_CASE("VexCL's filters test a device, and Exclusive passes over one that is locked") {
    const vex::Context ctx(vex::Filter::CLVersion(1, 2) && vex::Filter::Count(1), CL_QUEUE_PROFILING_ENABLE);
    const bool found = ctx;
    REQUIRE(found);
    CHECK(ctx.queue(0).getInfo<CL_QUEUE_PROPERTIES>() == CL_QUEUE_PROFILING_ENABLE);
    CHECK((vex::Filter::Any(ctx.device(0)) && !vex::Filter::CLVersion(9, 0)(ctx.device(0))));

    const scratch_file lock("vexcl_device_0.lock");
    setenv("VEXCL_LOCK_DIR", lock.folder.c_str(), 1);
    const auto is_taken = [&] {
        const auto chosen =
            vex::backend::device_list(vex::Filter::Position(0) && vex::Filter::Exclusive(vex::Filter::Any));
        return chosen.empty();
    };
    auto other = std::shared_ptr<std::FILE>(std::fopen(lock.path.c_str(), "w"), std::fclose);
    REQUIRE(flock(fileno(other.get()), LOCK_EX) == 0);
    CHECK(is_taken());
    REQUIRE(flock(fileno(other.get()), LOCK_UN) == 0);
    CHECK((!is_taken() && !is_taken()));
    CHECK(flock(fileno(other.get()), LOCK_EX | LOCK_NB) != 0);
    unsetenv("VEXCL_LOCK_DIR");
}

TEST_CASE("vectors on other queues of one OpenCL context meet in a statement") {
    const vex::Context ctx = vex_context();
    std::vector<vex::command_queue> others;
    for (const vex::command_queue& queue : ctx.queue()) others.push_back(vex::backend::duplicate_queue(queue));
    share_programs(vex::fusel_context(others), vex::fusel_context(ctx));
    auto x = counting(ctx, 5000);
    vex::vector<int> y(others, 5000);
    const std::size_t launches = y.context().stats().launches;
    for (int turn = 0; turn < 20; ++turn) {
        y += x;
        x += 1;
    }
    CHECK(y.context().stats().launches == launches + 20 * ctx.size());
    vex::backend::enqueue_barrier(others[0], {vex::backend::enqueue_marker(ctx.queue(0))});
    enqueue(others, x) += y;
    check_each(x, [](int i) { return 21 * i + 210; });
    const vex::Context apart(vex::Filter::Count(1));
    CHECK_THROWS_AS(y += counting(apart, 5000), fusel::context_mismatch);
}

TEST_CASE("a backend::kernel runs generated source, and a profiler times it") {
    const vex::Context ctx = vex_context();
    vex::profiler<> timer(ctx);
    vex::vector<int> x(ctx, 1000);
    VEX_FUNCTION(int, negated, (int, a), return -a;);
    timer.tic_cpu("all");
    for (std::size_t d = 0; d < ctx.size(); ++d) {
        vex::backend::source_generator source(ctx.queue(d));
        negated.define(source); // NOLINT(*-static-accessed-through-instance)
        source.begin_kernel("fill").begin_kernel_parameters();
        source.parameter<std::size_t>("n").parameter<std::size_t>("first").parameter<int*>("x").end_kernel_parameters();
        source.grid_stride_loop().open("{").new_line() << "x[idx] = negated(first + idx);";
        source.close("}").end_kernel();
        vex::backend::kernel fill(ctx.queue(d), vex::backend::build_sources(ctx.queue(d), source.str()), "fill");
        timer.tic_cl("fill");
        fill.push_arg(x.part_size(d));
        fill(ctx.queue(d), x.part_start(d), x(d));
        CHECK(timer.toc("fill") > 0);
    }
    timer.toc("all");
    check_each(x, [](int i) { return -i; });
    std::ostringstream text;
    text << timer;
    CHECK(occurrences(text.str(), "[  fill:") == 1);
    try {
        const vex::backend::kernel faulty(ctx.queue(0), "kernel void f() { nothing; }", "f");
        FAIL("it built");
    } catch (const vex::backend::error& e) {
        CHECK(e.err() == CL_BUILD_PROGRAM_FAILURE);
    }
}

TEST_CASE("a kernel_cache keeps one kernel for a device") {
    const vex::Context ctx = vex_context();
    vex::detail::kernel_cache cache;
    const vex::command_queue& queue = ctx.queue(0);
    CHECK(cache.find(queue) == cache.end());
    cache.insert(queue, vex::backend::kernel(queue, "kernel void mark(global int* x) { x[2] = -1; }", "mark"));
    auto x = counting(ctx, 1000);
    cache.find(vex::backend::duplicate_queue(queue))->second(queue, x(0));
    check_each(x, [](int i) { return i == 2 ? -1 : i; });
    cache.erase(queue);
    CHECK(cache.find(queue) == cache.end());
}

TEST_CASE("a kernel's config gives it local memory") {
    const vex::command_queue queue = vex_context().queue(0);
    constexpr const char* source = R"(
        kernel void mirror(global int* x, local int* shared) {
            shared[get_local_id(0)] = get_global_id(0);
            barrier(CLK_LOCAL_MEM_FENCE);
            x[get_global_id(0)] = shared[3 - get_local_id(0)];
        })";
    vex::vector<int> x({queue}, 12);
    vex::backend::kernel mirror(queue, source, "mirror");
    mirror.push_arg(x(0));
    mirror.config(3, 4, 4 * sizeof(int))(queue);
    check_each(x, [](int i) { return i / 4 * 4 + 3 - i % 4; });
}
// NOLINTEND(concurrency-mt-unsafe)
