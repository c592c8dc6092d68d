// What a driver's compiler makes of compositions: each operation over each other one, and under each reduction and
// scan.
//
// A compiler may get every operation right alone, and still go wrong where it joins two into one instruction. There are
// some thousands of kernels in all. By default each case runs a small sample, which `FUSEL_TEST_SEED` chooses. With
// `FUSEL_TEST_SHARE=k/n` it runs every `n`th kernel from number `k` on, so that `n` processes together run them all.
#include "support/operations.hpp"

#include <functional>
#include <optional>

namespace {

/// The element type of the operands' containers, and the type that the operations compute in.
template <class Stored, class Number = Stored> struct types_of {
    using stored = Stored;
    using number = Number;
};

// Narrow integers come twice: rounded to their own type after each operation, and promoted as C++ does.
using real_types =
    std::tuple<types_of<bool>, types_of<std::int8_t>, types_of<std::uint8_t>, types_of<std::int16_t>,
               types_of<std::uint16_t>, types_of<std::int8_t, int>, types_of<std::uint8_t, int>,
               types_of<std::int16_t, int>, types_of<std::uint16_t, int>, types_of<int>, types_of<unsigned>,
               types_of<std::int64_t>, types_of<std::uint64_t>, types_of<fusel::half, float>,
               types_of<fusel::bfloat16, float>, types_of<float>, types_of<double>>;
using complex_types = std::tuple<types_of<std::complex<float>>, types_of<std::complex<double>>>;
using all_types = decltype(std::tuple_cat(real_types(), complex_types()));

/// Integers have all magnitudes, and many ties. Floating values are moderate, and of both signs.
template <class T> std::vector<T> operand_values(std::size_t n, unsigned seed) {
    std::mt19937_64 bits(seed);
    if constexpr (std::same_as<T, bool>)
        return tabulate(n, [&](std::size_t) { return bits() % 2 == 0; });
    else if constexpr (std::integral<T>)
        return tabulate(n, [&](std::size_t) {
            const auto whole = static_cast<T>(bits());
            return static_cast<T>(whole >> bits() % (8 * sizeof(T)));
        });
    else
        return random_values<T>(n, seed, -1.25, 2.25);
}

/// Whether an operation has one right result for this operand. The least integer has no negation, and complex functions
/// are tested at infinities elsewhere.
template <class T> bool is_ordinary(const T& x) {
    if constexpr (fusel::complex_element<T>)
        return std::abs(x) < 30 && x != T{};
    else
        return !std::signed_integral<T> || sizeof(T) < sizeof(int) || x != std::numeric_limits<T>::min();
}

template <class T> constexpr double composition_tolerance = (fusel::complex_element<T> ? 16 : 4) * rounding<T>;

const fusel::context& composition_context() {
    static const fusel::context ctx = new_context(1);
    return ctx;
}

/// Three operands on the device and on the host, and the operations on them.
template <class Types> class operand_set {
public:
    using stored = typename Types::stored;
    using number = typename Types::number;
    using symbol = fusel::symbolic<number>;
    using formula = std::function<symbol(const symbol&, const symbol&, const symbol&, const fusel::symbolic<int>&)>;

    /// The positions that one operation has, where a kernel holds many.
    static constexpr std::size_t run = 107;

    const operation_list<number>& operations = operations_on<number>();

    explicit operand_set(std::size_t n) {
        for (unsigned k = 0; k < 3; ++k) {
            host_[k] = operand_values<stored>(n, k + 1);
            device_[k] = fusel::vector<stored>(composition_context(), host_[k]);
        }
    }

    /// The expression `f(a, b, c, the number of the run)`, where `a` is operand number `first`.
    [[nodiscard]] auto expression_of(const formula& f, std::size_t first = 0) const {
        using namespace fusel::detail;
        // `traced` would turn the numbers that differ between two formulas into arguments, and hide them from the
        // compiler.
        return make_call<number(stored, stored, stored, int)>(
            tracing<formula, stored, stored, stored, int>::run(f), 0, as_tree(device_[first]),
            as_tree(device_[(first + 1) % 3]), as_tree(device_[(first + 2) % 3]),
            fusel::cast<int>(fusel::element_index()) / fusel::constant<int{run}>);
    }

    [[nodiscard]] const operation<number>& operation_at(std::size_t k) const {
        return operations[k % operations.size()];
    }

    /// Operation `k` of all elements.
    [[nodiscard]] auto on_device(std::size_t k) const {
        return expression_of(
            [op = operation_at(k)](auto& a, auto& b, auto& c, auto&) { return op.on_device(a, b, c); });
    }

    [[nodiscard]] std::vector<number> on_host(std::size_t k) const {
        return tabulate(host_[0].size(),
                        [&](std::size_t i) { return operation_at(k).on_host(at(0, i), at(1, i), at(2, i)); });
    }

    [[nodiscard]] number at(std::size_t operand, std::size_t i) const {
        return static_cast<number>(host_[operand % 3][i]);
    }

private:
    std::array<std::vector<stored>, 3> host_;
    std::array<fusel::vector<stored>, 3> device_;
};

bool runs_all_compositions() { return !fusel::detail::environment("FUSEL_TEST_SHARE").empty(); }

/// A seeded sample of the operations' numbers, which differs from type to type and from one `purpose` to another.
template <class Types> std::vector<std::size_t> sample_of_operations(std::size_t size, unsigned purpose) {
    std::seed_seq seeds{static_cast<unsigned>(std::stoul("0" + fusel::detail::environment("FUSEL_TEST_SEED"))), purpose,
                        static_cast<unsigned>(fusel::detail::type_of<typename Types::stored>),
                        static_cast<unsigned>(sizeof(typename Types::number))};
    std::mt19937 bits(seeds);
    return tabulate(
        size, [&](std::size_t) -> std::size_t { return bits() % operations_on<typename Types::number>().size(); });
}

/// Signs, sums and extremes, which a compiler may join with a narrow load, or do for two narrow lanes at once.
bool is_one_instruction(std::string_view name) {
    return name == "+a" || name == "-a" || name.find(") + ") != std::string_view::npos ||
           name.find(") - ") != std::string_view::npos || name == "a + b" || name == "min(a, b)" || name == "max(a, b)";
}

/// The operations for which this process builds a kernel. Types that compute in a wider one take only the simplest,
/// since that wider type has all the others.
template <class Types> std::vector<std::size_t> share_of_operations(unsigned purpose) {
    if (!runs_all_compositions()) return sample_of_operations<Types>(1, purpose);
    const std::string share = fusel::detail::environment("FUSEL_TEST_SHARE");
    const std::size_t shares = std::stoul(share.substr(share.find('/') + 1));
    const std::size_t first = (std::stoul(share) + sample_of_operations<Types>(1, purpose)[0]) % shares;
    const auto& operations = operations_on<typename Types::number>();
    constexpr bool is_only_loaded_otherwise = !std::same_as<typename Types::stored, typename Types::number>;
    std::vector<std::size_t> taken;
    for (std::size_t k = first; k < operations.size(); k += shares)
        if (!is_only_loaded_otherwise || is_one_instruction(operations[k].name)) taken.push_back(k);
    return taken;
}

/// One kernel in which run number `j` of the positions gets `compose(inner operation number j, a, b, c)`.
template <class Types, class Compose>
auto run_for_each_inner(const operand_set<Types>& data, const std::vector<std::size_t>& inners, Compose compose,
                        bool on_vectors, std::size_t first = 0) {
    using symbol = typename operand_set<Types>::symbol;
    const auto all_inners = [&](const symbol& a, const symbol& b, const symbol& c, const fusel::symbolic<int>& run) {
        const auto choose_one = [&] {
            symbol chosen;
            for (std::size_t j = 0; j < inners.size(); ++j)
                chosen = where(run == static_cast<int>(j), compose(data.operations[inners[j]], a, b, c), chosen);
            return chosen;
        };
        // Within a branch a work-item has one element, which keeps a hundred operations quick to build.
        return on_vectors ? choose_one() : fusel::branch(run >= 0, choose_one, [] { return symbol(); });
    };
    return fusel::to_host(data.expression_of(all_inners, first));
}

/// Compares the results of `run_for_each_inner` with `expected(operands)`, and names the operations that differ.
template <class T, class Operands, class Expected>
void check_each_inner(const std::vector<T>& got, const std::vector<std::size_t>& inners, Operands operands_at,
                      Expected expected) {
    const std::size_t run = got.size() / inners.size();
    std::ostringstream differences;
    differences.precision(17);
    for (std::size_t i = 0; i < got.size(); ++i) {
        const std::array<T, 3> x = operands_at(i);
        const std::optional<T> right = std::all_of(x.begin(), x.end(), is_ordinary<T>) ? expected(i, x) : std::nullopt;
        if (!right || near<T>(got[i], *right, composition_tolerance<T>)) continue;
        differences << operations_on<T>()[inners[i / run]].name << ": " << +T(got[i]) << ", not " << +*right << ", of "
                    << +x[0] << ", " << +x[1] << ", " << +x[2] << '\n';
        i += run - 1 - i % run;
    }
    INFO(differences.str());
    CHECK(differences.tellp() == 0);
}

/// Integers are exact, so an operation also goes over itself. That makes chains such as `max(max(-a, -b), -c)`.
template <class T> constexpr bool repeats_outer = std::integral<T>;

/// Integers are added and multiplied as unsigned ones, which wrap.
template <class T> using total_of = std::conditional_t<std::integral<T>, std::uint64_t, T>;

template <class T> bool is_nan(const T& x) { return x != x; } // NOLINT(misc-redundant-expression)

/// The position of the first NaN, else of the first extreme.
template <class T, class Better> std::size_t place_of_best(const std::vector<T>& x, Better is_better) {
    std::size_t best = 0;
    for (std::size_t i = 1; i < x.size() && !is_nan<T>(x[best]); ++i)
        if (is_nan<T>(x[i]) || is_better(x[i], x[best])) best = i;
    return best;
}

template <class T> T least_of(const std::vector<T>& x) { return x[place_of_best(x, std::less<T>())]; }
template <class T> T greatest_of(const std::vector<T>& x) { return x[place_of_best(x, std::greater<T>())]; }

template <class T> std::vector<double> magnitudes_of(const std::vector<T>& x) {
    return tabulate(x.size(), [&](std::size_t i) {
        return std::abs(static_cast<std::conditional_t<fusel::complex_element<T>, std::complex<double>, double>>(x[i]));
    });
}

/// The sums of the first 1, 2, 3, ... elements, and the error that a device may have in any of them.
template <class T> std::pair<std::vector<total_of<T>>, double> running_sums(const std::vector<T>& x) {
    using wide = std::conditional_t<std::integral<T>, std::uint64_t,
                                    std::conditional_t<fusel::complex_element<T>, std::complex<double>, double>>;
    wide sum{};
    double error = 0;
    for (const double magnitude : magnitudes_of(x))
        error += std::isfinite(magnitude) ? (1 + magnitude) * rounding<T> : 0;
    return {tabulate(x.size(), [&](std::size_t i) { return static_cast<total_of<T>>(sum += static_cast<wide>(x[i])); }),
            error};
}

template <class T> bool is_within(const T& got, const T& expected, double error) {
    if constexpr (std::integral<T>)
        return got == expected;
    else
        return std::abs(got - expected) <= error || near<T>(got, expected, 0);
}

const auto greater_of_two = [](auto a, auto b) { return max(a, b); };

} // namespace

