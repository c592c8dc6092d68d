#include "support/fixture.hpp"

#include <fusel/runtime/context_state.hpp>

namespace {

/// The end of a message that names a line of this file.
std::string naming_line(int line) { return "debugging_test.cpp:" + std::to_string(line) + ")"; }

/// Has a context check its statements while this lives, as `FUSEL_CHECK` would.
class checking_statements {
public:
    explicit checking_statements(const fusel::context& ctx) : state_(state_of(ctx)) { state_.checks_statements = true; }
    checking_statements(const checking_statements&) = delete;
    checking_statements& operator=(const checking_statements&) = delete;
    ~checking_statements() { state_.checks_statements = was_checking_; }

private:
    fusel::detail::context_state& state_;
    bool was_checking_ = state_.checks_statements;
};

struct holds_containers {
    fusel::vector<int> x;
    fusel::matrix<int> a;
};

template <class Error, class Action> void check_line(int line, Action action) {
    check_error<Error>(action, {naming_line(line).c_str()});
}

} // namespace

TEST_CASE("an error names the line of its statement", "[quick]") {
    const fusel::context ctx = each_context();
    fusel::vector<int> x(ctx, 3), y(ctx, 4);
    fusel::matrix<int> a(ctx, 2, 3), b(ctx, 3, 2);
    fusel::scalar<int> total(ctx);
    using mismatch = fusel::size_mismatch;
    check_line<mismatch>(__LINE__, [&] { x = x + y; });
    check_line<mismatch>(__LINE__, [&] { x += y; });
    check_line<mismatch>(__LINE__, [&] { a = a + b; });
    check_line<mismatch>(__LINE__, [&] { a.row(0) = y; });
    check_line<mismatch>(__LINE__, [&] { a.row(0) *= y; });
    check_line<mismatch>(__LINE__, [&] { static_cast<void>(fusel::var(x + y)); });
    check_line<mismatch>(__LINE__, [&] { static_cast<void>(evaluate(fusel::lazy::sum(x + y))); });
    check_line<mismatch>(__LINE__, [&] { total = fusel::lazy::sum(x + y); });
    check_line<mismatch>(__LINE__, [&] { x[0] = fusel::lazy::sum(x + y); });
    check_line<mismatch>(__LINE__, [&] { fusel::tie(x, y) = std::tuple(y, x); });
    check_line<mismatch>(__LINE__, [&] { fusel::tie(x, y) += x; });
    check_line<mismatch>(__LINE__, [&] { const fusel::vector<int> z = x + y; });
    check_line<mismatch>(__LINE__, [&] { static_cast<void>(fusel::sum(x + y)); });
    check_line<mismatch>(__LINE__, [&] { static_cast<void>(evaluate(fusel::lazy::sum(x + y), total)); });
    check_line<mismatch>(__LINE__, [&] { fusel::inclusive_scan(x, y); });
    check_line<mismatch>(__LINE__, [&] { fusel::copy(x, y); });
    check_line<mismatch>(__LINE__, [&] { fusel::fuse(ctx, [&] { x -= y; }); });
}

TEST_CASE("a copy and a fill have their lines, and a bad view has the one before it") {
    const fusel::context ctx = each_context();
    fusel::matrix<int> a(ctx, 2, 3), b(ctx, 3, 2);
    a = b;
    CHECK(fusel::detail::current_line().number == __LINE__ - 1);
    b.fill(1);
    const std::string before = fusel::detail::concat({"after ", __FILE__, ":", __LINE__ - 1});
    check_error<fusel::out_of_range>([&] { return a.row(7); }, {before.c_str()});
}

TEST_CASE("what the standard library does with a container is not named by a line of that library") {
    const fusel::context ctx = each_context();
    std::vector<fusel::vector<int>> copies(1, fusel::vector<int>(ctx, 3));
    CHECK(fusel::detail::current_line().number == __LINE__ - 1);
}

TEST_CASE("containers are copied and moved as members, and take braces") {
    STATIC_REQUIRE(std::is_nothrow_move_assignable_v<holds_containers>);
    const fusel::context ctx = each_context();
    holds_containers first{{ctx, {1, 2}}, {ctx, 1, 1, 7}}, second, third;
    second = first;
    third = std::move(first);
    check_elements(second.x, std::vector{1, 2});
    check_elements(third.a, std::vector{7});
    third.x = {4, 5, 6};
    check_elements(third.x, std::vector{4, 5, 6});
    third.x = {ctx, 2, 9};
    check_elements(third.x, std::vector{9, 9});
    third.x = std::cref(second.x);
    check_elements(third.x, std::vector{1, 2});
    third.a = {};
    CHECK(third.a.empty());
}

