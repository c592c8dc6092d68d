// fusel on formulas, reductions and transfers.
#include "device_data.hpp"

namespace {

template <class T> void enter_typed() {
    using data = device_data<T>;
    enter_fusel<T>("copy", 1, [](data& d) { d.out = d.in[0]; });
    enter_fusel<T>("triad", 2, [](data& d) { d.out = d.in[0] + 0.5 * d.in[1]; });
    enter_fusel<T>("eight operands", 8, [](data& d) {
        d.out = eight_operands(d.in[0], d.in[1], d.in[2], d.in[3], d.in[4], d.in[5], d.in[6], d.in[7]);
    });
    enter_fusel<T>("Black-Scholes", 3, [](data& d) { d.out = black_scholes<T>(d.in[0], d.in[1], d.in[2]); });
    enter_fusel<T>("sum", 1, [](data& d) { d.values = {fusel::sum(d.in[0])}; });
    enter_fusel<T>("dot", 2, [](data& d) { d.values = {fusel::dot(d.in[0], d.in[1])}; });
    enter_fusel<T>("min", 1, [](data& d) { d.values = {fusel::min(d.in[0])}; });
    enter_fusel<T>("max", 1, [](data& d) { d.values = {fusel::max(d.in[0])}; });
    enter_fusel<T>("norm_2", 1, [](data& d) { d.values = {fusel::norm_2(d.in[0])}; });
    enter_fusel<T>("index_norm_inf", 1, [](data& d) { d.values = {input(fusel::index_norm_inf(d.in[0]), 0)}; });
}

template <class Host> void enter_transfers(const std::string& prefix) {
    enter_prepared<float>(prefix + "upload/float", "fusel", 1, [](device_data<float>& d) {
        const auto host = std::make_shared<Host>(d.out.size());
        fusel::copy(d.in[0], *host);
        return [host, &d] { fusel::copy(*host, d.out); };
    });
    enter(prefix + "download/float", "fusel", [](std::size_t n) {
        const auto d = std::make_shared<device_data<float>>(fusel::context(), n, 1);
        const auto host = std::make_shared<Host>(n);
        return trial{[=] { fusel::copy(d->in[0], *host); }, [] {}, [=](std::size_t i) { return (*host)[i]; }};
    });
}

void enter_all() {
    using data = device_data<float>;
    enter_typed<float>();
    enter_typed<double>();
    const auto triad = [](data& d) { d.out = d.in[0] + 0.5 * d.in[1]; };
    enter_fusel<float>("sin times exp", 2, [](data& d) { d.out = sin(d.in[0]) * exp(0.5 * d.in[1]); });
    enter_fusel<float>("triad of 1024", 2, triad);
    enter_fusel<float>("dot of 1024", 2, [](data& d) { d.values = {fusel::dot(d.in[0], d.in[1])}; });
    if (!on_gpu()) return;

    enter_transfers<std::vector<float>>("");
    enter_transfers<std::vector<float, fusel::pinned_allocator<float>>>("pinned ");
    enter_fusel<float>("triad of 2^12", 2, triad);
    enter_fusel<float>("triad of 2^20", 2, triad);
    namespace filter = fusel::filter;
    const fusel::context paired((filter::gpu && filter::count(1)) || (filter::cpu && filter::count(1)));
    if (paired.size() < 2) return;
    for (const char* name : {"triad of 2^12", "triad of 2^20", "triad"})
        enter_prepared<float>(
            of<float>(name), "fusel, GPU + CPU", 2, [=](data& d) { return [triad, &d] { triad(d); }; }, paired);
}

const contender_file file(enter_all);

} // namespace
