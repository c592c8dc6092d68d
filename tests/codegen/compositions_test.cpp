// What a driver's compiler makes of compositions: each operation over each other one, and under each reduction and
// scan.
//
// A compiler may get every operation right alone, and still go wrong where it joins two into one instruction. There are
// some thousands of kernels in all. The ordinary cases run a small sample, which `FUSEL_TEST_SEED` chooses, and the
// hidden case `[all]` runs every one.
#include "support/operations.hpp"

#include <chrono>
#include <functional>
#include <iostream>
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

/// The relative error that an operation may have.
template <class T> double error_of(const operation<T>& op) {
    constexpr double error_of_half_functions = 8192.0 * std::numeric_limits<float>::epsilon();
    return op.kind == operation_kind::approximation ? error_of_half_functions : rounding<T>;
}

template <class T> double tolerance_of(const operation<T>& op) {
    return (fusel::complex_element<T> ? 16 : 4) * error_of(op);
}

/// How many elements a work-item computes. Each is a copy of the formula for the compiler. With a branch in its
/// formula, a work-item has only one.
enum class lanes : std::uint8_t { one, many };

/// The numbers of the operations that are of the same kind as number `k`, which is among them.
template <class T> std::vector<std::size_t> operations_like(std::size_t k) {
    const operation_list<T>& all = operations_on<T>();
    std::vector<std::size_t> alike;
    for (std::size_t other = 0; other < all.size(); ++other)
        if (all[other].kind == all[k].kind) alike.push_back(other);
    return alike;
}

/// The operation that comes `places` after number `k`, going round among those of its kind.
template <class T> const operation<T>& operation_after(std::size_t k, std::size_t places) {
    const std::vector<std::size_t> alike = operations_like<T>(k); // they stand together in the list
    return operations_on<T>()[alike[(k - alike.front() + places) % alike.size()]];
}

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

    /// An operation of all elements.
    [[nodiscard]] auto on_device(const operation<number>& op, lanes width) const {
        return expression_of([op, width](const symbol& a, auto& b, auto& c, auto& place) {
            if (width == lanes::many) return op.on_device(a, b, c);
            // The branch goes under the operation, so that nothing stands between that and its reader.
            return op.on_device(fusel::branch(place >= 0, [&] { return a; }, [] { return symbol(); }), b, c);
        });
    }

    [[nodiscard]] std::vector<number> on_host(const operation<number>& op) const {
        return tabulate(host_[0].size(), [&](std::size_t i) { return op.on_host(at(0, i), at(1, i), at(2, i)); });
    }

    [[nodiscard]] number at(std::size_t operand, std::size_t i) const {
        return static_cast<number>(host_[operand % 3][i]);
    }

private:
    std::array<std::vector<stored>, 3> host_;
    std::array<fusel::vector<stored>, 3> device_;
};

/// A seeded sample of the operations' numbers, which differs from type to type and from one `purpose` to another.
template <class Types> std::vector<std::size_t> sample_of_operations(std::size_t size, unsigned purpose) {
    std::seed_seq seeds{static_cast<unsigned>(std::stoul("0" + fusel::detail::environment("FUSEL_TEST_SEED"))), purpose,
                        static_cast<unsigned>(fusel::detail::type_of<typename Types::stored>),
                        static_cast<unsigned>(sizeof(typename Types::number))};
    std::mt19937 bits(seeds);
    return tabulate(
        size, [&](std::size_t) -> std::size_t { return bits() % operations_on<typename Types::number>().size(); });
}

template <class Types> std::size_t sampled_operation(unsigned purpose) {
    return sample_of_operations<Types>(1, purpose)[0];
}

/// Integers are exact, so an operation also goes over itself. That makes chains such as `max(max(-a, -b), -c)`.
template <class T> constexpr bool repeats_outer = std::integral<T>;

