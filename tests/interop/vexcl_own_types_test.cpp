// The user's own element types, functions, reductions and sparse arithmetic.
#include "support/vexcl.hpp"

#include <array>

namespace {

/// Its members differ in type, and it has padding.
struct tagged_weight {
    short tag;
    double weight;
    float scale;
};
constexpr const char* tagged_weight_text = "typedef struct { short tag; double weight; float scale; } tagged_weight;";

/// The host can assign one precision to another.
template <class T> struct bounded_value {
    T low, high;

    template <class U> bounded_value& operator=(const bounded_value<U>& other) {
        low = static_cast<T>(other.low);
        high = static_cast<T>(other.high);
        return *this;
    }
};

using block_entry = std::array<std::array<float, 2>, 2>;
using block_element = std::array<float, 2>;
using wide_element = std::array<double, 2>;

} // namespace

template <> struct vex::is_cl_native<tagged_weight> : std::true_type {};
template <> struct vex::is_cl_native<block_entry> : std::true_type {};
template <> struct vex::is_cl_native<block_element> : std::true_type {};
template <> struct vex::is_cl_native<wide_element> : std::true_type {};

template <> struct vex::type_name_impl<tagged_weight> {
    static std::string get() { return "tagged_weight"; }
};
template <> struct vex::type_name_impl<block_entry> {
    static std::string get() { return "float4"; }
};
template <> struct vex::type_name_impl<block_element> {
    static std::string get() { return "float2"; }
};
template <> struct vex::type_name_impl<wide_element> {
    static std::string get() { return "double2"; }
};

template <> struct vex::sparse::rhs_of<block_entry> {
    using type = block_element;
};

template <> struct vex::sparse::spmv_ops_impl<block_entry, block_element> {
    using text = const std::string&;

    static void decl_accum_var(backend::source_generator& source, text sum) {
        source.new_line() << "float2 " << sum << " = 0;";
    }
    static void append_product(backend::source_generator& source, text sum, text a, text x) {
        source.new_line() << sum << " += " << a << ".even * " << x << ".x + " << a << ".odd * " << x << ".y;";
    }
};

/// It sums in the precision of the matrix, and not in that of the vector.
template <>
struct vex::sparse::spmv_ops_impl<block_entry, wide_element> : vex::sparse::spmv_ops_impl<block_entry, block_element> {
    static void append_product(backend::source_generator& source, text sum, text a, text x) {
        spmv_ops_impl<block_entry, block_element>::append_product(source, sum, a, "convert_float2(" + x + ")");
    }
};

/// A format that writes its own kernels, which must compile although nothing may use it.
template <class T, class Column, class Start> struct vex::sparse::ell<std::array<std::array<T, 2>, 2>, Column, Start> {
    template <class E>
        requires boost::proto::matches<E, vector_expr_grammar>::value
    matrix_vector_product<ell, E> operator*(const E& x) const {
        return matrix_vector_product<ell, E>(*this, x);
    }

    template <class E>
    static void write(const E& x, backend::source_generator& source, const command_queue& queue,
                      const vex::detail::kernel_generator_state_ptr& state) {
        vex::detail::vector_expr_context writer(source, queue, "x", state);
        boost::proto::eval(boost::proto::as_child(x), writer);
        vex::detail::extract_terminals()(x, vex::detail::declare_expression_parameter(source, queue, "x", state));
    }
};

namespace {

struct scaled_block : vex::UserFunction<scaled_block, block_element(float, block_element)> {
    static std::string name() { return "scaled_block"; }
    static void define(vex::backend::source_generator& source, const std::string& as = name()) {
        source.begin_function<block_element>(as).begin_function_parameters();
        source.parameter<float>("by").parameter<block_element>("x").end_function_parameters();
        source.new_line() << "return by * x;";
        source.end_function();
    }
};

struct sum_of_squares {
    template <class T> struct impl {
        using result_type = T;
        static T initial() { return 0; }
        struct device_in : vex::UserFunction<device_in, T(T, T)> {
            static std::string body() { return "return prm1 + prm2 * prm2;"; }
        };
        using device_out = typename vex::plus<T>::device_function;
    };
};

/// It takes its start and its `device_out` from `MAX`.
struct greatest_last_digit {
    template <class T> struct impl : vex::MAX::impl<T> {
        struct device_in : vex::UserFunction<device_in, T(T, T)> {
            static std::string body() { return "return max(prm1, prm2 % 10);"; }
        };
    };
};

struct count_and_sum {
    template <class T> struct impl {
        using result_type = cl_int2;
        static cl_int2 initial() { return {{0, 0}}; }
        struct device_in : vex::UserFunction<device_in, cl_int2(cl_int2, T)> {
            static std::string body() { return "return prm1 + (int2)(1, prm2);"; }
        };
        using device_out = vex::plus<cl_int2>::device_function;
    };
};

} // namespace

