#include "support/described_devices.hpp"
#include "support/fixture.hpp"

#include <fusel/container/by_part.hpp>
#include <fusel/exec/run_custom.hpp>
#include <fusel/plan/custom_launch.hpp>

namespace {
namespace custom = fusel::detail;

/// Adds a constant to each element of an array, into another.
struct offsetting_kernel {
    struct offset_settings {
        custom::type element;
        int offset;

        bool operator==(const offset_settings&) const = default;
    } settings;
    const custom::array_layout *source = nullptr, *target = nullptr;
    std::size_t n = 0;

    [[nodiscard]] custom::custom_arguments arguments() const {
        return {custom::input_buffer("source", settings.element, source),
                custom::output_buffer("target", settings.element, target), custom::index_argument("n", n)};
    }

    custom::generated_kernel generate(custom::program_text& program) const {
        return std::move(program).finish(
            "offsetting", 1,
            custom::concat({"for (index i = 0; i < n; ++i) target[i] = source[i] + ", settings.offset, ";"}));
    }
};

/// Another kernel with the very same settings.
struct empty_custom_kernel {
    offsetting_kernel::offset_settings settings;

    [[nodiscard]] static custom::custom_arguments arguments() { return {}; }
    static custom::generated_kernel generate(custom::program_text& program) {
        return std::move(program).finish("empty", 1, "");
    }
};

/// Adds a number to the front of an array, in place, and writes the running sums of that to a shorter one.
struct running_sum_kernel {
    struct no_settings {
        bool operator==(const no_settings&) const = default;
    } settings;
    const custom::storage *data = nullptr, *sums = nullptr;
    std::size_t n = 0, added = 0, start = 0;

    static std::size_t group_on(const custom::device_traits& /*device*/) { return 1; }

    [[nodiscard]] custom::custom_arguments arguments() const {
        return {custom::output_container("data", custom::type::i32, data), custom::scalar_argument("added", added),
                custom::output_container("sums", custom::type::i32, sums), custom::index_argument("n", n),
                custom::scalar_argument("start", start)};
    }

    static custom::generated_kernel generate(custom::program_text& program) {
        return std::move(program).finish(
            "running_sum", 1,
            "for (index i = 0; i < n; ++i) sums[i] = (i > 0 ? sums[i - 1] : start) + (data[i] += added);");
    }
};

template <class Kernel> const void* custom_key(const Kernel& kernel) {
    return custom::recipe_of<custom::generate_custom<Kernel>>(kernel.settings).settings;
}
} // namespace

TEST_CASE("a custom kernel declares its arguments by name, and gets its part's blocks", "[quick]") {
    support::described_devices devices({}, 2);
    custom::plan_builder builder(devices, {});
    const std::vector<std::size_t> cuts{0, 10, 17};
    const custom::array_layout &x = builder.temporary(sizeof(int), cuts), &y = builder.temporary(sizeof(int), cuts);

    launch_custom(builder, 1, 3,
                  offsetting_kernel{.settings = {custom::type::i32, 5}, .source = &x, .target = &y, .n = 7});
    const custom::step launched = builder.made.steps.back();
    CHECK(launched.at.part == 1);
    CHECK(launched.groups == 3);
    CHECK(occurrences(launched.kernel->source, "(global const int* source, global int* target, index n)") == 1);
    CHECK(occurrences(launched.kernel->source, "source[i] + 5;") == 1);
    CHECK(occurrences(launched.kernel->source, "#define index int") == 1);
    std::vector<std::uint64_t> bound;
    for (const custom::bound_argument& argument : builder.made.arguments_of(launched)) bound.push_back(argument.bits);
    CHECK(bound == std::vector<std::uint64_t>{x.handle(1), y.handle(1), 7});
}

TEST_CASE("a custom kernel has 64-bit indices if a number needs them, and may get null pointers", "[quick]") {
    support::described_devices devices({});
    custom::plan_builder builder(devices, {});
    launch_custom(builder, 0, 1, offsetting_kernel{.settings = {custom::type::i32, 5}, .n = std::size_t{1} << 31U});
    const custom::step launched = builder.made.steps.back();
    CHECK(occurrences(launched.kernel->source, "#define index long") == 1);
    CHECK(builder.made.arguments_of(launched)[0].bits == custom::no_buffer);
}

TEST_CASE("a custom kernel is cached by its type and its settings, and not by its arguments", "[quick]") {
    const offsetting_kernel kernel{.settings = {custom::type::i32, 5}, .n = 1};
    CHECK(custom_key(kernel) == custom_key(offsetting_kernel{.settings = kernel.settings, .n = 2}));
    CHECK(custom_key(kernel) != custom_key(offsetting_kernel{.settings = {custom::type::i32, 6}}));
    CHECK(custom_key(kernel) != custom_key(empty_custom_kernel{kernel.settings}));
}

TEST_CASE("a custom kernel runs as a statement, which writes several arrays and takes new scalars") {
    const fusel::context ctx(devices(1));
    const fusel::vector<int> data(ctx, std::vector{1, 2, 3, 4}), sums(ctx, 3);
    const auto run = [&](std::size_t added, std::size_t start) {
        custom::run_custom(
            1, running_sum_kernel{{}, &custom::storage_of(data), &custom::storage_of(sums), 3, added, start});
    };
    run(10, 10);
    CHECK(fusel::to_host(sums) == std::vector{21, 33, 46});
    run(100, 0);
    CHECK(fusel::to_host(data) == std::vector{111, 112, 113, 4});
    CHECK(fusel::to_host(sums) == std::vector{111, 223, 336});
}
