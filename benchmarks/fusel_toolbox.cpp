// fusel on the array toolbox.
#include "device_data.hpp"
#include "shapes.hpp"

namespace {

using data = device_data<float>;
using fusel::axis;

auto table(fusel::vector<float>& x) { return reshape(x, -1, 1024); }

auto columns(data& d, int first, int last) { return view(table(d.in[0]), fusel::all, fusel::range(first, last)); }

void enter_toolbox() {
    enter_fusel<float>("concat", 1,
                       [](data& d) { table(d.out) = 2 * concat(columns(d, 512, 1024), columns(d, 0, 512), axis(1)); });
    enter_fusel<float>("pad", 1, [](data& d) { table(d.out) = 2 * pad(columns(d, 1, 1023), {0, 1}, {0, 1}); });
    enter_fusel<float>("roll", 1, [](data& d) { table(d.out) = 2 * roll(table(d.in[0]), 3, axis(1)); });
    enter_fusel<float>("tile", 1, [](data& d) { d.out = 2 * tile(slice(d.in[0], 0, d.out.size() / 2), 2); });
    enter_prepared<float>("take of rows/float", "fusel", 1, [](data& d) {
        const std::size_t rows = d.out.size() / 1024;
        return [&d, chosen = fusel::vector<int>(fusel::iota(d.ctx, rows) * 7919 % rows)] {
            table(d.out) = 2 * take(table(d.in[0]), chosen, axis(0));
        };
    });
    enter_fusel<float>("everyday sum", 1, [](data& d) { d.values = {sum(d.in[0])}; });
    enter_fusel<float>("var", 1, [](data& d) { d.values = {var(d.in[0])}; });
    for (const int k : {0, 1}) {
        enter_fusel<float>("var along " + std::to_string(k), 1, [k](data& d) { d.out = var(table(d.in[0]), axis(k)); });
        enter_fusel<float>("scan along " + std::to_string(k), 1,
                           [k](data& d) { fusel::inclusive_scan(table(d.in[0]), table(d.out), axis(k)); });
    }
    enter_fusel<float>("sort of rows", 1, [](data& d) { fusel::sort(table(d.out = d.in[0]), axis(1)); });
    enter_fusel<float>("top 8 of rows", 1, [](data& d) { d.out = flatten(top_k(table(d.in[0]), 8, axis(1)).first); });
    enter_fusel<float>("top 100", 1, [](data& d) { d.out = top_k(d.in[0], 100).first; });
    enter_fusel<float>("median", 1, [](data& d) { d.values = {median(d.in[0])}; });
    for (const std::size_t width : filter_widths)
        enter_prepared<float>("convolve by " + std::to_string(width) + "/float", "fusel", 1, [width](data& d) {
            return [&d, weights = fusel::matrix<float>(d.ctx, width, width, 1)] {
                reshape(d.out, image_side(), -1) =
                    convolve(reshape(d.in[0], image_side(), -1), weights, fusel::boundary::clamp);
            };
        });
}

const contender_file file(enter_toolbox);

} // namespace
