// fusel on matrices, axis reductions and stencils of several dimensions.
#include "device_data.hpp"

namespace {

using matrix = fusel::matrix<float>;

struct dense_data {
    fusel::context ctx;
    matrix a, b, out;
    fusel::vector<float> x, y;

    dense_data(std::size_t rows, std::size_t cols)
        : a(reshape(device_input(ctx, rows * cols, 0), rows, cols)),
          b(reshape(device_input(ctx, rows * cols, 1), rows, cols)), out(ctx, rows, cols),
          x(device_input(ctx, side(), 1)) {}
};

/// The results are the vector `y` if the run sets that, else the matrix `out`.
template <class Run> void enter_dense(const std::string& name, std::size_t rows, std::size_t cols, Run run) {
    enter(of<float>(name), "fusel", [=](std::size_t) {
        const auto d = std::make_shared<dense_data>(rows, cols);
        return trial{[=] { run(*d); }, [d] { d->ctx.finish(); },
                     [=](std::size_t i) -> float { return d->y.empty() ? d->out(i / cols, i % cols) : d->y[i]; }};
    });
}

void enter_all() {
    const std::size_t m = side(), n = m * m;
    enter_dense("matrix triad", m - 1, m + 1, [](dense_data& d) { d.out = d.a + 0.5 * d.b; });
    enter_dense("transpose", m, m, [](dense_data& d) { d.out = transpose(d.a); });
    enter_dense("add transpose", m, m, [](dense_data& d) { d.out = d.a + transpose(d.b); });
    enter_dense("prod(A, x)", m, m, [](dense_data& d) { d.y = prod(d.a, d.x); });
    enter_dense("prod(transpose(A), x)", m, m, [](dense_data& d) { d.y = prod(transpose(d.a), d.x); });
    for (const auto& [name, rows] : {std::pair{"square", m}, {"tall", n / 16}, {"wide", std::size_t{16}}})
        for (const int k : {0, 1})
            enter_dense(std::string(name) + " sum along " + std::to_string(k), rows, n / rows,
                        [k](dense_data& d) { d.y = sum(d.a, fusel::axis(k)); });
    enter_dense("five-point stencil", m, m, [](dense_data& d) {
        d.out = shift(d.a, {-1, 0}) + shift(d.a, {1, 0}) + shift(d.a, {0, -1}) + shift(d.a, {0, 1}) - 4 * d.a;
    });
    enter_fusel<float>("seven-point stencil", 1, [](device_data<float>& d) {
        const std::size_t c = cube_side();
        const auto u = reshape(d.in[0], c, c, c);
        reshape(d.out, c, c, c) = shift(u, {-1, 0, 0}) + shift(u, {1, 0, 0}) + shift(u, {0, -1, 0}) +
                                  shift(u, {0, 1, 0}) + shift(u, {0, 0, -1}) + shift(u, {0, 0, 1}) - 6 * u;
    });
    enter_dense("prod(A, B)", m / 4, m / 4, [](dense_data& d) { d.out = prod(d.a, d.b); });
}

const contender_file file(enter_all);

} // namespace