TEST_CASE("all pushed headers and options count, and none that was popped") {
    const vex::Context ctx = vex_context();
    vex::vector<int> y(ctx, 20);
    VEX_FUNCTION(int, gained, (int, k), return GAIN * k;);
    VEX_FUNCTION_D(int, shifted, (int, k), (gained), const inner_type sum = gained(k) + SHIFT; return sum;);
    const vex::scoped_program_header outer(ctx, "enum { unique_name }; typedef int outer_type;");
    const vex::scoped_program_header inner(ctx, "typedef outer_type inner_type;");
    const vex::scoped_compile_options shift(ctx, "-DSHIFT=7");
    for (const int gain : {2, 3}) {
        const vex::scoped_compile_options option(ctx, "-DGAIN=" + std::to_string(gain));
        CHECK(vex::get_compile_options(ctx.queue(0)) == "-DSHIFT=7 -DGAIN=" + std::to_string(gain));
        y = shifted(vex::element_index());
        check_each(y, [&](int i) { return gain * i + 7; });
    }
}

TEST_CASE("a header counts again when it is pushed again, and recorded code gets each header once") {
    const vex::Context ctx = vex_context();
    const std::string two = "#undef FACTOR\n#define FACTOR 2", three = "#undef FACTOR\n#define FACTOR 3";
    const vex::scoped_program_header helper(ctx, "int successor(int k) { return k + 1; }");
    const vex::scoped_program_header first(ctx, two), second(ctx, three), third(ctx, two);
    VEX_FUNCTION(int, scaled, (int, k), return FACTOR * successor(k););
    vex::vector<int> y = scaled(counting(ctx, 20));
    check_each(y, [](int i) { return 2 * (i + 1); });

    std::ostringstream body;
    vex::generator::set_recorder(body);
    vex::symbolic<int> value(vex::symbolic<int>::VectorParameter);
    value = scaled(value);
    vex::generator::build_kernel(ctx, "again", body.str(), value)(y);
    check_each(y, [](int i) { return 2 * (2 * (i + 1) + 1); });
}

TEST_CASE("a struct of a pushed header is a function's argument, result and pointee") {
    const vex::Context ctx = vex_context();
    const vex::scoped_program_header header(ctx, tagged_weight_text);
    VEX_FUNCTION(tagged_weight, make, (int, i), const tagged_weight w = {-i, i + 0.5, 2}; return w;);
    VEX_FUNCTION(double, value_of, (tagged_weight, w), return w.tag + w.weight * w.scale;);
    VEX_FUNCTION_D(double, both, (cl_int2, at)(tagged_weight*, all)(tagged_weight, w), (value_of),
                   return value_of(all[at.x + at.y]) + value_of(w););
    vex::vector<tagged_weight> x(ctx, 30);
    x = make(vex::element_index());
    const tagged_weight read = x[17];
    CHECK((read.tag == -17 && read.weight == 17.5 && read.scale == 2));
    vex::vector<double> y = value_of(x) + both(cl_int2{{1, 2}}, vex::raw_pointer(x), tagged_weight{100, 0, 0});
    check_each(y, [](int i) { return i + 1 + 4 + 100; });

    x = tagged_weight{1, 2, 3};
    y = value_of(x);
    check_each(y, [](int) { return 7; });
}

TEST_CASE("a struct that has another size on the device is refused") {
    const vex::Context ctx = vex_context();
    const vex::scoped_program_header header(ctx, "typedef struct { double weight; } tagged_weight;");
    VEX_FUNCTION(double, weight_of, (tagged_weight, w), return w.weight;);
    const vex::vector<tagged_weight> x(ctx, 3);
    CHECK_THROWS_AS(vex::vector<double>(weight_of(x)), fusel::build_error);
}

