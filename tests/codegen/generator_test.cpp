#include "support/fixture.hpp"

#include <fusel/codegen/program_text.hpp>

#include <locale>

namespace {
struct decimal_comma : std::numpunct<char> {
    [[nodiscard]] char do_decimal_point() const override { return ','; }
    [[nodiscard]] char do_thousands_sep() const override { return '.'; }
    [[nodiscard]] std::string do_grouping() const override { return "\3"; }
};
} // namespace

// A kernel has each value twice: once for whole blocks, and once for the rest.

TEST_CASE("an operand that appears twice is loaded once", "[quick]") {
    fusel::vector<float> x(4), y(4);
    CHECK(occurrences(kernel_source(y, x * x + x), "in0[") == 1);
    CHECK(occurrences(kernel_source(y, x * x + x), "in1") == 0);
    CHECK(occurrences(kernel_source(y, shift(x, 1) * shift(x, 1)), "in1") == 0);
}

TEST_CASE("a sub-expression is computed once if it is named or has no host scalar") {
    fusel::vector<float> x(4), y(4);
    const auto named = sin(2 * x);
    CHECK(occurrences(kernel_source(y, named * named), "sin(") == 2);
    CHECK(occurrences(kernel_source(y, sin(x + y) * sin(x + y)), "sin(") == 2);
    CHECK(occurrences(kernel_source(y, sin(2 * x) * sin(3 * x)), "sin(") == 4);
}

TEST_CASE("a constant is in the source, and a host scalar is not") {
    fusel::vector<int> x(4);
    CHECK(occurrences(kernel_source(x, x * fusel::constant<4711>), "4711") > 0);
    CHECK(occurrences(kernel_source(x, x * 4711), "4711") == 0);
}

TEST_CASE("a program of floats has no double in its kernels") {
    fusel::vector<float> x(4);
    fusel::scalar<float> s;
    const fusel::detail::device_traits single{.has_double = false};
    const auto scaled = fusel::traced([](auto v, auto h) { return where(v > 0.25, 1.0, 0.5) * v * h + 0.1; });
    for (const std::string& source :
         {kernel_source(x, 0.5 * x + pow(x, 2) + max(x, 0.0) * (x > 0.1), single),
          kernel_source(x, (2 * where(x > 0, 1.0, 0.0)) * x, single), kernel_source(x, where(x > 0, 1.0, 0.0), single),
          kernel_source(x, 0.1, single), kernel_source(x, shift(x, 1, fusel::boundary::value(0.5)), single),
          kernel_source(x, scaled(x, 0.01), single), kernel_source(x, abs(x * std::complex<double>(0, 1)), single),
          kernel_source(s, fusel::lazy::mean(x) + fusel::lazy::norm_2(x) + fusel::lazy::reduce(x, 0.0, std::plus<>{}),
                        single)}) {
        CHECK(occurrences(source, "double") == 0);
        CHECK(occurrences(source, "fp64") == 0);
    }
}

TEST_CASE("a locale changes no kernel, and constants keep every bit") {
    const fusel::context ctx = each_context();
    const std::vector<double> numbers{0.1, -1234567.125, 1e300, 4.9e-324, 3.0, 1e21, -0.0, infinity};
    fusel::vector<double> x(ctx, numbers.size());
    const auto table = [&] {
        return fusel::traced([&](auto i) {
            fusel::symbolic<double> chosen;
            for (int k = 0; k < std::ssize(numbers); ++k) chosen = where(i == k, numbers[k], chosen);
            return chosen;
        })(fusel::element_index());
    };
    const std::string classic = kernel_source(x, table());
    const std::locale before = std::locale::global(std::locale(std::locale::classic(), new decimal_comma));
    const std::string grouped = kernel_source(x, table());
    x = table();
    std::locale::global(before);
    CHECK(grouped == classic);
    check_elements(x.reinterpret<std::uint64_t>(),
                   tabulate(numbers.size(), [&](std::size_t i) { return std::bit_cast<std::uint64_t>(numbers[i]); }));
}

TEST_CASE("integer constants keep their value at the ends of their types") {
    fusel::vector<std::int64_t> x(each_context(), 1);
    using fusel::constant;
    CHECK((x + constant<INT64_MIN>)[0] == INT64_MIN);
    CHECK((x + constant<UINT64_MAX>)[0] == UINT64_MAX);
    CHECK((fusel::cast<int>(x) + constant<INT32_MIN>)[0] == INT32_MIN);
}

TEST_CASE("a hole that nothing fills is an error, unless it is in a user's function") {
    namespace detail = fusel::detail;
    const detail::device_traits device;
    CHECK_THROWS_AS(detail::program_text(device, {}).finish("holed", 1, "int x = ${forgotten};"), fusel::error);

    const detail::function commented{
        .name = "commented", .result = detail::type::i32, .parameters = {}, .body = "return 1; // ${not a hole}"};
    detail::program_text program(device, {});
    const std::string call = program.define(commented) + "();";
    const std::string source = std::move(program).finish("whole", 1, call).source;
    CHECK(occurrences(source, "${not a hole}") == 1);
}
