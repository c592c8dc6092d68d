#include "support/einsum.hpp"
#include "support/grids.hpp"

namespace {

/// A GPU with one compute unit, which gets the tile that fits a result best. Without matrix units, it has their twin.
fusel::context with_matrix_units(std::size_t parts = 1) {
    const fusel::context ctx = new_context(parts);
    for (std::size_t d = 0; d < parts; ++d) {
        fusel::detail::device_traits& device = traits(ctx, d);
        device.gpu_schedule = true;
        device.compute_units = 1;
        device.emulates_matrix_units = !device.has_ptx;
    }
    return ctx;
}

constexpr fusel::detail::device_traits hopper{.has_ptx = true, .local_bytes = 49152, .ptx_architecture = 90};

template <class T> T unit_entry(std::size_t i, std::size_t j) {
    if constexpr (fusel::complex_element<T>)
        return {1.0 * entry(i, j), 1.0 * entry(j + 1, i)};
    else
        return static_cast<T>(entry(i, j));
}

template <class Matrix> auto as_factor(const Matrix& a) {
    if constexpr (std::same_as<fusel::value_t<Matrix>, float>)
        return round_to_tf32(a);
    else
        return fusel::view(a, fusel::all, fusel::all);
}

/// `A` is taken as it lies in memory or from its transpose, and so is `B`.
template <class T>
void check_unit_product(const fusel::context& ctx, std::array<std::size_t, 3> size, bool transposed) {
    const auto [m, terms, n] = size;
    const auto made = [&](std::size_t rows, std::size_t columns) {
        const auto of_transpose = [](std::size_t j, std::size_t i) { return unit_entry<T>(i, j); };
        return transposed ? fusel::matrix<T>(ctx, columns, rows, tabulate_rows(columns, rows, of_transpose))
                          : fusel::matrix<T>(ctx, rows, columns, tabulate_rows(rows, columns, unit_entry<T>));
    };
    const std::size_t first = transposed ? 1 : 0;
    const fusel::matrix<T> a = made(m, terms), b = made(terms, n);
    const auto product = prod(as_factor(transpose(a, {first, 1 - first})), as_factor(transpose(b, {first, 1 - first})));
    using total = fusel::value_t<decltype(product)>;
    fusel::matrix<total> c(ctx, m, n, total(1));
    CHECK(occurrences(kernel_source(c, product, hopper), "mma.sync") > 0);
    c += product;

    const std::vector<total> left =
        tabulate_rows(m, terms, [](std::size_t i, std::size_t k) { return total(unit_entry<T>(i, k)); });
    const std::vector<total> right =
        tabulate_rows(n, terms, [](std::size_t j, std::size_t k) { return total(unit_entry<T>(k, j)); });
    check_rows(c, m, n, [&, length = terms](std::size_t i, std::size_t j) {
        return std::inner_product(&left[i * length], &left[i * length] + length, &right[j * length], total(1));
    });
}

} // namespace

TEMPLATE_TEST_CASE("the matrix units multiply factors that lie either way, on both sides of a tile", "", fusel::half,
                   fusel::bfloat16, float, std::int8_t, std::uint8_t, double, std::complex<double>) {
    const fusel::context ctx = with_matrix_units();
    check_unit_product<TestType>(ctx, {63, 70, 32}, false); // a single tile would be a small product
    check_unit_product<TestType>(ctx, {33, 33, 29}, true);

    // The twin is slow to build, so only the real instructions get every tile.
    if (!traits(ctx, 0).has_ptx) return;
    for (const std::size_t side : {63U, 95U, 127U, 193U, 257U})
        for (const bool transposed : {false, true})
            check_unit_product<TestType>(ctx, {side, side + 66, side + 1}, transposed);
}

TEST_CASE("the matrix units take formulas, several axes, several devices and a symmetric product") {
    const fusel::context ctx = with_matrix_units(one_then_three());
    check_einsum<"ijk,lkj->li">(einsum_operand<fusel::half, 3>(ctx, {50, 4, 12}, 1),
                                einsum_operand<fusel::half, 3>(ctx, {30, 12, 4}, 2));
    constexpr std::size_t n = 70, terms = 257;
    const auto a = entries<double>(ctx, n, terms);
    const auto shifted = a + 1;
    check_rows(fusel::matrix(2 * prod(shifted, transpose(shifted))), n, n, [](std::size_t i, std::size_t j) {
        int total = 0;
        for (std::size_t k = 0; k < terms; ++k) total += 2 * (entry(i, k) + 1) * (entry(j, k) + 1);
        return total;
    });
}

TEST_CASE("a product of floats keeps its precision unless both factors are rounded to TF32") {
    const fusel::context ctx = new_context(1);
    fusel::matrix<float> a(ctx, 64, 64);
    const fusel::matrix<fusel::half> h(ctx, 64, 64);
    const auto has_units = [&](const auto& e, fusel::detail::device_traits device = hopper) {
        return occurrences(kernel_source(a, e, device), "mma.sync") > 0;
    };
    CHECK(!has_units(prod(a, a)));
    CHECK(!has_units(prod(round_to_tf32(a), a)));
    CHECK(!has_units(prod(h * 3, h)));
    CHECK(has_units(prod(fusel::cast<fusel::half>(h * 3), h)));
    CHECK(!has_units(prod(h, h), {.has_ptx = true, .local_bytes = 49152, .ptx_architecture = 70}));

    constexpr float inf = std::numeric_limits<float>::infinity(), nan = std::numeric_limits<float>::quiet_NaN();
    check_elements(round_to_tf32(fusel::vector<float>(ctx, {1 + 0x1p-12F, -1 - 0x1p-11F, 1 + 0x1p-10F, inf, nan})),
                   std::vector{1.0F, -1 - 0x1p-10F, 1 + 0x1p-10F, inf, nan});
}

TEST_CASE("the tiles that are tuned for floats are right on both sides of their edges") {
    const fusel::context ctx = with_matrix_units();
    if (!traits(ctx, 0).has_ptx) {
        SUCCEED("skipped: only NVIDIA's devices get these tiles");
        return;
    }
    for (const auto& [m, terms, n] :
         {std::array<std::size_t, 3>{255, 1025, 254}, {127, 17, 250}, {127, 33, 63}, {61, 47, 127}}) {
        const std::vector<int> left = tabulate_rows(m, terms, entry);
        const std::vector<int> right =
            tabulate_rows(n, terms, [](std::size_t j, std::size_t k) { return entry(k, j); });
        check_rows(fusel::matrix(prod(entries<float>(ctx, m, terms), entries<float>(ctx, terms, n))), m, n,
                   [&, length = terms](std::size_t i, std::size_t j) {
                       return std::inner_product(&left[i * length], &left[i * length] + length, &right[j * length], 0);
                   });
    }
}