TEST_CASE("a sparse matrix of blocks multiplies by the user's arithmetic") {
    const vex::Context ctx = vex_context();
    constexpr std::size_t n = 40;
    std::vector<int> starts{0}, columns;
    std::vector<block_entry> entries;
    std::vector<block_element> given(n), expected(n);
    for (std::size_t i = 0; i < n; ++i) given[i] = {static_cast<float>(i), 1};
    for (std::size_t i = 0; i < n; ++i) {
        for (std::size_t k = 0; k < i % 3; ++k) {
            const std::size_t j = (7 * i + k) % n;
            const block_entry entry{{{1, static_cast<float>(i)}, {static_cast<float>(k), -2}}};
            columns.push_back(static_cast<int>(j));
            entries.push_back(entry);
            for (std::size_t r = 0; r < 2; ++r)
                expected[i][r] += 6 * (entry[r][0] * given[j][0] + entry[r][1] * given[j][1]);
        }
        starts.push_back(static_cast<int>(columns.size()));
    }
    using matrix = vex::sparse::distributed<vex::sparse::matrix<block_entry>>;
    const matrix a(ctx, n, n, starts, columns, entries);
    const scaled_block scaled;
    vex::vector<block_element> x(ctx, given);
    const vex::vector<block_element> y = scaled(3, a * scaled(2, x));
    CHECK(fusel::to_host(y) == expected);
    x = scaled(6, a * x);
    CHECK(fusel::to_host(x) == expected);
    const vex::vector<wide_element> wide(ctx, tabulate(n, [&](std::size_t i) { return wide_element{given[i][0], 1}; }));
    x = scaled(6, a * wide);
    CHECK(fusel::to_host(x) == expected);

    CHECK_THROWS_AS(a * vex::vector<block_element>(ctx, n + 1), fusel::size_mismatch);
    CHECK_THROWS_AS(matrix(ctx, n, 3, starts, columns, entries), fusel::invalid_argument);
}

TEST_CASE("reductions combine, and the user's own take an element otherwise than a partial result") {
    const vex::Context ctx = vex_context();
    const auto x = counting(ctx, 11);
    const vex::Reductor<int, vex::CombineReductors<vex::MAX, sum_of_squares, vex::SUM>> three(ctx);
    static_assert(std::same_as<decltype(three)::result_type, cl_int4>);
    const cl_int4 found = three(x);
    CHECK((found.s[0] == 10 && found.s[1] == 385 && found.s[2] == 55));
    CHECK(three(vex::vector<int>(ctx, 0)).s[0] == std::numeric_limits<int>::lowest());
    const cl_int2 pair = vex::Reductor<int, count_and_sum>(ctx)(x);
    CHECK((pair.s[0] == 11 && pair.s[1] == 55));
    CHECK(vex::Reductor<int, greatest_last_digit>(ctx)(4 * x) == 8);
    CHECK((vex::SUM::impl<int>()(2, 3) == 5 && vex::MIN::impl<int>()(2, 3) == 2));
}

TEST_CASE("a copy converts numbers at a pointer, and structs by their own assignment") {
    const vex::Context ctx = vex_context();
    std::vector<float> numbers(30);
    vex::copy(counting<double>(ctx, 30), numbers.data());
    vex::vector<int> whole(ctx, 30);
    vex::copy(numbers.data(), whole);
    check_each(whole, [](int i) { return i; });

    const auto given = tabulate(30, [](std::size_t i) { return bounded_value<float>{static_cast<float>(i), 0.5F}; });
    vex::vector<bounded_value<double>> x(ctx, 30);
    vex::copy(given, x);
    check_each(x.reinterpret<double>(), [](int i) { return i % 2 == 0 ? 0.5 * i : 0.5; });
    std::vector<bounded_value<float>> back(30);
    vex::copy(x, back);
    CHECK(std::ranges::equal(back, given, [](auto a, auto b) { return a.low == b.low && a.high == b.high; }));
    back.pop_back();
    CHECK_THROWS_AS(vex::copy(x, back), fusel::size_mismatch);
}
