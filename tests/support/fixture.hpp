#pragma once

// These hold for every template that a suite instantiates. The tests themselves mix types freely.
#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wconversion"
#pragma GCC diagnostic error "-Wsign-conversion"
#include <fusel/codegen/device_traits.hpp>
#include <fusel/fusel.hpp>
#pragma GCC diagnostic pop

#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_template_test_macros.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>
#include <numeric>
#include <random>
#include <sstream>
#include <string>
#include <vector>

namespace support {

/// `count` devices: those of the default context, in turn. With `FUSEL_DEVICE=all`, a GPU is paired with the CPU.
inline std::vector<cl::Device> devices(std::size_t count) {
    const fusel::context available;
    std::vector<cl::Device> chosen(count);
    for (std::size_t d = 0; d < count; ++d) chosen[d] = available.device(d % available.size());
    return chosen;
}

/// Two sub-devices of the CPU, or the whole twice if it cannot be divided.
std::vector<cl::Device> two_cores();

/// A queue for each of `count` devices. With `FUSEL_TEST_CONTEXTS=separate` each has an OpenCL context of its own, as
/// the queues of several GPUs have, so that the host forwards what they exchange.
fusel::detail::queues_with_contexts test_queues(std::size_t count);

inline fusel::context new_context(std::size_t count) {
    return fusel::context(test_queues(count), fusel::equal_weights);
}

/// Runs the calling test twice: with 1, and with 3.
inline std::size_t one_then_three() {
    const std::size_t count = GENERATE(1U, 3U);
    UNSCOPED_INFO("on " << count << " devices");
    return count;
}

/// The two contexts that the tests share, unless `main` has set others.
inline std::vector<fusel::context> shared_contexts;

/// Has two contexts over one OpenCL context build each kernel once between them.
void share_programs(const fusel::context& taker, const fusel::context& giver);

/// A context of one device and one of three, which build each kernel once between them.
std::vector<fusel::context> make_shared_contexts();

/// Runs the calling test on one device and on three.
inline fusel::context each_context() {
    if (shared_contexts.empty()) shared_contexts = make_shared_contexts();
    return shared_contexts[one_then_three() == 1 ? 0 : 1];
}

/// Ends the calling case unless its device has something. The case fails, or counts as skipped if the device also lacks
/// `double`; see `runner.cpp`.
inline void needs_device_with(const char* feature, bool is_present) {
    if (!is_present) FAIL("the case needs a device with " << feature);
}

/// OpenCL lets a device flush subnormal floats to zero, but not doubles.
template <class T> bool keeps_subnormals(const fusel::context& ctx) {
    return std::same_as<T, double> || (ctx.device(0).getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() & CL_FP_DENORM) != 0;
}

/// Whether data moves between all parts with no wait.
inline bool shares_events(const fusel::context& ctx) {
    for (std::size_t d = 0; d < ctx.size(); ++d)
        if (!ctx.is_local(d) || !ctx.is_local(0) ||
            ctx.queue(d).getInfo<CL_QUEUE_CONTEXT>()() != ctx.queue(0).getInfo<CL_QUEUE_CONTEXT>()())
            return false;
    return true;
}

inline int size_limit = INT32_MAX; ///< `main` may lower it

/// A size, cut down to that limit, and further where the device is a simulator, which is thousands of times slower.
inline int largest_or(int n) {
    static const bool simulated =
        fusel::detail::mentions(fusel::context().device(0).getInfo<CL_DEVICE_NAME>(), "oclgrind");
    return std::min(n, simulated ? 5003 : size_limit);
}

/// Those of the sizes that `largest_or` allows.
inline std::vector<std::size_t> bearable(std::vector<std::size_t> sizes) {
    std::erase_if(sizes, [](std::size_t n) { return std::cmp_greater(n, largest_or(INT32_MAX)); });
    return sizes;
}

/// Nothing, the smallest, a prime, and each side of the widths, blocks and tiles of both schedules.
inline std::vector<std::size_t> awkward_sizes() {
    return bearable({0,    1,    2,    15,   16,   17,   33,   1009,  1023,  1024,  1025,  2047,
                     2049, 4095, 4096, 4097, 6144, 8191, 8193, 32767, 32768, 32769, 100003});
}

template <class F> auto tabulate(std::size_t n, F&& element) {
    std::vector<decltype(element(n))> values(n);
    for (std::size_t i = 0; i < n; ++i) values[i] = element(i);
    return values;
}

template <class T> std::vector<T> random_values(std::size_t n, unsigned seed, double low = -100, double high = 100) {
    std::mt19937 bits(seed);
    const auto real = [&] { return low + (high - low) * (static_cast<double>(bits()) / 4294967296.0); };
    return tabulate(n, [&](std::size_t) {
        if constexpr (fusel::complex_element<T>)
            return T{static_cast<typename T::value_type>(real()), static_cast<typename T::value_type>(real())};
        else if constexpr (std::integral<T>)
            return static_cast<T>(static_cast<std::int64_t>(std::floor(real())));
        else
            return static_cast<T>(real());
    });
}

/// Equal, both NaN, or within `tolerance` of the larger of 1 and the expected magnitude.
template <class T> bool near(const T& got, const T& expected, double tolerance) {
    if constexpr (fusel::floating_element<T>) {
        if (std::isnan(std::abs(expected))) return std::isnan(std::abs(got));
        if (std::isfinite(std::abs(expected)) && tolerance > 0)
            return std::abs(got - expected) <= tolerance * std::max<double>(1, std::abs(expected));
    }
    return got == expected;
}

/// What a few roundings and a library function may cost.
template <class T>
inline constexpr double rounding = 64.0 * std::numeric_limits<fusel::detail::as_floating<fusel::real_t<T>>>::epsilon();

/// Compares every element, and the element types.
template <class E, class T> void check_elements(const E& e, const std::vector<T>& expected, double tolerance = 0) {
    const std::vector<T> got = fusel::to_host(e);
    std::ostringstream difference;
    difference.precision(17);
    if (got.size() != expected.size()) difference << "the size is " << got.size() << ", not " << expected.size();
    for (std::size_t i = 0; i < got.size() && difference.tellp() == 0; ++i)
        if (!near<T>(got[i], expected[i], tolerance))
            difference << "element " << i << " of " << got.size() << " is " << +T(got[i]) << ", not "
                       << +T(expected[i]);
    INFO(difference.str());
    CHECK(difference.tellp() == 0);
}

/// Computes a tuple of expressions in one statement, and compares them with the tuples `expected(i)`.
template <class... E, class Expected>
void check_tuple(const fusel::context& ctx, std::size_t n, const std::tuple<E...>& formulas, Expected expected) {
    std::tuple results{fusel::vector<fusel::value_t<E>>(ctx, n)...};
    std::apply([&](auto&... targets) { fusel::tie(targets...) = formulas; }, results);
    const auto rows = tabulate(n, expected);
    const auto check_one = [&]<std::size_t K>(std::index_sequence<K>) {
        INFO("formula " << K);
        const auto column = tabulate(n, [&](std::size_t i) { return std::get<K>(rows[i]); });
        check_elements(std::get<K>(results), column, rounding<typename decltype(column)::value_type>);
    };
    [&]<std::size_t... K>(std::index_sequence<K...>) {
        (check_one(std::index_sequence<K>{}), ...);
    }(std::index_sequence_for<E...>{});
}

/// Checks that `action` throws an `Error` whose message has all of `parts`.
template <class Error, class Action> void check_error(Action action, std::initializer_list<const char*> parts = {}) {
    std::string message;
    try {
        action();
    } catch (const Error& e) {
        message = e.what();
    }
    INFO("the message: " << message);
    CHECK(message.starts_with("fusel: "));
    for (const char* part : parts) CHECK(message.find(part) != std::string::npos);
}

/// The limits that the generator sees for device `d`. Change them before the context builds a kernel.
fusel::detail::device_traits& traits(const fusel::context& ctx, std::size_t d);

/// The widths of sub-groups that device 0 lets a kernel ask for.
std::vector<std::size_t> sub_group_widths(const fusel::context& ctx);

/// The last kernel of a statement, for a described device, without building it.
std::string kernel_source(fusel::detail::statement& s, const fusel::detail::device_traits& device);

/// That of `target = source`; by default for a GPU.
template <class Target, class Source>
std::string kernel_source(Target& target, const Source& source, const fusel::detail::device_traits& device = {}) {
    fusel::detail::statement s;
    fusel::detail::add_store(s, fusel::detail::as_tree(target), fusel::detail::borrow_tree(source));
    return kernel_source(s, device);
}

inline std::size_t occurrences(const std::string& text, const std::string& part) {
    std::size_t count = 0;
    for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
    return count;
}

inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
inline constexpr double infinity = std::numeric_limits<double>::infinity();

} // namespace support

using namespace support;