TEST_CASE("a bad index that a later wait finds names the statement that met it") {
    const fusel::context ctx = each_context();
    const fusel::vector<int> x(ctx, {10, 20, 30}), indices(ctx, {0, 7});
    fusel::vector<int> chosen(ctx, 2), other(ctx, 5);
    const auto body = [&] { chosen = permute(x, indices); };
    const int line = __LINE__ - 1;
    check_line<fusel::out_of_range>(line, [&] {
        other = permute(other, 0 * other);
        body();
        other = permute(other, 0 * other);
        ctx.finish();
    });
    check_line<fusel::out_of_range>(line, [&] {
        fusel::fuse(ctx, body);
        ctx.finish();
    });
}

TEST_CASE("a bad index of a pair is reported with its own axis") {
    const fusel::context ctx = each_context();
    const fusel::matrix<int> a(ctx, 3, 4);
    const fusel::vector<int> rows(ctx, {0, 1}), columns(ctx, {2, 5});
    check_error<fusel::out_of_range>([&] { return fusel::sum(a(rows, columns)); }, {"index 5, outside a size of 4"});
}

TEST_CASE("a checked statement raises its bad index at once, with the position") {
    const fusel::context ctx = each_context();
    const fusel::vector<int> indices(ctx, {0, 1, -7, 9});
    fusel::vector<int> x(ctx, {10, 20, 30}), chosen(ctx, 4);
    const checking_statements checking(ctx);
    const auto gather = [&] { chosen = permute(x, indices); };
    const std::string line = naming_line(__LINE__ - 1);
    check_error<fusel::out_of_range>(gather, {"index -7", "size of 3", "position 2 of 4", line.c_str()});
    check_error<fusel::out_of_range>([&] { fusel::fuse(ctx, gather); }, {"position 2 of 4", line.c_str()});
    check_error<fusel::out_of_range>([&] { permute(x, indices) = 1; }, {"index -7", "position 2 of 4"});
    fusel::vector<int> own(ctx, {1, 2, 5, 0}); // the statement overwrites its indices
    check_error<fusel::out_of_range>([&] { own = permute(own, own); }, {"index 5", "position 2 of 4"});
    ctx.finish();
}

TEST_CASE("a checked statement that makes a NaN says where and from what, and changes nothing") {
    const fusel::context ctx = each_context();
    fusel::matrix<float> a(ctx, 3, 2, {4, 9, 16, 25, 1.5F, 36});
    const checking_statements checking(ctx);
    const auto root = [&] { a = sqrt(a - 2); };
    const std::string line = naming_line(__LINE__ - 1);
    check_error<fusel::not_a_number>(root, {"position (2, 0) of 3 x 2", "elements 1.5", "numbers 2", line.c_str()});
    check_error<fusel::not_a_number>([&] { fusel::fuse(ctx, root); }, {line.c_str()});
    check_error<fusel::not_a_number>([&] { static_cast<void>(fusel::sum(sqrt(a - 2))); },
                                     {"reduction at position (2, 0)"});
    check_elements(a, std::vector<float>{4, 9, 16, 25, 1.5F, 36});
}

TEST_CASE("a checked statement may pass on a NaN, but that excuses no other element") {
    const fusel::context ctx = each_context();
    const auto nan = static_cast<float>(not_a_number);
    const fusel::vector<float> x(ctx, {nan, 4, -1});
    fusel::vector<float> y(ctx, 3);
    const checking_statements checking(ctx);
    y = where(x < 0, 0, sqrt(x));
    CHECK(std::isnan(fusel::sum(y)));
    check_elements(y[fusel::range(1, 3)], std::vector<float>{2, 0});
    check_error<fusel::not_a_number>([&] { y = sqrt(x); }, {"position 2 of 3", "elements -1"});
}

TEST_CASE("a NaN in an adjoint has the line of the statement that it came from") {
    const fusel::context ctx = each_context();
    const fusel::vector<float> x(ctx, {4, 0});
    fusel::vector<float> root(ctx, 2);
    const checking_statements checking(ctx);
    const auto take_root = [&] { root = sqrt(x) - sqrt(2 * x); }; // its slope at 0 is a difference of infinities
    const std::string line = naming_line(__LINE__ - 1);
    const auto body = [&] {
        take_root();
        return fusel::lazy::sum(root);
    };
    check_error<fusel::not_a_number>([&] { static_cast<void>(fusel::grad(body, x)); },
                                     {"position 1 of 2", "the derivative of", line.c_str()});
}

TEST_CASE("a checked solver may divide 0 by 0 once it has converged") {
    const fusel::context ctx = each_context();
    const fusel::vector<float> b(ctx, 8, 2);
    fusel::vector<float> x(ctx, 8);
    const checking_statements checking(ctx);
    CHECK(fusel::bicgstab([](const auto& v) { return 2 * v; }, b, x).converged);
    check_elements(x, std::vector<float>(8, 1), 1e-6);
}