/// Some inner operations, each with a run of positions, and the values that the device gives them there.
template <class Types> class inner_operations {
public:
    using number = typename Types::number;

    /// Checks each of the operations alone.
    explicit inner_operations(std::vector<std::size_t> numbers)
        : numbers_(std::move(numbers)), data_(run * numbers_.size()) {
        const auto alone = [](auto& inner, auto&... x) { return inner.on_device(x...); };
        for (std::size_t first = 0; first < 3; ++first) {
            alone_[first] = run_kernel(0, numbers_.size(), alone, lanes::one, first);
            const auto operands_at = [&](std::size_t i) {
                return std::array{data_.at(first, i), data_.at(first + 1, i), data_.at(first + 2, i)};
            };
            for (std::size_t j = 0; j < numbers_.size(); ++j)
                check_run(j, alone_[first], operands_at, tolerance_of(inner(j)),
                          [&](auto& x) { return std::optional(inner(j).on_host(x[0], x[1], x[2])); });
        }
    }

    /// Checks an operation over the inner ones from `begin` up to `end`, in one kernel. It is judged on the values that
    /// the device gives those, since it may be discontinuous.
    void check_under(const operation<number>& outer, std::size_t begin, std::size_t end, lanes width) const {
        INFO(outer.name << " over");
        const auto compose = [&](auto& inner, auto& a, auto& b, auto& c) {
            const auto x = inner.on_device(a, b, c), y = inner.on_device(b, c, a), z = inner.on_device(c, a, b);
            const auto once = outer.on_device(x, y, z);
            return repeats_outer<number> ? outer.on_device(once, z, x) : once;
        };
        const auto operands_at = [&](std::size_t i) { return operands{alone_[0][i], alone_[1][i], alone_[2][i]}; };
        const auto expected = [&](const operands& x) -> std::optional<number> {
            const number once = outer.on_host(x[0], x[1], x[2]);
            if (!is_ordinary(once)) return std::nullopt;
            return repeats_outer<number> ? outer.on_host(once, x[2], x[0]) : once;
        };
        const std::vector<number> composed = run_kernel(begin, end, compose, width, 0);
        for (std::size_t j = begin; j < end; ++j) check_run(j, composed, operands_at, tolerance_of(outer), expected);
    }

private:
    using symbol = typename operand_set<Types>::symbol;
    using operands = std::array<number, 3>;
    static constexpr std::size_t run = operand_set<Types>::run;

    [[nodiscard]] const operation<number>& inner(std::size_t j) const { return operations_on<number>()[numbers_[j]]; }

    /// One kernel in which run number `j` of the positions gets `compose(inner(j), a, b, c)`.
    template <class Compose>
    [[nodiscard]] std::vector<number> run_kernel(std::size_t begin, std::size_t end, Compose compose, lanes width,
                                                 std::size_t first_operand) const {
        const auto formula = [&](const symbol& a, const symbol& b, const symbol& c, const fusel::symbolic<int>& place) {
            const auto choose_one = [&] {
                symbol chosen;
                for (std::size_t j = begin; j < end; ++j)
                    chosen = where(place == static_cast<int>(j), compose(inner(j), a, b, c), chosen);
                return chosen;
            };
            return width == lanes::many ? choose_one() : fusel::branch(place >= 0, choose_one, [] { return symbol(); });
        };
        return fusel::to_host(data_.expression_of(formula, first_operand));
    }

    /// Compares run number `j` of the results with `expected(operands)`, and describes the first that differs.
    template <class Operands, class Expected>
    void check_run(std::size_t j, const std::vector<number>& got, Operands operands_at, double tolerance,
                   Expected expected) const {
        std::ostringstream difference;
        difference.precision(17);
        for (std::size_t i = j * run; i < (j + 1) * run && difference.tellp() == 0; ++i) {
            const operands x = operands_at(i);
            if (!std::all_of(x.begin(), x.end(), is_ordinary<number>)) continue;
            const std::optional<number> right = expected(x);
            if (!right || near<number>(got[i], *right, tolerance)) continue;
            difference << inner(j).name << ": " << +number(got[i]) << ", not " << +*right << ", of " << +x[0] << ", "
                       << +x[1] << ", " << +x[2];
        }
        INFO(difference.str());
        CHECK(difference.tellp() == 0);
    }

    std::vector<std::size_t> numbers_;
    operand_set<Types> data_;
    std::array<std::vector<number>, 3> alone_; ///< with the operands in each of their three rotations
};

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
template <class T>
std::pair<std::vector<total_of<T>>, double> running_sums(const std::vector<T>& x, double error_of_each) {
    using wide = std::conditional_t<std::integral<T>, std::uint64_t,
                                    std::conditional_t<fusel::complex_element<T>, std::complex<double>, double>>;
    wide sum{};
    double error = 0;
    for (const double magnitude : magnitudes_of(x))
        error += std::isfinite(magnitude) ? (1 + magnitude) * error_of_each : 0;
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

// In the checks below, each reduction of a kernel gets another operation, since a compiler treats a value with several
// users differently. The first gets number `k`, and the others those after it.

template <class Types> void check_sums_and_norms(std::size_t k, lanes width) {
    using number = typename Types::number;
    using total = total_of<number>;
    namespace lazy = fusel::lazy;
    const double error = error_of(operations_on<number>()[k]);
    for (const std::size_t n : {5, 9001}) {
        const operand_set<Types> data(n);
        INFO("from " << operations_on<number>()[k].name << " on, of " << n);
        const auto device = [&](std::size_t j) { return data.on_device(operation_after<number>(k, j), width); };
        const auto host = tabulate(4, [&](std::size_t j) { return data.on_host(operation_after<number>(k, j)); });
        const auto [sum, product, norm_2, mean] =
            fusel::evaluate(lazy::sum<total>(device(0)), lazy::product<total>(device(1)), lazy::norm_2(device(2)),
                            lazy::mean(abs(device(3) * 1.0)));
        const auto [sums, error_of_sum] = running_sums(host[0], error);
        CHECK(is_within(sum, sums.back(), error_of_sum));

        total expected_product = 1;
        for (const number factor : host[1]) expected_product *= static_cast<total>(factor);
        if (n == 5 || std::integral<number>) CHECK(near(product, expected_product, 16 * error));

        const auto sizes = magnitudes_of(host[2]), others = magnitudes_of(host[3]);
        CHECK(near<double>(norm_2, std::sqrt(std::inner_product(sizes.begin(), sizes.end(), sizes.begin(), 0.0)),
                           16 * error));
        CHECK(near<double>(mean, std::accumulate(others.begin(), others.end(), 0.0) / n, 16 * error));
    }
}

template <class Types> void check_extremes_and_counts(std::size_t k, lanes width) {
    using number = typename Types::number;
    namespace lazy = fusel::lazy;
    const double tolerance = tolerance_of(operations_on<number>()[k]);
    const auto close = [&](number got, number expected) { return near(got, expected, tolerance); };
    for (const std::size_t n : {5, 9001}) {
        const operand_set<Types> data(n);
        INFO("from " << operations_on<number>()[k].name << " on, of " << n);
        const auto device = [&](std::size_t j) { return data.on_device(operation_after<number>(k, j), width); };
        const auto host = tabulate(8, [&](std::size_t j) { return data.on_host(operation_after<number>(k, j)); });
        const auto [min, max, argmin, argmax, any, all, count, folded] =
            fusel::evaluate(lazy::min(device(0)), lazy::max(device(1)), lazy::argmin(device(2)),
                            lazy::argmax(device(3)), lazy::any_of(device(4)), lazy::all_of(device(5)),
                            lazy::count(device(6)), lazy::reduce(device(7), number{host[7][0]}, greater_of_two));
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

// A row's work-items exchange their states, which for `argmax` of narrow elements are structs with narrow members.
template <class Types> void check_extremes_along_an_axis(std::size_t k, lanes width) {
    using number = typename Types::number;
    constexpr std::size_t side = 96;
    const operand_set<Types> data(side * side);
    const double tolerance = tolerance_of(operations_on<number>()[k]);
    const std::size_t along = k % 2;
    INFO("from " << operations_on<number>()[k].name << " on, along axis " << along);
    const auto square = [&](std::size_t j) {
        return reshape(data.on_device(operation_after<number>(k, j), width), side, side);
    };
    fusel::vector<number> greatest(composition_context(), side), least(composition_context(), side);
    fusel::vector<std::size_t> places(composition_context(), side);
    fusel::tie(greatest, least, places) = std::tuple(
        max(square(0), fusel::axis(along)), min(square(1), fusel::axis(along)), argmax(square(2), fusel::axis(along)));

    const auto host = tabulate(3, [&](std::size_t j) { return data.on_host(operation_after<number>(k, j)); });
    const auto line = [&](std::size_t j, std::size_t i) {
        return tabulate(side,
                        [&](std::size_t m) -> number { return host[j][along == 1 ? i * side + m : m * side + i]; });
    };
    check_elements(greatest, tabulate(side, [&](std::size_t i) { return greatest_of(line(0, i)); }), tolerance);
    check_elements(least, tabulate(side, [&](std::size_t i) { return least_of(line(1, i)); }), tolerance);
    const std::vector<std::size_t> found = fusel::to_host(places);
    const auto is_right = [&](std::size_t i) {
        return near<number>(line(2, i).at(found[i]), greatest_of(line(2, i)), tolerance);
    };
    CHECK(tabulate(side, is_right) == std::vector(side, true));
}

template <class Types> void check_scans(std::size_t k, lanes width) {
    using number = typename Types::number;
    const operand_set<Types> data(20011);
    const operation<number>& op = operations_on<number>()[k];
    INFO(op.name);
    std::vector<number> host = data.on_host(op);
    fusel::vector<total_of<number>> sums;
    fusel::inclusive_scan(data.on_device(op, width), sums);
    const auto [expected, error] = running_sums(host, error_of(op));
    const auto is_close = [limit = error](auto a, auto b) { return is_within(a, b, limit); };
    CHECK(std::equal(expected.begin(), expected.end(), fusel::to_host(sums).begin(), is_close));

    if constexpr (!fusel::complex_element<number>) {
        fusel::vector<number> records;
        fusel::inclusive_scan(data.on_device(op, width), records, greater_of_two);
        for (std::size_t i = 1; i < host.size(); ++i) host[i] = greatest_of<number>({host[i - 1], host[i]});
        check_elements(records, host, tolerance_of(op));
    }
}

/// A compiler may do the simplest integer operations for several lanes at once, so those are tested on vectors.
template <class T> lanes lanes_for_outer(const operation<T>& outer) {
    return std::integral<T> && outer.kind == operation_kind::one_instruction ? lanes::many : lanes::one;
}

// The rest lists all compositions. They spend their time in the driver's compiler, and that time grows faster than a
// kernel's length. So they are divided into jobs, each of which builds a kernel or two of bounded length.

struct composition_job {
    std::string name;
    std::function<void()> run;
};

/// A rough count, which only has to tell long kernels from short ones.
template <class T> std::size_t instructions_of(const operation<T>& op) {
    return op.kind == operation_kind::subroutine ? 12 * std::max(sizeof(T), sizeof(int)) : 4;
}

/// The end of the inner operations from `begin` on that fit into one kernel under `outer`. There is at least one.
template <class Types>
std::size_t end_of_kernel(const operation<typename Types::number>& outer, std::size_t begin, lanes width) {
    using number = typename Types::number;
    constexpr std::size_t most_instructions = 5000, bytes_of_all_lanes = 16;
    const operation_list<number>& inners = operations_on<number>();
    const std::size_t copies = width == lanes::many ? bytes_of_all_lanes / sizeof(typename Types::stored) : 1;
    const std::size_t of_outer = (repeats_outer<number> ? 2 : 1) * instructions_of(outer);
    std::size_t instructions = 0;
    for (std::size_t end = begin; end < inners.size(); ++end) {
        instructions += copies * (of_outer + 2 * instructions_of(inners[end])); // few outers read all three operands
        if (instructions > most_instructions && end > begin) return end;
    }
    return inners.size();
}

template <class Types> const inner_operations<Types>& all_inner_operations() {
    static const inner_operations<Types> all(
        tabulate(operations_on<typename Types::number>().size(), [](std::size_t k) { return k; }));
    return all;
}

/// A type that computes in a wider one takes only the operations that a compiler may do in the narrow type, since the
/// wider type has all the others.
template <class Types> bool is_tested_in(const operation<typename Types::number>& op) {
    if (std::same_as<typename Types::stored, typename Types::number>) return true;
    const bool is_integer_division = std::integral<typename Types::number> && op.kind == operation_kind::subroutine;
    return op.kind == operation_kind::one_instruction || is_integer_division;
}

template <class Types> void add_jobs(std::vector<composition_job>& jobs, const std::string& type_name) {
    using number = typename Types::number;
    const operation_list<number>& operations = operations_on<number>();
    for (std::size_t k = 0; k < operations.size(); ++k) {
        const operation<number>& op = operations[k];
        if (!is_tested_in<Types>(op)) continue;
        const auto add = [&](const std::string& what, std::function<void()> run) {
            jobs.push_back({(type_name + ": " + op.name).append(what), std::move(run)});
        };
        for (std::size_t begin = 0; begin < operations.size();) {
            const std::size_t end = end_of_kernel<Types>(op, begin, lanes_for_outer(op));
            add(" over operations " + std::to_string(begin) + " to " + std::to_string(end - 1),
                [&op, begin, end] { all_inner_operations<Types>().check_under(op, begin, end, lanes_for_outer(op)); });
            begin = end;
        }

        // Only the last instructions of a subroutine can be joined with a reduction, and one lane shows those.
        const lanes width = op.kind == operation_kind::subroutine ? lanes::one : lanes::many;
        add(" under sums and norms", [=] { check_sums_and_norms<Types>(k, width); });
        add(" under scans", [=] { check_scans<Types>(k, width); });
        if constexpr (!fusel::complex_element<number>) {
            add(" under extremes and counts", [=] { check_extremes_and_counts<Types>(k, width); });
            const bool begins_three = (k - operations_like<number>(k).front()) % 3 == 0; // a kernel takes three
            if (begins_three) add(" along an axis", [=] { check_extremes_along_an_axis<Types>(k, width); });
        }
    }
}

template <class T> std::string name_of_element() {
    const std::string bits = std::to_string(8 * sizeof(T));
    if (std::same_as<T, bool>) return "bool";
    if (std::same_as<T, fusel::bfloat16>) return "bfloat16";
    if (std::integral<T>) return (std::is_signed_v<T> ? "int" : "uint") + bits;
    return (fusel::complex_element<T> ? "complex" : "float") + bits;
}

/// They are shuffled, alike in every process. So shares take about equally long, and a run that is cut short has
/// covered all types and kinds alike.
template <class... Types> std::vector<composition_job> all_composition_jobs(std::tuple<Types...> /*types*/) {
    std::vector<composition_job> jobs;
    (add_jobs<Types>(jobs,
                     name_of_element<typename Types::stored>() + " as " + name_of_element<typename Types::number>()),
     ...);
    std::shuffle(jobs.begin(), jobs.end(), std::mt19937(1));
    return jobs;
}

} // namespace

TEMPLATE_LIST_TEST_CASE("each operation is right alone, and over each other one", "", all_types) {
    constexpr std::size_t count = 10;
    const inner_operations<TestType> inners(sample_of_operations<TestType>(count, 0));
    const auto& outer = operations_on<typename TestType::number>()[sampled_operation<TestType>(1)];
    inners.check_under(outer, 0, count, lanes_for_outer(outer));
}

TEMPLATE_LIST_TEST_CASE("each operation is right under sums, products and norms", "", all_types) {
    check_sums_and_norms<TestType>(sampled_operation<TestType>(2), lanes::many);
}

TEMPLATE_LIST_TEST_CASE("each operation is right under extremes and counts", "", real_types) {
    check_extremes_and_counts<TestType>(sampled_operation<TestType>(3), lanes::many);
}

TEMPLATE_LIST_TEST_CASE("each operation is right under extremes along an axis", "", real_types) {
    check_extremes_along_an_axis<TestType>(sampled_operation<TestType>(4), lanes::many);
}

TEMPLATE_LIST_TEST_CASE("each operation is right under scans", "", all_types) {
    check_scans<TestType>(sampled_operation<TestType>(5), lanes::many);
}

// `FUSEL_TEST_SHARE=k/n` takes the jobs whose number leaves `k` when divided by `n`, so that `n` processes together run
// all. `FUSEL_TEST_FROM=number` leaves out those before that number.
TEST_CASE("all compositions are right", "[.][all]") {
    using fusel::detail::environment;
    const std::string share = environment("FUSEL_TEST_SHARE").empty() ? "0/1" : environment("FUSEL_TEST_SHARE");
    const std::size_t own_share = std::stoul(share), shares = std::stoul(share.substr(share.find('/') + 1));
    const std::size_t first = std::stoul("0" + environment("FUSEL_TEST_FROM"));
    REQUIRE(own_share < shares);

    const std::vector<composition_job> jobs = all_composition_jobs(all_types());
    for (std::size_t number = own_share; number < jobs.size(); number += shares) {
        if (number < first) continue;
        INFO("job " << number << ", " << jobs[number].name);
        // The name comes before the work, so that the last line of a stopped process says where it was.
        std::cout << "job " << number << " of " << jobs.size() << ", " << jobs[number].name << std::flush;
        const std::size_t built_before = composition_context().stats().kernels_built;
        const auto start = std::chrono::steady_clock::now();
        try {
            jobs[number].run();
        } catch (const std::exception& problem) {
            FAIL_CHECK(problem.what());
        }
        std::cout << ": " << composition_context().stats().kernels_built - built_before << " built, "
                  << std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() << " s\n"
                  << std::flush;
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