TEMPLATE_LIST_TEST_CASE("each operation is right alone, and over each other one", "", all_types) {
    using number = typename TestType::number;
    const std::size_t count = operations_on<number>().size();
    const auto inners = runs_all_compositions() ? tabulate(count, [](std::size_t k) { return k; })
                                                : sample_of_operations<TestType>(10, 0);
    constexpr std::size_t run = operand_set<TestType>::run;
    const operand_set<TestType> data(run * inners.size());

    // The outer operation is judged on the values that the device gives the inner one, since it may be discontinuous.
    std::array<std::vector<number>, 3> alone;
    for (std::size_t first = 0; first < 3; ++first) {
        alone[first] = run_for_each_inner(
            data, inners, [](auto& inner, auto&... x) { return inner.on_device(x...); }, false, first);
        check_each_inner(
            alone[first], inners,
            [&](std::size_t i) { return std::array{data.at(first, i), data.at(first + 1, i), data.at(first + 2, i)}; },
            [&](std::size_t i, auto& x) {
                return std::optional(data.operations[inners[i / run]].on_host(x[0], x[1], x[2]));
            });
    }
    for (const std::size_t k : share_of_operations<TestType>(1)) {
        const operation<number>& outer = data.operations[k];
        INFO(outer.name << " over");
        const auto composed = run_for_each_inner(
            data, inners,
            [&](auto& inner, auto& a, auto& b, auto& c) {
                const auto x = inner.on_device(a, b, c), y = inner.on_device(b, c, a), z = inner.on_device(c, a, b);
                const auto once = outer.on_device(x, y, z);
                return repeats_outer<number> ? outer.on_device(once, z, x) : once;
            },
            std::integral<number> && is_one_instruction(outer.name));
        check_each_inner(
            composed, inners,
            [&](std::size_t i) { return std::array<number, 3>{alone[0][i], alone[1][i], alone[2][i]}; },
            [&](std::size_t, auto& x) -> std::optional<number> {
                const number once = outer.on_host(x[0], x[1], x[2]);
                if (!is_ordinary(once)) return std::nullopt;
                return repeats_outer<number> ? outer.on_host(once, x[2], x[0]) : once;
            });
    }
}

