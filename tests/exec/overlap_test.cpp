#include "support/fixture.hpp"

TEST_CASE("a single value is computed from the data as it was before the statement", "[quick]") {
    const fusel::context ctx = each_context();
    fusel::vector<double> x = fusel::iota(ctx, 200);
    fusel::scalar<std::int64_t> place(ctx);
    fusel::tie(x, place) = std::forward_as_tuple(2 * x, searchsorted(x, 50.0));
    CHECK(place.get() == 50);
    check_elements(x, tabulate(200, [](std::size_t i) { return 2.0 * i; }));
}

TEST_CASE("targets of several axes are refused just where they overlap") {
    using fusel::all, fusel::range;
    const fusel::context ctx = each_context();
    fusel::vector<int> x(ctx, 4 * 4 * 6);
    auto q = reshape(x, 4, 4, 6);
    const auto refused = [](auto a, auto b) {
        check_error<fusel::invalid_argument>([&] { fusel::tie(a, b) = std::tuple(1, 2); }, {"overlap"});
    };
    refused(view(q, range(0, 3), all, all), view(q, range(1, 4), all, all));
    refused(view(q, all, 1, range(0, 6, 2)), view(q, 2, all, range(2, 5)));
    refused(flatten(view(q, all, all, range(0, 2))), flatten(view(q, all, all, range(1, 3))));
    CHECK(fusel::count(x) == 0);
    fusel::tie(view(q, all, range(0, 4, 2), range(0, 3)), view(q, all, range(1, 4, 2), range(2, 5))) = std::tuple(1, 2);
    check_elements(x, tabulate(96, [](int k) {
                       return k / 6 % 2 == 0 ? static_cast<int>(k % 6 < 3)
                                             : 2 * static_cast<int>(k % 6 >= 2 && k % 6 < 5);
                   }));
}

TEST_CASE("where a scatter meets another target, the later one wins") {
    const fusel::context ctx = each_context();
    fusel::vector<int> x(ctx, 100);
    fusel::tie(permute(x, 99 - fusel::iota(ctx, 100)), x) = std::tuple(1, 2);
    check_elements(x, std::vector(100, 2));
}

TEST_CASE("indices have 64 bits wherever one on the way needs them") {
    const fusel::context ctx = each_context();
    const auto lazy = fusel::iota(ctx, 10'000'000'000);
    const auto expected = tabulate(2500, [](std::int64_t i) { return 4'000'000 * i; });
    check_elements(slice(lazy, 0, 10'000'000'000, 4'000'000), expected);
    check_elements(view(reshape(lazy, 2500, 4'000'000), fusel::all, 0), expected);
}

TEST_CASE("any byte but 0 is true") {
    const fusel::context ctx = each_context();
    fusel::vector bytes(
        ctx, tabulate(1000, [](int i) { return static_cast<unsigned char>(i % 2 * (i % 3 == 0 ? 2 : 255)); }));
    auto flags = bytes.reinterpret<bool>();
    CHECK(fusel::count(flags) == 500);
    check_elements(compress(fusel::iota(ctx, 1000), flags), tabulate(500, [](std::int64_t i) { return 2 * i + 1; }));
    check_elements(flags, tabulate(1000, [](int i) { return i % 2 == 1; }));
    fusel::sort(flags);
    CHECK(searchsorted(flags, fusel::iota(ctx, 1) == 0)[0] == 500);
}

TEST_CASE("a read-only buffer refuses statements, and its copy takes them") {
    const fusel::context ctx = each_context();
    fusel::vector<int> fixed(ctx, 100, 7, fusel::memory_flags(CL_MEM_READ_ONLY)), copy = fixed;
    copy += fixed;
    check_error<fusel::invalid_argument>([&] { slice(fixed, 0, 5) = 1; }, {"CL_MEM_READ_ONLY"});
    check_error<fusel::invalid_argument>([&] { fusel::sort(fixed); });
    CHECK((copy.buffer(0).getInfo<CL_MEM_FLAGS>() & CL_MEM_READ_ONLY) == 0);
    check_elements(copy + fixed, std::vector(100, 21));
}

TEST_CASE("an element of a view can be written, and a named copy of it is a number") {
    fusel::matrix<double> a(each_context(), 2, 2, {1, 2, 3, 4});
    auto before = a.row(0)[1];
    a.row(0)[1] = 0;
    a.col(0)[1] += before;
    before = 9;
    check_elements(a, std::vector<double>{1, 0, 5, 4});
    CHECK(before + 1 == 10);
}
