// Random programs within `fuse` against the host. FUSEL_TEST_PROGRAMS and FUSEL_TEST_SEED choose others.
#include "support/random_window.hpp"

namespace {

unsigned window_setting(const char* name, unsigned otherwise) {
    const std::string text = fusel::detail::environment(name);
    return text.empty() ? otherwise : static_cast<unsigned>(std::stoul(text));
}

} // namespace

TEST_CASE("random programs agree with the host, with and without fuse") {
    const fusel::context ctx = each_context();
    const unsigned first = window_setting("FUSEL_TEST_SEED", 0);
    for (unsigned seed = first; seed < first + window_setting("FUSEL_TEST_PROGRAMS", 6); ++seed) {
        INFO("FUSEL_TEST_SEED=" << seed);
        random_window plain(ctx, seed), fused(ctx, seed);
        plain.run(16, -1);
        plain.check();
        fusel::fuse(ctx, [&] { fused.run(16, -1); });
        fused.check();
    }
}

TEST_CASE("a window may end at any statement") {
    const fusel::context ctx = each_context();
    constexpr int length = 7;
    for (int cut = 0; cut < length; ++cut) {
        INFO("the window ends before step " << cut);
        random_window program(ctx, window_setting("FUSEL_TEST_SEED", 0) + 100);
        fusel::fuse(ctx, [&] { program.run(length, cut); });
        program.check();
    }
}
