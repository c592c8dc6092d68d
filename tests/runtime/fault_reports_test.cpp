#include "support/fixture.hpp"

#include <future>
#include <thread>

namespace {

template <class Action> bool meets_bad_index(Action action) {
    try {
        action();
    } catch (const fusel::out_of_range&) {
        return true;
    }
    return false;
}

template <class Action> bool meets_bad_index_in_thread(Action action) {
    return std::async(std::launch::async, [&] { return meets_bad_index(action); }).get();
}

} // namespace

TEST_CASE("a bad index is raised in the thread that ran the statement, and in none that has no part in it",
          "[process][unsimulated]") {
    const fusel::context ctx = each_context();
    const fusel::vector<int> table(ctx, 60, 1), good(ctx, 60, 2), bad(ctx, 60, 70);
    const fusel::vector<int> made_up = permute(table, bad);
    CHECK(!meets_bad_index_in_thread([&] { return fusel::sum(permute(table, good)); }));
    CHECK(!meets_bad_index_in_thread([&] { ctx.finish(); }));
    CHECK(meets_bad_index([&] { return fusel::to_host(good); }));
    CHECK(!meets_bad_index([&] { return fusel::to_host(made_up); }));
}

TEST_CASE("a thread that reads what a bad index made gets the error too", "[process][unsimulated]") {
    const fusel::context ctx = each_context();
    const fusel::vector<int> table(ctx, 60, 1), bad(ctx, 60, 70);
    const fusel::vector<int> made_up = permute(table, bad), derived = made_up + 1;
    fusel::vector<int> copied;
    copied = derived;
    CHECK(meets_bad_index_in_thread([&] { return fusel::sum(copied); }));
    CHECK(meets_bad_index([&] { ctx.finish(); }));
    CHECK(!meets_bad_index_in_thread([&] { return fusel::sum(copied); }));
}

TEST_CASE("the bad index of a thread that has ended is raised by the next wait, once", "[process][unsimulated]") {
    const fusel::context ctx = each_context();
    const fusel::vector<int> table(ctx, 60, 1), bad(ctx, 60, 70);
    fusel::vector<int> made_up;
    std::thread([&] { made_up = permute(table, bad); }).join();
    CHECK(meets_bad_index([&] { ctx.finish(); }));
    CHECK(!meets_bad_index([&] { ctx.finish(); }));
}

TEST_CASE("a thread that has used such data gets the error even if the other thread waits first",
          "[process][unsimulated]") {
    const fusel::context ctx = each_context();
    const fusel::vector<int> table(ctx, 60, 1), bad(ctx, 60, 70);
    fusel::vector<int> made_up, derived;
    std::promise<void> written, used;
    auto writer = std::async(std::launch::async, [&] {
        made_up = permute(table, bad);
        written.set_value();
        used.get_future().wait();
        return meets_bad_index([&] { ctx.finish(); });
    });
    written.get_future().wait();
    derived = made_up + 1;
    used.set_value();
    CHECK(writer.get());
    CHECK(meets_bad_index([&] { return fusel::to_host(derived); }));
    CHECK(!meets_bad_index([&] { return fusel::to_host(derived); }));
}
