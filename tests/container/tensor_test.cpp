#include "support/host_array.hpp"

using fusel::axis, fusel::split_axis;

TEST_CASE("tensors that are split along different axes meet in one statement", "[quick]") {
    const fusel::context ctx = each_context();
    const host_array model = host_array::mixed({5, 7, 9});
    const auto a = model.on(ctx, 0), b = model.on(ctx, 2);
    fusel::tensor<int, 3> c(ctx, {5, 7, 9}, split_axis(1));
    c = 2 * a + b;
    CHECK(c.split().value == 1);
    CHECK(c.partition().back() == 7);
    check_elements(c, host_array{model.size, [&](auto i) { return 3 * model.at(i); }}.values());
    CHECK(b(4, 2, 8) == model.at({4, 2, 8}));
    CHECK(*(b.begin() + 1) == model.at({0, 1, 0}));
}

TEST_CASE("a tensor has value semantics, and expressions follow it") {
    const fusel::context ctx = each_context();
    const host_array model = host_array::mixed({5, 7, 9});
    fusel::tensor<int, 3> a, b = model.on(ctx, 1);
    CHECK((a.empty() && a.shape() == std::array<std::size_t, 3>{}));
    const auto kept = a + 0;
    const fusel::tensor<int, 3> copy = b;
    swap(a, b);
    a(1, 2, 3) += 100;
    a.resize({2, 8, 4}, -1);
    check_array(
        kept, {{2, 8, 4}, [&](auto i) { return i[1] == 7 ? -1 : model.at(i) + (i == std::array{1, 2, 3} ? 100 : 0); }});
    CHECK(fusel::to_host(copy) == model.values());
    CHECK(copy.split().value == 1);
    a = copy;
    CHECK(reshape(a, -1, 3).shape() == std::array<std::size_t, 2>{105, 3});
    check_error<fusel::size_mismatch>([&] { return reshape(a, -1, 4); }, {"5 x 7 x 9"});
    check_error<fusel::invalid_argument>([&] { return reshape(a, -1, -1); });
    check_error<fusel::out_of_range>([&] { return a(0, 7, 0); }, {"index 7"});
    check_error<fusel::out_of_range>([&] { return fusel::tensor<int, 2>(ctx, {1, 1}, split_axis(2)); }, {"axis 2"});
    check_error<fusel::out_of_memory>([&] { return fusel::tensor<int, 2>(ctx, {1, -1}); });
    CHECK(fusel::to_host(fusel::tensor<float, 4>(ctx, {3, 0, 2, 2})).empty());
}

TEST_CASE("a stencil on a tensor exchanges only faces", "[process]") {
    const fusel::context ctx = each_context();
    const host_array model = host_array::mixed({4, 12, 8});
    auto u = model.on(ctx, 1);
    const std::size_t before = ctx.stats().bytes_exchanged;
    u = shift(u, {0, -1, 0}, fusel::boundary::clamp) + shift(u, std::array{0, 1, 0}, fusel::boundary::clamp) +
        shift(u, {1, 0, 0});
    CHECK(ctx.stats().bytes_exchanged - before == 2 * (ctx.size() - 1) * 4 * 8 * sizeof(int));
    check_array(u, {model.size, [&](auto i) {
                        return model.at({i[0], std::max(i[1] - 1, 0), i[2]}) +
                               model.at({i[0], std::min(i[1] + 1, 11), i[2]}) +
                               (i[0] < 3 ? model.at({i[0] + 1, i[1], i[2]}) : 0);
                    }});
}

TEST_CASE("a tensor wraps a caller's buffer, whose shape it keeps", "[process]") {
    const fusel::context ctx = new_context(1);
    const fusel::vector<int> memory(ctx, 10);
    auto x = fusel::tensor<int, 3>::wrap(ctx, memory.buffer(0), {2, 2, 2}, 5);
    x = fusel::element_index() + 1;
    check_elements(memory, std::vector{1, 2, 3, 4, 0, 5, 6, 7, 8, 0});
    x.fill(9);
    check_elements(memory, std::vector{9, 9, 9, 9, 0, 9, 9, 9, 9, 0});
    check_error<fusel::size_mismatch>([&] { x = slice(x, 0, 1); }, {"wrapped"});
    check_error<fusel::size_mismatch>([&] { x.resize({1, 2, 2}); }, {"wrapped"});
}
