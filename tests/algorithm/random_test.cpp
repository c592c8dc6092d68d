#include "support/fixture.hpp"

#include <Random123/philox.h>

#include <numbers>

namespace {

constexpr std::uint64_t some_seed = 0x299f31d0a4093822;

std::uint32_t reference_word(std::uint64_t i) {
    const auto low = [](std::uint64_t x) { return static_cast<std::uint32_t>(x); };
    return r123::Philox4x32_R<10>()({{low(i / 4), low(i / 4 >> 32U), 0, 0}},
                                    {{low(some_seed), low(some_seed >> 32U)}})[i % 4];
}

std::uint64_t reference_pair(std::uint64_t i) {
    return std::uint64_t{reference_word(2 * i + 1)} << 32U | reference_word(2 * i);
}

template <class T> T reference_uniform(std::uint64_t i) {
    return sizeof(T) == 4 ? std::ldexp(T(reference_word(i) >> 8U), -24) : std::ldexp(T(reference_pair(i) >> 11U), -53);
}

} // namespace

TEST_CASE("random bits are Random123's Philox4x32-10, on any number of devices", "[quick]") {
    const fusel::context ctx = each_context();
    fusel::vector<std::uint32_t> words(ctx, 4);
    words = fusel::random_bits<std::uint32_t>(0);
    check_elements(
        words, std::vector<std::uint32_t>{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}); // its first known answer

    constexpr std::size_t n = 5003;
    const auto i = fusel::iota(ctx, n);
    check_elements(fusel::random_bits<std::uint32_t>(some_seed, i), tabulate(n, reference_word));
    check_elements(fusel::random_bits<std::uint64_t>(some_seed, i), tabulate(n, reference_pair));
    constexpr std::int64_t far = (std::int64_t{1} << 40) + 1;
    check_elements(fusel::random_bits<unsigned char>(some_seed, i + far),
                   tabulate(n, [](std::size_t k) { return static_cast<unsigned char>(reference_word(k + far)); }));
}

TEMPLATE_TEST_CASE("uniform and normal numbers follow from the bits, and fuse into reductions", "[large]", float,
                   double) {
    const fusel::context ctx = each_context();
    constexpr std::size_t n = 200003;
    fusel::vector<TestType> x(ctx, n);
    x = fusel::random_uniform<TestType>(some_seed);
    check_elements(x, tabulate(n, reference_uniform<TestType>));
    x = fusel::random_normal<TestType>(some_seed);
    const auto normal = tabulate(n, [](std::size_t i) {
        const auto draw = [](std::size_t k) -> double { return reference_uniform<TestType>(k); };
        const double u = draw(2 * i), v = draw(2 * i + 1);
        return static_cast<TestType>(std::sqrt(-2 * std::log(1 - u)) * std::cos(2 * std::numbers::pi * v));
    });
    check_elements(x, normal, rounding<TestType>);

    const auto z = fusel::random_normal<TestType>(7, fusel::iota(ctx, n));
    const auto [mean, variance] = fusel::evaluate(fusel::lazy::mean(z), fusel::lazy::mean(z * z));
    CHECK(std::abs(mean) < 0.01); // four standard errors
    CHECK(std::abs(variance - 1) < 0.013);
}