// Each reduction of a kernel gets another operation, since a compiler treats a value with several users differently.
TEMPLATE_LIST_TEST_CASE("each operation is right under sums, products and norms", "", all_types) {
    using number = typename TestType::number;
    using total = total_of<number>;
    namespace lazy = fusel::lazy;
    for (const std::size_t k : share_of_operations<TestType>(2)) {
        for (const std::size_t n : {5, 9001}) {
            const operand_set<TestType> data(n);
            INFO("from " << data.operation_at(k).name << " on, of " << n);
            const auto [sum, product, norm_2, mean] =
                fusel::evaluate(lazy::sum<total>(data.on_device(k)), lazy::product<total>(data.on_device(k + 1)),
                                lazy::norm_2(data.on_device(k + 2)), lazy::mean(abs(data.on_device(k + 3) * 1.0)));
            const auto [sums, error] = running_sums(data.on_host(k));
            CHECK(is_within(sum, sums.back(), error));

            total expected_product = 1;
            for (const number factor : data.on_host(k + 1)) expected_product *= static_cast<total>(factor);
            if (n == 5 || std::integral<number>) CHECK(near(product, expected_product, 16 * rounding<number>));

            const auto sizes = magnitudes_of(data.on_host(k + 2)), others = magnitudes_of(data.on_host(k + 3));
            CHECK(near<double>(norm_2, std::sqrt(std::inner_product(sizes.begin(), sizes.end(), sizes.begin(), 0.0)),
                               16 * rounding<number>));
            CHECK(near<double>(mean, std::accumulate(others.begin(), others.end(), 0.0) / n, 16 * rounding<number>));
        }
    }
}

