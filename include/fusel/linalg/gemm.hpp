#pragma once

#include <fusel/codegen/gemm_kernel.hpp>
#include <fusel/exec/routine.hpp>
#include <fusel/runtime/grid_storage.hpp>

#include <array>
#include <atomic>
#include <memory>
#include <vector>

namespace fusel::detail {

/// A matrix in one buffer.
struct gemm_operand {
    cl_mem buffer;
    std::size_t pitch;
    bool by_columns;
};

/// `c = a b` on one part, where `a` is `m` by `k`, `b` is `k` by `n`, and `c` goes by rows.
struct gemm_call {
    part* where;
    type of;
    std::size_t m, n, k;
    gemm_operand a, b, c;
};

/// Another library's product, which says whether it took the call. It is chosen at run time, so that source files
/// that do and do not include such a library's adapter still compile the same code.
inline std::atomic<bool (*)(const gemm_call&)> gemm_library{nullptr};

inline void run_plain_gemm(routine& product, const gemm_call& call) {
    const std::size_t side = gemm_side(call.where->kernels->traits, call.of);
    for (const std::size_t number : {call.m, call.n, call.k, call.c.pitch}) product.number(number);
    for (const gemm_operand& x : {call.a, call.b})
        product.number(x.by_columns ? 1 : x.pitch).number(x.by_columns ? x.pitch : 1);
    product.setting(side).run(generate_gemm, divide_up(call.m, side) * divide_up(call.n, side));
}

/// The product of two matrices, by rows. Each part makes the rows that it has of `a`, from a whole copy of `b`; so an
/// `a` that goes by columns must lie on one part. No extent is 0.
FUSEL_DETAIL_COLD inline storage run_gemm(type of, const storage& a, bool a_by_columns, const storage& b,
                                          bool b_by_columns) {
    context_state& ctx = *a.ctx;
    const std::size_t m = a_by_columns ? a.grid.length : a.grid.lines, k = a_by_columns ? a.grid.lines : a.grid.length;
    const std::size_t n = b_by_columns ? b.grid.lines : b.grid.length, pitch = pitch_for(n, size_of(of));
    const auto first_row = [&](std::size_t d) { return a_by_columns ? (d > a.home ? m : 0) : first_line(a, d); };
    std::vector<std::size_t> cuts(ctx.size() + 1);
    for (std::size_t d = 0; d < cuts.size(); ++d) cuts[d] = first_row(d) * pitch;
    storage c(ctx, size_of(of), cuts);
    c.grid = {m, n, pitch};

    exchange traffic(ctx);
    std::vector<std::shared_ptr<block>> copies(ctx.size());
    for (std::size_t d = 0; d < ctx.size(); ++d) {
        if (!c.blocks[d]) continue;
        if (is_double_precision(of) && !ctx.parts[d]->kernels->traits.has_double) fail_without_double();
        copies[d] = b.home == d ? b.blocks[d] : make_scratch(ctx, d, b.bytes());
        if (b.home != d) traffic.send(b, 0, {d, copies[d]->handle(), 0}, b.bytes());
    }
    traffic.complete();
    for (std::size_t d = 0; d < ctx.size(); ++d) {
        if (!c.blocks[d] || !ctx.is_here(d)) continue;
        const gemm_call call{ctx.parts[d].get(),
                             of,
                             first_row(d + 1) - first_row(d),
                             n,
                             k,
                             {a.blocks[d]->handle(), a.grid.pitch, a_by_columns},
                             {copies[d]->handle(), b.grid.pitch, b_by_columns},
                             {c.blocks[d]->handle(), pitch, false}};
        if (const auto library = gemm_library.load(); library != nullptr && library(call))
            ctx.counts.launches += 1;
        else
            run_plain_gemm(routine(ctx, d).reads(a, of).reads(b, of, call.b.buffer).writes(c, of), call);
        call.where->flush();
    }
    return c;
}

} // namespace fusel::detail
