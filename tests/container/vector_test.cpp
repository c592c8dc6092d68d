#include "support/fixture.hpp"

#include <list>
#include <span>

namespace {
struct particle {
    float x, y, z;
    bool operator==(const particle&) const = default;
};
} // namespace

TEST_CASE("each constructor gives what it says", "[quick]") {
    const fusel::context ctx = each_context();
    const std::vector<int> host{1, 2, 3};
    check_elements(fusel::vector<double>(ctx, 0), std::vector<double>{});
    check_elements(fusel::vector<double>(ctx, 40), std::vector(40, 0.0));
    check_elements(fusel::vector<std::size_t>(ctx, 3, 7), std::vector<std::size_t>(3, 7));
    check_elements(fusel::vector<int>(ctx, {5}), std::vector{5});
    check_elements(fusel::vector<int>(ctx, std::span(host.data(), 2)), std::vector{1, 2});
    check_elements(fusel::vector<float>(ctx, std::list{1, 2}), std::vector{1.0F, 2.0F});
    check_elements(fusel::vector<bool>(ctx, std::vector{true, false}), std::vector{true, false});
    check_elements(fusel::vector(ctx, host), host);
    CHECK(fusel::vector<int>(ctx, 9, fusel::uninitialized).size() == 9);

    check_elements(fusel::vector<int>(host), host);
    check_elements(fusel::vector<int>{1, 2, 3}, host);
    check_elements(fusel::vector<int>(2, 4), std::vector{4, 4});
    CHECK(fusel::vector<int>(2).context() == fusel::context());

    const fusel::vector z = fusel::vector(ctx, host) * 0.5;
    check_elements(z, std::vector{0.5, 1.0, 1.5});
    CHECK(z.context() == ctx);
}

TEST_CASE("memory flags reach the buffers, and stay through a resize") {
    const fusel::context ctx = each_context();
    fusel::vector<int> x(ctx, 100, 1, fusel::memory_flags{CL_MEM_ALLOC_HOST_PTR});
    x.resize(200);
    CHECK((x.buffer(0).getInfo<CL_MEM_FLAGS>() & CL_MEM_ALLOC_HOST_PTR) != 0);
    CHECK(fusel::sum(x) == 100);
    check_error<fusel::invalid_argument>(
        [&] { (void)fusel::vector<int>(ctx, 100, fusel::memory_flags{CL_MEM_USE_HOST_PTR}); }, {"flags"});
}

TEST_CASE("vectors are values") {
    const fusel::context ctx = each_context();
    fusel::vector<int> a(ctx, 100, 1), b = a, c;
    CHECK(c.nparts() == 0);
    c = a;
    a = 2;
    check_elements(b + c + a, std::vector(100, 4));
    CHECK(c.context() == ctx);
    c = slice(c, 0, 5) + 1;
    check_elements(c, std::vector(5, 2));
    c = {7, 8};
    check_elements(c, std::vector{7, 8});
    c = fusel::vector<int>() + 1;
    CHECK(c.empty());
    CHECK(c.context() == ctx);

    const fusel::context other = new_context(1);
    fusel::vector<int> foreign(other, 3, 9);
    swap(a, foreign);
    CHECK(a.context() == other);
    b = std::move(a);
    CHECK(b.context() == other);
    check_elements(b, std::vector(3, 9));
}

TEST_CASE("resize keeps the front, and fill sets all") {
    auto host = random_values<short>(100, 1);
    fusel::vector<short> x(each_context(), host);
    for (const std::size_t n : {1000U, 37U, 37U, 0U, 5U}) {
        x.resize(n, 3);
        host.resize(n, 3);
        check_elements(x, host);
        CHECK(x.partition() == x.context().partition(n));
    }
    x.fill(-2);
    check_elements(x, std::vector<short>(5, -2));
    fusel::vector<short> fresh;
    fresh.resize(2);
    check_elements(fresh, std::vector<short>(2));
}

TEST_CASE("elements are read, written and checked") {
    const fusel::context ctx = each_context();
    fusel::vector<int> x = fusel::iota(ctx, 50);
    x[49] = -1;
    x.at(0) += 5;
    x[1] = x[20];
    swap(x[2], x[3]);
    CHECK(std::as_const(x)[49] == -1);
    check_elements(slice(x, 0, 4) * x[0], std::vector{25, 100, 15, 10});
    check_error<fusel::out_of_range>([&] { x[50] = 1; }, {"50"});
    check_error<fusel::out_of_range>([&] { std::as_const(x).at(static_cast<std::size_t>(-1)); }, {"-1"});
    check_error<fusel::out_of_range>([] { (void)fusel::vector<int>()[0]; });
    fusel::vector<std::complex<float>> z(ctx, 2);
    z[1] = std::complex<float>(1, 2);
    CHECK((z[1] == std::complex<float>(1, 2)));
}

TEST_CASE("iterators work with the standard algorithms, and vectors print") {
    STATIC_REQUIRE(std::random_access_iterator<fusel::vector<int>::iterator>);
    STATIC_REQUIRE(std::random_access_iterator<fusel::vector<int>::const_iterator>);
    fusel::vector<char> x(each_context(), {3, 1, 2});
    std::sort(x.begin(), x.end());
    CHECK(std::accumulate(x.cbegin() + 1, x.cend(), 0) == 5);
    std::ostringstream text;
    text << x << (x > 1) << fusel::vector<int>();
    CHECK(text.str() == "{1, 2, 3}{0, 1, 1}{}");
}