TEMPLATE_LIST_TEST_CASE("each operation is right under extremes and counts", "", real_types) {
    using number = typename TestType::number;
    namespace lazy = fusel::lazy;
    const auto close = [](number got, number expected) { return near(got, expected, composition_tolerance<number>); };
    for (const std::size_t k : share_of_operations<TestType>(3)) {
        for (const std::size_t n : {5, 9001}) {
            const operand_set<TestType> data(n);
            INFO("from " << data.operation_at(k).name << " on, of " << n);
            const auto host = tabulate(8, [&](std::size_t j) { return data.on_host(k + j); });
            const auto [min, max, argmin, argmax, any, all, count, folded] = fusel::evaluate(
                lazy::min(data.on_device(k)), lazy::max(data.on_device(k + 1)), lazy::argmin(data.on_device(k + 2)),
                lazy::argmax(data.on_device(k + 3)), lazy::any_of(data.on_device(k + 4)),
                lazy::all_of(data.on_device(k + 5)), lazy::count(data.on_device(k + 6)),
                lazy::reduce(data.on_device(k + 7), number{host[7][0]}, greater_of_two));
            const auto zeros = [&](std::size_t j) {
                return static_cast<std::size_t>(std::count(host[j].begin(), host[j].end(), number{}));
            };
            CHECK(close(min, least_of(host[0])));
            CHECK(close(max, greatest_of(host[1])));
            CHECK(close(host[2].at(argmin), least_of(host[2])));
            CHECK(close(host[3].at(argmax), greatest_of(host[3])));
            CHECK(any == (zeros(4) < n));
            CHECK(all == (zeros(5) == 0));
            CHECK(count == n - zeros(6));
            CHECK(close(folded, greatest_of(host[7])));
        }
    }
}

