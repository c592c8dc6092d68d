#include "support/fixture.hpp"

using part_bounds = std::vector<std::size_t>;

TEST_CASE("default contexts are one, until another is set", "[quick]") {
    const fusel::context original, other = new_context(3);
    CHECK(original == fusel::context());
    CHECK(original != other);
    fusel::context::set_default(other);
    const fusel::vector<int> x(100, 7);
    fusel::context::set_default(original);
    CHECK(x.context() == other);
    CHECK(fusel::sum(x) == 700);
}

TEST_CASE("filters choose and combine") {
    namespace filter = fusel::filter;
    const fusel::context all(filter::any, fusel::equal_weights);
    const cl::Device first = all.device(0);
    const auto chosen = [](const filter::selector& wanted) { return fusel::context(wanted, fusel::equal_weights); };
    const auto is_first = [&](const cl::Device& d) { return d() == first(); };
    const cl::Platform platform(first.getInfo<CL_DEVICE_PLATFORM>());

    CHECK(chosen(filter::gpu || filter::cpu || filter::accelerator).size() == all.size());
    CHECK(chosen(filter::count(1)).size() == 1);
    CHECK(chosen(filter::any && is_first).size() == 1);
    CHECK(fusel::context(is_first).size() == 1);
    CHECK(is_first(chosen(filter::position(0)).device(0)));
    CHECK(is_first(chosen(filter::name(first.getInfo<CL_DEVICE_NAME>().substr(1, 5))).device(0)));
    CHECK(is_first(chosen(filter::vendor(first.getInfo<CL_DEVICE_VENDOR>())).device(0)));
    CHECK(is_first(chosen(filter::platform(platform.getInfo<CL_PLATFORM_NAME>())).device(0)));
    CHECK(filter::selector(filter::double_precision).select({first}).size() ==
          filter::selector(filter::extension("cl_khr_fp64")).select({first}).size());
    CHECK(chosen(!filter::name("no such device")).size() == all.size());
    CHECK(chosen(filter::env).size() >= 1);

    const filter::selector reused = filter::any && filter::count(1);
    CHECK(chosen(reused).size() == chosen(reused).size());
    const std::vector<cl::Device> three(3, first);
    CHECK((filter::count(2) && filter::position(1)).select(three).size() == 1);
    CHECK((filter::count(1) && filter::position(1)).select(three).empty());
}

TEST_CASE("a filter that matches nothing says what was found and what to install") {
    const std::string name = fusel::context().device(0).getInfo<CL_DEVICE_NAME>();
    check_error<fusel::no_device>([] { (void)fusel::context(fusel::filter::name("abacus")); },
                                  {"name(abacus)", name.c_str(), "install"});
    check_error<fusel::no_device>([] { (void)fusel::context(fusel::filter::extension("cl_khr_fp")); });
    check_error<fusel::no_device>([] { (void)fusel::context(!fusel::filter::any); });
    check_error<fusel::no_device>([] { (void)fusel::context(std::vector<cl::Device>{}); });
}

TEST_CASE("a list of weights is followed at every size, to alignment") {
    const fusel::context ctx(devices(3), std::vector{1.0, 0.0, 3.0});
    CHECK(ctx.partition(0) == part_bounds{0, 0, 0, 0});
    CHECK(ctx.partition(64) == part_bounds{0, 16, 16, 64});
    CHECK(ctx.partition(4003) == part_bounds{0, 1008, 1008, 4003});
    CHECK(fusel::context(devices(3), {1, 1, 0}).partition(1000) == part_bounds{0, 496, 1000, 1000});
    CHECK(ctx.partition(std::size_t{1} << 40U)[1] == std::size_t{1} << 38U);
    int calls = 0;
    const fusel::context weighed(devices(3), [&](const cl::CommandQueue&) { return ++calls; });
    CHECK(weighed.partition(96) == part_bounds{0, 16, 48, 96});
}

TEST_CASE("bad weights are refused") {
    for (const std::vector<double>& bad :
         {std::vector{1.0}, {1.0, -1.0}, {0.0, 0.0}, {1.0, not_a_number}, {infinity, 1.0}, {}})
        check_error<fusel::invalid_argument>([&] { (void)fusel::context(devices(2), bad); }, {"weight"});
}

