// Sorts and selections. Each run of a sort starts with a copy of the shuffled keys.
#include "harness/device_data.hpp"
#include "harness/reference.hpp"
#include "rows/formulas.hpp"
#include "rows/rows.hpp"

#include <algorithm>

namespace {

using fusel::axis;
using sort_keys = device_data<unsigned>;

/// Its results are the ranks of the sorted keys, or of the values in `in[1]` if that exists.
template <class Sort> row key_sort_row(const std::string& name, std::size_t size, Sort sort) {
    const auto make = [=](std::size_t n) {
        const auto d = std::make_shared<sort_keys>(fusel::context(), n, 0);
        d->in.emplace_back(shuffled_key(fusel::cast<unsigned>(fusel::iota(d->ctx, n)), n));
        return trial{[=] { sort(*d); }, [d] { d->ctx.finish(); },
                     [=](std::size_t i) { return key_rank(d->in.size() > 1 ? d->in[1][i] : d->out[i], n); }};
    };
    return {.name = name,
            .n = size,
            .expected = [](std::size_t i) { return static_cast<double>(i); },
            .tolerance = 0,
            .batch = 1,
            .by_fusel = make};
}

/// The input of rank `k` among `count` neighbours.
double input_of_rank(std::size_t k, std::size_t first, std::size_t count) {
    std::vector<float> values(count);
    for (std::size_t i = 0; i < count; ++i) values[i] = input(first + i, 0);
    std::nth_element(values.begin(), values.begin() + static_cast<std::ptrdiff_t>(k), values.end());
    return values[k];
}

row sort_of_rows_row() {
    const auto expected = [](std::size_t i) {
        return input_of_rank(i % table_width, i - i % table_width, table_width);
    };
    const auto run = [](floats& d) { fusel::sort(rows_of(d.out = d.in[0], table_width), axis(1)); };
    return {.name = "sort of rows/float",
            .n = everyday_size(),
            .expected = expected,
            .by_fusel = on_vectors<float>(1, run)};
}

row top_of_rows_row() {
    const auto expected = [](std::size_t i) {
        return input_of_rank(table_width - 1 - i % 8, i / 8 * table_width, table_width);
    };
    const auto run = [](floats& d) { d.out = flatten(top_k(rows_of(d.in[0], table_width), 8, axis(1)).first); };
    return {.name = "top 8 of rows/float",
            .n = everyday_size(),
            .results = everyday_size() / table_width * 8,
            .expected = expected,
            .by_fusel = on_vectors<float>(1, run)};
}

row top_100_row() {
    const std::size_t n = everyday_size() / 2;
    return {.name = "top 100/float",
            .n = n,
            .results = 1,
            .expected = [=](std::size_t) { return input_of_rank(n - 1, 0, n); },
            .by_fusel = on_vectors<float>(1, [](floats& d) { d.out = top_k(d.in[0], 100).first; })};
}

row median_row() {
    const std::size_t n = everyday_size() / 2;
    return {.name = "median/float",
            .n = n,
            .results = 1,
            .expected = [=](std::size_t) { return input_of_rank(n / 2, 0, n); },
            .by_fusel = on_vectors<float>(1, [](floats& d) { d.values = {median(d.in[0])}; })};
}

const registration sorts([] {
    add_row(sort_row());
    add_row(sort_of_pairs_row());
    add_row(comparison_sort_row());
    add_row(sort_of_rows_row());
    add_row(top_of_rows_row());
    add_row(top_100_row());
    add_row(median_row());
    for (const row& job : over_sizes(sort_row)) add_row(job);
});

} // namespace

row sort_row(std::size_t n) {
    return key_sort_row("sort/int", n, [](sort_keys& d) { fusel::sort(d.out = d.in[0]); });
}

row sort_of_pairs_row() {
    return key_sort_row("sort of pairs/int", algorithm_size() / 2, [](sort_keys& d) {
        d.in.resize(2);
        fusel::sort_by_key(d.out = d.in[0], d.in[1] = d.in[0]);
    });
}

row comparison_sort_row() {
    return key_sort_row("sort by a comparison/int", algorithm_size(),
                        [](sort_keys& d) { fusel::sort(d.out = d.in[0], [](auto a, auto b) { return a < b; }); });
}