// A row's work-items exchange their states, which for `argmax` of narrow elements are structs with narrow members.
TEMPLATE_LIST_TEST_CASE("each operation is right under extremes along an axis", "", real_types) {
    using number = typename TestType::number;
    constexpr std::size_t side = 96;
    const operand_set<TestType> data(side * side);
    for (const std::size_t k : share_of_operations<TestType>(4)) {
        if (runs_all_compositions() && k % 3 != 0) continue; // a kernel takes three operations
        const std::size_t along = k % 2;
        INFO("from " << data.operation_at(k).name << " on, along axis " << along);
        const auto square = [&](std::size_t j) { return reshape(data.on_device(k + j), side, side); };
        fusel::vector<number> greatest = slice(data.on_device(0), 0, side), least = greatest;
        fusel::vector<std::size_t> places(greatest.context(), side);
        fusel::tie(greatest, least, places) =
            std::tuple(max(square(0), fusel::axis(along)), min(square(1), fusel::axis(along)),
                       argmax(square(2), fusel::axis(along)));

        const auto host = tabulate(3, [&](std::size_t j) { return data.on_host(k + j); });
        const auto line = [&](std::size_t j, std::size_t i) {
            return tabulate(side,
                            [&](std::size_t m) -> number { return host[j][along == 1 ? i * side + m : m * side + i]; });
        };
        check_elements(greatest, tabulate(side, [&](std::size_t i) { return greatest_of(line(0, i)); }),
                       composition_tolerance<number>);
        check_elements(least, tabulate(side, [&](std::size_t i) { return least_of(line(1, i)); }),
                       composition_tolerance<number>);
        const std::vector<std::size_t> found = fusel::to_host(places);
        const auto is_right = [&](std::size_t i) {
            return near<number>(line(2, i).at(found[i]), greatest_of(line(2, i)), composition_tolerance<number>);
        };
        CHECK(tabulate(side, is_right) == std::vector(side, true));
    }
}

TEMPLATE_LIST_TEST_CASE("each operation is right under scans", "", all_types) {
    using number = typename TestType::number;
    const operand_set<TestType> data(20011);
    for (const std::size_t k : share_of_operations<TestType>(5)) {
        INFO(data.operation_at(k).name);
        std::vector<number> host = data.on_host(k);
        fusel::vector<total_of<number>> sums;
        fusel::inclusive_scan(data.on_device(k), sums);
        const auto [expected, error] = running_sums(host);
        const auto is_close = [limit = error](auto a, auto b) { return is_within(a, b, limit); };
        CHECK(std::equal(expected.begin(), expected.end(), fusel::to_host(sums).begin(), is_close));

        if constexpr (!fusel::complex_element<number>) {
            fusel::vector<number> records;
            fusel::inclusive_scan(data.on_device(k), records, greater_of_two);
            for (std::size_t i = 1; i < host.size(); ++i) host[i] = greatest_of<number>({host[i - 1], host[i]});
            check_elements(records, host, composition_tolerance<number>);
        }
    }
}

TEMPLATE_TEST_CASE("a negation under two maxima keeps its sign", "[quick]", std::int16_t, int) {
    const fusel::context ctx = each_context();
    const auto a = random_values<TestType>(5000, 1), b = random_values<TestType>(5000, 2),
               c = random_values<TestType>(5000, 3);
    const fusel::vector x(ctx, a), y(ctx, b), z(ctx, c);
    check_elements(max(max(-x, -y), -z), tabulate(5000, [&](std::size_t i) { return -std::min({a[i], b[i], c[i]}); }));
    CHECK(fusel::max(-(x - 7)) == 7 - *std::min_element(a.begin(), a.end()));
    CHECK(fusel::min(-x) == -*std::max_element(a.begin(), a.end()));
}