TEST_CASE("measured weights are equal for equal devices, spare small vectors, and can be handed on", "[large]") {
    const std::vector<cl::Device> same(3, devices(1)[0]);
    const fusel::context ctx(same);
    const auto weights = ctx.weights();
    CHECK(weights[0] > 0);
    CHECK(std::ranges::count(weights, weights[0]) == 3);
    CHECK(ctx.partition(4096) == part_bounds{0, 4096, 4096, 4096});
    constexpr std::size_t third = std::size_t{1} << 34U;
    CHECK(ctx.partition(3 * third) == part_bounds{0, third, 2 * third, 3 * third});
    const fusel::context again(same, weights);
    for (std::size_t n = 1; n < third; n *= 3) CHECK(again.partition(n) == ctx.partition(n));
    CHECK(fusel::measure_bandwidth(ctx.queue(0)) > 0);
}

TEST_CASE("a slow device joins a fast one only for very large vectors") {
    const fusel::context ctx(devices(2), fusel::device_weights({50, 4000}, true));
    CHECK(ctx.partition(1U << 28U)[1] == 0);
    CHECK(ctx.partition(81ULL << 30U)[1] == 1ULL << 30U);
}

TEST_CASE("a context runs on the caller's queues, if they are in order") {
    const cl::Device device = devices(1)[0];
    const cl::Context own(device);
    const std::vector queues{cl::CommandQueue(own, device), cl::CommandQueue(own, device)};
    const fusel::context ctx(queues, fusel::equal_weights);
    CHECK(ctx.queue(1)() == queues[1]());
    CHECK(fusel::sum(fusel::vector<int>(ctx, 1000, 2)) == 2000);
    if ((device.getInfo<CL_DEVICE_QUEUE_PROPERTIES>() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) {
        const std::vector unordered{cl::CommandQueue(own, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)};
        check_error<fusel::invalid_argument>([&] { (void)fusel::context(unordered); }, {"in-order"});
    }
    check_error<fusel::invalid_argument>([&] { (void)fusel::context(std::vector<cl::CommandQueue>(1)); }, {"null"});
    check_error<fusel::out_of_range>([&] { (void)ctx.device(2); });
}

TEST_CASE("sub-devices of the CPU are devices", "[unsimulated]") {
    const fusel::context ctx(two_cores(), fusel::equal_weights);
    CHECK(fusel::sum(fusel::vector<int>(fusel::iota(ctx, 1000))) == 499500);
}

TEST_CASE("a context prints its devices and counts its work") {
    const fusel::context ctx = new_context(1);
    std::ostringstream text;
    text << ctx;
    CHECK(text.str() == ctx.device(0).getInfo<CL_DEVICE_NAME>());

    fusel::vector<int> x(ctx, std::vector<int>(100, 1));
    x = x + 1;
    x = x + 2;
    check_elements(x, std::vector<int>(100, 4));
    const fusel::statistics s = ctx.stats();
    CHECK(s.kernels_built + s.disk_cache_hits == 1);
    CHECK(s.launches == 2);
    CHECK(s.host_waits == 2);
    CHECK(s.bytes_uploaded == 400);
    CHECK(s.bytes_downloaded == 400);
    CHECK(s.bytes_exchanged == 0);
    CHECK(s.bytes_in_use == 400);
}

TEST_CASE("a driver's error is given by name") {
    using fusel::detail::check;
    check_error<fusel::device_error>([] { check(CL_INVALID_WORK_GROUP_SIZE, "a call"); },
                                     {"CL_INVALID_WORK_GROUP_SIZE", "-54"});
    check_error<fusel::device_error>([] { check(CL_OUT_OF_RESOURCES, "a call"); }, {"CL_OUT_OF_RESOURCES"});
    check_error<fusel::device_error>([] { check(CL_INVALID_DEVICE_PARTITION_COUNT, "a call"); },
                                     {"CL_INVALID_DEVICE_PARTITION_COUNT"});
    check_error<fusel::device_error>([] { check(-9999, "a call"); }, {"vendor", "-9999"});
}
