// fusel on views, fused statements, scans and traced functions.
#include "device_data.hpp"

namespace {

using data = device_data<float>;

trial make_update(std::size_t n) {
    struct step : data {
        using data::data;
        fusel::scalar<float> rr{ctx, 1}, pq{ctx, 1000}, rr_next{ctx};
    };
    const auto d = std::make_shared<step>(fusel::context(), n, 4);
    const auto run = [d] {
        auto &x = d->in[0], &r = d->in[1], &p = d->in[2], &q = d->in[3];
        const auto next = r - d->rr / d->pq * q;
        fusel::tie(x, r, d->rr_next) = std::tuple(x + d->rr / d->pq * p, next, fusel::lazy::dot(next, next));
    };
    return {run, [d] { d->ctx.finish(); }, [d](std::size_t) { return d->rr_next.get(); }};
}

template <class T> void enter_lorenz() {
    enter(of<T>("Lorenz step"), "fusel", [](std::size_t n) {
        const auto d = std::make_shared<device_data<T>>(fusel::context(), n, 4);
        const auto step = fusel::traced([](auto x, auto y, auto z, auto r) { return lorenz_step(x, y, z, r); });
        return trial{
            [d, step] { fusel::tie(d->in[0], d->in[1], d->in[2]) = step(d->in[0], d->in[1], d->in[2], d->in[3]); },
            [d] { d->ctx.finish(); }, [d](std::size_t i) { return T(d->in[0][i]); }};
    });
}

void enter_all() {
    enter_fusel<float>("stencil", 1, [](data& d) { d.out = shift(d.in[0], -1) - 2 * d.in[0] + shift(d.in[0], 1); });
    enter_fusel<float>("reverse", 1, [](data& d) { d.out = reverse(d.in[0]); });
    enter("odd slices/float", "fusel", [](std::size_t n) {
        const auto d = std::make_shared<data>(fusel::context(), n, 1);
        return trial{[=] { slice(d->out, 1, n - 3) = slice(d->in[0], 3, n - 1); }, [d] { d->ctx.finish(); },
                     [d](std::size_t i) { return static_cast<float>(d->out[i + 1]); }};
    });
    enter("tie(x, r, rr)/float", "fusel", make_update);
    enter_fusel<float>("eight dots", 9, [](data& d) {
        const std::vector<float> products = fusel::dot(d.in[0], std::span(d.in).subspan(1));
        d.values.assign(products.begin(), products.end());
    });
    enter_fusel<float>("scan", 1, [](data& d) { fusel::inclusive_scan(d.in[0], d.out); });
    enter_prepared<int>("scan/int", "fusel", 0, [](device_data<int>& d) {
        d.in.emplace_back(input_bits(fusel::cast<unsigned>(fusel::iota(d.ctx, d.out.size())), 0) & 7U);
        return [&d] { fusel::inclusive_scan(d.in[0], d.out); };
    });
    enter_lorenz<float>();
    enter_lorenz<double>();
}

const contender_file file(enter_all);

} // namespace