TEST_CASE("parts can be inspected and mapped") {
    const fusel::context ctx = each_context();
    for (const std::size_t n : {1U, 1000U}) {
        fusel::vector<int> x(ctx, n);
        REQUIRE(x.nparts() == ctx.size());
        for (std::size_t d = 0; d < x.nparts(); ++d) {
            const auto part = x.map(d);
            CHECK(part.size() == x.part_size(d));
            CHECK((x.buffer(d)() == nullptr) == part.empty());
            std::iota(part.begin(), part.end(), static_cast<int>(x.part_start(d)));
            check_error<fusel::out_of_range>([&] { (void)part[part.size()]; });
        }
        check_elements(x, tabulate(n, [](int i) { return i; }));
        STATIC_REQUIRE(std::same_as<decltype(std::as_const(x).map(0)[0]), const int&>);
        check_error<fusel::out_of_range>([&] { (void)x.map(ctx.size()); });
    }
}

TEST_CASE("a wrapped buffer is used in place and never replaced") {
    const fusel::context ctx = each_context();
    const fusel::vector<int> owner(ctx, 100, 1);
    const auto buffers = tabulate(ctx.size(), [&](std::size_t d) { return owner.buffer(d); });
    auto x = fusel::vector<int>::wrap(ctx, buffers);
    x = x + 1;
    check_elements(owner, std::vector(100, 2));
    check_error<fusel::size_mismatch>([&] { x = fusel::iota(ctx, 99); }, {"100", "99"});
    check_error<fusel::size_mismatch>([&] { x.resize(101); });
    check_elements(fusel::vector<int>::wrap(ctx, buffers[0], 5), std::vector(5, 2));
    check_error<fusel::size_mismatch>([&] { (void)fusel::vector<int>::wrap(ctx, buffers, 101); }, {"101", "100"});
    check_error<fusel::context_mismatch>([&] { (void)fusel::vector<int>::wrap(new_context(1), buffers[0]); });
    check_error<fusel::invalid_argument>([&] { (void)fusel::vector<int>::wrap(ctx, cl::Buffer()); }, {"null"});
    check_error<fusel::invalid_argument>([&] { (void)fusel::vector<int>::wrap(ctx, std::vector<cl::Buffer>(2)); },
                                         {"2 buffers"});
}

TEST_CASE("reinterpret is a writable view of the same memory") {
    const fusel::context ctx = each_context();
    using complex = std::complex<float>;
    fusel::vector<complex> z(ctx, 100);
    z.reinterpret<float>() = fusel::element_index();
    check_elements(z, tabulate(100, [](float i) { return complex(2 * i, 2 * i + 1); }));
    slice(z.reinterpret<float>(), 0, 100) = imag(z);
    check_elements(slice(z, 0, 50), tabulate(50, [](float i) { return complex(4 * i + 1, 4 * i + 3); }));
    check_error<fusel::invalid_argument>([&] { (void)fusel::vector<char>(ctx, 101).reinterpret<int>(); }, {"101", "4"});
}

TEST_CASE("any trivially copyable type is stored, copied and resized") {
    const fusel::context ctx = each_context();
    std::vector<particle> host(77, particle{1, 2, 3});
    fusel::vector<particle> x(ctx, 77, host[0]), y;
    x[5] = host[5] = particle{4, 5, 6};
    x.resize(200, particle{7, 8, 9});
    host.resize(200, particle{7, 8, 9});
    y = x;
    x.fill({});
    CHECK((fusel::to_host(y) == host));
    CHECK(std::as_const(y).map(0)[5] == host[5]);
    const fusel::vector<cl_float4> quads(ctx, 50, cl_float4{{1, 2, 3, 4}});
    CHECK(fusel::sum(quads.reinterpret<float>()) == 500);
}

TEST_CASE("a container takes the shape of another as its size, not as its elements") {
    const fusel::context ctx = each_context();
    const fusel::vector<float> x(ctx, 5);
    check_elements(fusel::vector<double>(ctx, x.shape()), std::vector(5, 0.0));
    check_elements(fusel::vector<std::size_t>(ctx, (x + 1).shape(), 7), std::vector<std::size_t>(5, 7));
    check_elements(fusel::vector<std::size_t>(ctx, std::array<std::size_t, 1>{5}), std::vector<std::size_t>{5});

    const fusel::matrix<int> a(ctx, outer(x, slice(x, 0, 2)).shape(), 3);
    const auto [rows, cols] = a.shape();
    CHECK((rows == 5 && cols == 2 && a(4, 1) == 3));
    STATIC_REQUIRE(!std::constructible_from<fusel::vector<double>, fusel::context, decltype(a.shape())>);
}

TEST_CASE("host memory that is aligned only to its elements is computed on, or refused", "[process][unsimulated]") {
    const fusel::context ctx = each_context();
    const cl::Context own = ctx.queue(0).getInfo<CL_QUEUE_CONTEXT>();
    alignas(64) std::array<float, 5001> memory{};
    const cl::Buffer shifted(own, CL_MEM_USE_HOST_PTR, 5000 * sizeof(float), &memory[1]);
    if (traits(ctx, 0).gpu_schedule && ctx.device(0).getInfo<CL_DEVICE_TYPE>() == CL_DEVICE_TYPE_CPU) {
        check_error<fusel::invalid_argument>([&] { return fusel::vector<float>::wrap(ctx, shifted); },
                                             {"4 bytes", "alignas"});
        return;
    }
    auto x = fusel::vector<float>::wrap(ctx, shifted);
    x += 2;
    check_elements(x, std::vector(5000, 2.0F));
}
