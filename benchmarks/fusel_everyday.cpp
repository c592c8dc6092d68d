// fusel on everyday works, written as a user would.
#include "device_data.hpp"
#include "shapes.hpp"

namespace {

using data = device_data<float>;
using fusel::axis, fusel::keepdims;

template <class E> auto normalised(const E& a, axis along) {
    const auto deviations = a - mean(a, along, keepdims);
    return deviations * rsqrt(mean(deviations * deviations, along, keepdims) + 1e-5);
}

template <class E, std::size_t... K> auto filtered(const E& a, std::index_sequence<K...> /*taps*/) {
    return ((static_cast<float>(K + 1) * shift(a, {static_cast<int>(K / 5) - 2, static_cast<int>(K % 5) - 2})) + ...);
}

auto rows_of(fusel::vector<float>& x, std::size_t length) { return reshape(x, x.size() / length, length); }

void enter_reductions() {
    for (const std::size_t length : row_lengths) {
        enter_fusel<float>("softmax of " + std::to_string(length), 1, [length](data& d) {
            const auto a = rows_of(d.in[0], length);
            const auto e = exp(a - max(a, axis(1), keepdims));
            rows_of(d.out, length) = e / sum(e, axis(1), keepdims);
        });
        enter_fusel<float>("layer norm of " + std::to_string(length), 1, [length](data& d) {
            rows_of(d.out, length) = normalised(rows_of(d.in[0], length), axis(1));
        });
    }
    enter_fusel<float>("standardise columns", 1,
                       [](data& d) { rows_of(d.out, 32) = normalised(rows_of(d.in[0], 32), axis(0)); });
    enter_fusel<float>("nearest centre", 2, [](data& d) {
        const auto apart = expand_dims(rows_of(d.in[0], coordinates), axis(1)) -
                           expand_dims(slice(rows_of(d.in[1], coordinates), 0, centres), axis(0));
        slice(d.out, 0, d.out.size() / coordinates) = argmin(sum(apart * apart, axis(2)), axis(1));
    });
    enter_fusel<float>("pooling", 1, [](data& d) {
        const std::size_t rows = d.out.size() / 8192 / 2;
        slice(rows_of(d.out, 4096), 0, rows) = sum(reshape(d.in[0], rows, 2, 4096, 2), fusel::axes(1, 3));
    });
}

template <class T> void enter_product(const product_shape& p) {
    enter_fusel<T>(p.name, 2, [p](device_data<T>& d) {
        const auto b = slice(d.in[1], 0, p.batch * p.k * p.n);
        if (p.batch == 1)
            reshape(d.out, p.m, p.n) = prod(reshape(d.in[0], p.m, p.k), reshape(b, p.k, p.n));
        else
            reshape(d.out, p.batch, p.m, p.n) =
                prod(reshape(d.in[0], p.batch, p.m, p.k), reshape(b, p.batch, p.k, p.n));
    });
}

void enter_everyday() {
    enter_reductions();
    for (const product_shape& p : product_shapes()) enter_product<float>(p);
    enter_product<double>(product_shapes().back());
    enter_fusel<float>("Gram matrix", 1, [](data& d) {
        slice(rows_of(d.out, 32), 0, 32) = prod(transpose(rows_of(d.in[0], 32)), rows_of(d.in[0], 32));
    });
    enter_fusel<float>("everyday copy", 1, [](data& d) { d.out = +d.in[0]; });
    enter("heat step/float", "fusel", [](std::size_t n) {
        const auto u =
            std::make_shared<fusel::matrix<float>>(reshape(device_input(fusel::context(), n, 0), heat_side, heat_side));
        const auto step = [u] {
            const auto at = [&](int down, int across) { return shift(*u, {down, across}, fusel::boundary::periodic); };
            *u = *u + 0.125 * (at(1, 0) + at(-1, 0) + at(0, 1) + at(0, -1) - 4 * *u);
        };
        return trial{step, [u] { u->context().finish(); },
                     [u](std::size_t i) -> float { return (*u)(i / heat_side, i % heat_side); }};
    });
    enter_fusel<float>("filter of 5 x 5", 1, [](data& d) {
        rows_of(d.out, 8192) = filtered(rows_of(d.in[0], 8192), std::make_index_sequence<25>{});
    });
    enter_prepared<std::int64_t>("division/long", "fusel", 0, [](device_data<std::int64_t>& d) {
        d.in.emplace_back(input_bits(fusel::cast<unsigned>(fusel::iota(d.ctx, d.out.size())), 0));
        return [&d] { d.out = d.in[0] / 1000 + d.in[0] % 7; };
    });
    for (const std::size_t bins : bin_counts)
        enter_prepared<float>("scatter_add into " + std::to_string(bins) + "/float", "fusel", 1, [bins](data& d) {
            const auto places = std::make_shared<fusel::vector<int>>(
                input_bits(fusel::cast<unsigned>(fusel::iota(d.ctx, d.out.size())), 1) % bins);
            d.out = fusel::vector<float>(d.ctx, bins);
            return [&d, places] { scatter_add(d.out, *places, d.in[0]); };
        });
    for (const transposition& t : transpositions())
        enter_fusel<float>(t.name, 1, [t](data& d) {
            const auto [i, j, k] = t.order;
            reshape(d.out, t.size.at(i), t.size.at(j), t.size.at(k)) =
                transpose(reshape(d.in[0], t.size[0], t.size[1], t.size[2]), {i, j, k});
        });
}

const contender_file file(enter_everyday);

} // namespace
