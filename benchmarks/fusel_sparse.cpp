// fusel on sparse products and conjugate gradients.
#include "device_data.hpp"
#include "sparse_data.hpp"

namespace {

struct sparse_system {
    fusel::context ctx;
    fusel::sparse_matrix<double> a;
    fusel::vector<double> in, out;

    explicit sparse_system(const csr& host)
        : a(ctx, host.rows(), host.rows(), host.starts, host.columns, host.values), in(device_input(ctx, a.rows(), 0)),
          out(ctx, a.rows()) {}
};

template <class Run> void enter_sparse(const char* name, Run run) {
    enter(name, "fusel", [=](std::size_t) {
        const auto s = std::make_shared<sparse_system>(matrix_of(name));
        return trial{[=] { run(*s); }, [s] { s->ctx.finish(); }, [s](std::size_t i) -> double { return s->out[i]; }};
    });
}

const contender_file file([] {
    for (const char* name : product_works()) enter_sparse(name, [](sparse_system& s) { s.out = s.a * s.in; });
    for (const cg_size& size : cg_sizes())
        enter_sparse(size.work, [size](sparse_system& s) {
            s.in = 1;
            s.out = 0;
            fusel::cg(s.a, s.in, s.out, {.tolerance = 0, .max_iterations = static_cast<std::size_t>(size.iterations)});
        });
});

} // namespace
