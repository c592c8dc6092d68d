// fusel on sorts, keyed algorithms and random numbers. Each run of a sort starts with a copy of the shuffled keys.
#include "device_data.hpp"

namespace {

using keys = device_data<unsigned>;
using data = device_data<float>;

/// The ranks are in the keys, or in `in[1]` if that exists.
template <class Sort> void enter_sort(const char* name, Sort sort) {
    enter(name, "fusel", [=](std::size_t n) {
        const auto d = std::make_shared<keys>(fusel::context(), n, 0);
        d->in.emplace_back(shuffled_key(fusel::cast<unsigned>(fusel::iota(d->ctx, n)), n));
        return trial{[=] { sort(*d); }, [d] { d->ctx.finish(); },
                     [=](std::size_t i) { return key_rank(d->in.size() > 1 ? d->in[1][i] : d->out[i], n); }};
    });
}

void enter_all() {
    enter_sort("sort/int", [](keys& d) { fusel::sort(d.out = d.in[0]); });
    enter_sort("sort by a comparison/int",
               [](keys& d) { fusel::sort(d.out = d.in[0], [](auto a, auto b) { return a < b; }); });
    enter_sort("sort of pairs/int", [](keys& d) {
        d.in.resize(2);
        fusel::sort_by_key(d.out = d.in[0], d.in[1] = d.in[0]);
    });
    enter_fusel<float>("compress", 1, [](data& d) { d.out = fusel::compress(d.in[0], d.in[0] > 1); });
    enter_prepared<float>("reduce_by_key/float", "fusel", 1, [](data& d) {
        return [&d, k = fusel::vector<unsigned>(run_key(fusel::iota(d.ctx, d.out.size())))] {
            d.out = fusel::reduce_by_key(k, d.in[0]).second;
        };
    });
    enter("histogram/float", "fusel", [](std::size_t n) {
        const auto d = std::make_shared<data>(fusel::context(), n, 1);
        const auto counts = std::make_shared<fusel::vector<std::size_t>>();
        return trial{[=] { *counts = fusel::histogram(d->in[0], 256, 0.5, 1.5); }, [d] { d->ctx.finish(); },
                     [=](std::size_t i) { return static_cast<double>(std::as_const(*counts)[i]); }};
    });
    enter("uniform fill/float", "fusel", [](std::size_t n) {
        const auto d = std::make_shared<data>(fusel::context(), n, 0);
        return trial{[d] { d->out = fusel::random_uniform<float>(1); }, [d] { d->ctx.finish(); },
                     [d](std::size_t) { return fusel::mean(slice(d->out, 0, 1 << 20)); }};
    });
}

const contender_file file(enter_all);

} // namespace
