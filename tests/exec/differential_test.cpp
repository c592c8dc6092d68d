// Random statements against a plain evaluation on the host. FUSEL_TEST_STATEMENTS and FUSEL_TEST_SEED choose others.
#include "support/random_program.hpp"
#include "support/random_statement.hpp"

namespace {

unsigned setting(const char* name, unsigned otherwise) {
    const std::string text = fusel::detail::environment(name);
    return text.empty() ? otherwise : static_cast<unsigned>(std::stoul(text));
}

} // namespace

TEST_CASE("random statements agree with the host") {
    constexpr unsigned rounds = 4;
    const unsigned first = setting("FUSEL_TEST_SEED", 0), statements = setting("FUSEL_TEST_STATEMENTS", 80);
    for (unsigned kinds = first; kinds < first + statements / rounds; ++kinds) {
        const fusel::context ctx = random_context(kinds);
        for (unsigned round = 0; round < rounds; ++round) random_statement(ctx, kinds, rounds * kinds + round).check();
    }
}

TEST_CASE("random statements of several axes, targets and passes agree with the host") {
    const fusel::context ctx = each_context();
    const unsigned first = setting("FUSEL_TEST_SEED", 0), statements = setting("FUSEL_TEST_STATEMENTS", 80);
    for (unsigned seed = first; seed < first + statements / 2; ++seed) {
        INFO("FUSEL_TEST_SEED=" << seed);
        random_program(ctx, seed).check(seed % random_program::kinds);
    }
}
