// Views that move elements about. At best, each is as fast as a copy.
#include "harness/device_data.hpp"
#include "harness/reference.hpp"
#include "rows/rows.hpp"

namespace {

using fusel::axis;

/// Neither the source nor the target is aligned.
row odd_slices_row() {
    const std::size_t size = vector_size<float>();
    const auto make = [](std::size_t n) {
        const auto d = std::make_shared<floats>(fusel::context(), n, 1);
        return trial{[=] { slice(d->out, 1, n - 3) = slice(d->in[0], 3, n - 1); }, [d] { d->ctx.finish(); },
                     [d](std::size_t i) { return static_cast<float>(d->out[i + 1]); }};
    };
    return {.name = "odd slices/float",
            .n = size,
            .bytes = bytes_of<float>(2 * (size - 4)),
            .results = size - 4,
            .expected = [](std::size_t i) { return in(i + 3, 0); },
            .tolerance = 0,
            .batch = streaming_batch(),
            .baseline = copy_row<float>().name,
            .by_fusel = make};
}

row reverse_row() {
    const std::size_t n = vector_size<float>();
    return {.name = "reverse/float",
            .n = n,
            .bytes = bytes_of<float>(2 * n),
            .expected = [=](std::size_t i) { return in(n - 1 - i, 0); },
            .tolerance = few_roundings<float>,
            .batch = streaming_batch(),
            .baseline = copy_row<float>().name,
            .by_fusel = on_vectors<float>(1, [](floats& d) { d.out = reverse(d.in[0]); })};
}

/// A row that stores twice a view of the input. `element` gives the view's elements.
template <class Element> row doubled_view_row(const std::string& name, Element element, const trial_maker& make) {
    return {.name = of<float>(name),
            .n = everyday_size(),
            .expected = [=](std::size_t i) { return 2 * element(i); },
            .baseline = everyday_copy_row().name,
            .by_fusel = make};
}

auto as_table(fusel::vector<float>& x) { return rows_of(x, table_width); }

auto input_columns(floats& d, int first, int last) {
    return view(as_table(d.in[0]), fusel::all, fusel::range(first, last));
}

/// The input `by` places further along the row of element `i`, where rows wrap around.
double further_in_row(std::size_t i, std::size_t by) { return in(i - i % table_width + (i + by) % table_width, 0); }

row concat_row() {
    const auto element = [](std::size_t i) { return further_in_row(i, 512); };
    const auto run = [](floats& d) {
        as_table(d.out) = 2 * concat(input_columns(d, 512, 1024), input_columns(d, 0, 512), axis(1));
    };
    return doubled_view_row("concat", element, on_vectors<float>(1, run));
}

row pad_row() {
    const auto element = [](std::size_t i) { return i % table_width < 1 || i % table_width > 1022 ? 0 : in(i, 0); };
    const auto run = [](floats& d) { as_table(d.out) = 2 * pad(input_columns(d, 1, 1023), {0, 1}, {0, 1}); };
    return doubled_view_row("pad", element, on_vectors<float>(1, run));
}

row roll_row() {
    const auto element = [](std::size_t i) { return further_in_row(i, table_width - 3); };
    const auto run = [](floats& d) { as_table(d.out) = 2 * roll(as_table(d.in[0]), 3, axis(1)); };
    return doubled_view_row("roll", element, on_vectors<float>(1, run));
}

row tile_row() {
    const auto element = [](std::size_t i) { return in(i % (everyday_size() / 2), 0); };
    const auto run = [](floats& d) { d.out = 2 * tile(slice(d.in[0], 0, d.out.size() / 2), 2); };
    return doubled_view_row("tile", element, on_vectors<float>(1, run));
}

row take_row() {
    const std::size_t rows = everyday_size() / table_width;
    const auto element = [=](std::size_t i) {
        return in(i / table_width * 7919 % rows * table_width + i % table_width, 0);
    };
    const auto prepare = [=](floats& d) {
        return [&d, chosen = fusel::vector<int>(fusel::iota(d.ctx, rows) * 7919 % rows)] {
            as_table(d.out) = 2 * take(as_table(d.in[0]), chosen, axis(0));
        };
    };
    return doubled_view_row("take of rows", element, prepared<float>(1, prepare));
}

const registration views([] {
    add_row(odd_slices_row());
    add_row(reverse_row());
    add_row(concat_row());
    add_row(pad_row());
    add_row(roll_row());
    add_row(tile_row());
    add_row(take_row());
});

} // namespace
