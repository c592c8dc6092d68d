#include "support/described_devices.hpp"
#include "support/fixture.hpp"

#include <fusel/exec/statement.hpp>

#include <fusel/exec/context_devices.hpp>
#include <fusel/exec/plan_runner.hpp>
#include <fusel/exec/statement_key.hpp>
#include <fusel/plan/plan_builder.hpp>

namespace {
namespace detail = fusel::detail;

std::size_t steps_of_kind(const detail::plan& made, detail::step::action kind) {
    return static_cast<std::size_t>(std::ranges::count(made.steps, kind, &detail::step::kind));
}
} // namespace

TEST_CASE("a long chain of temporaries takes two buffers on each part, and carries a fill to its end") {
    const fusel::context ctx = each_context();
    using triple = std::array<std::int64_t, 3>; // no pattern for a driver's fill, and more than one host value
    const detail::storage data = detail::make_line(state_of(ctx), sizeof(triple), 1001);
    detail::statement s;
    s.number_of(data);
    s.scalars.resize(3);
    s.scalars[1].bits = {7, 8};
    s.scalars[2].bits = {9, 0};

    detail::context_devices devices(state_of(ctx));
    detail::statement_key key(s);
    const auto layouts = key.layouts();
    detail::plan_builder builder(devices, layouts);
    const detail::array_layout* latest = &builder.temporary(sizeof(triple), data.offsets);
    builder.fill(*latest, 1, 0, latest->size());
    for (int k = 0; k < 300; ++k) {
        const detail::array_layout& next = builder.temporary(sizeof(triple), data.offsets);
        builder.send(*latest, 0, next, 0, data.bytes());
        latest = &next;
    }
    const bool is_target_used = GENERATE(false, true);
    if (is_target_used) builder.fill(layouts[0], 0, 0, layouts[0].size());
    builder.deliver(*latest, layouts[0]);
    const detail::plan made = std::move(builder).finish();
    CHECK(steps_of_kind(made, detail::step::action::acquire) == 2 * ctx.size());
    CHECK(steps_of_kind(made, detail::step::action::release) == 2 * ctx.size());
    CHECK(steps_of_kind(made, detail::step::action::adopt) == (is_target_used ? ctx.size() : 0));

    detail::plan_runner(s, made).run();
    std::vector<triple> host(1001);
    detail::transfer(detail::direction::down, data, 0, host.data(), data.bytes());
    CHECK(host == std::vector(1001, triple{7, 8, 9}));
}

TEST_CASE("a temporary that is on its way to another part keeps its buffer until the exchange is complete") {
    support::described_devices devices({}, 2);
    detail::plan_builder builder(devices, {});
    for (int k = 0; k < 2; ++k) builder.send({0, builder.scratch(0, 64)}, {1, builder.scratch(1, 64)}, 64);
    builder.complete();
    builder.send({0, builder.scratch(0, 64)}, {1, builder.scratch(1, 64)}, 64);
    builder.complete();
    const detail::plan made = std::move(builder).finish();
    CHECK(steps_of_kind(made, detail::step::action::acquire) == 4);
}
