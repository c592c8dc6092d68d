#pragma once

#include <fusel/codegen/helpers.hpp>
#include <fusel/codegen/spelling.hpp>
#include <fusel/codegen/tiling.hpp>
#include <fusel/runtime/exchange.hpp>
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

inline constexpr std::string_view gemm_skeleton = R"(
    kernel void fusel_gemm(ulong m, ulong n, ulong k, global const ${T}* a, ulong a_down, ulong a_across, global const ${T}* b, ulong b_down, ulong b_across, global ${T}* c, ulong c_down) {
        local ${T} left[${side}][${side}], right[${side}][${side}];
        const ulong x = get_local_id(0) % ${side}, y = get_local_id(0) / ${side}, columns = (n - 1) / ${side} + 1;
        const ulong row = get_group_id(0) / columns * ${side} + y, col = get_group_id(0) % columns * ${side} + x;
        ${T} total = 0;
        for (ulong start = 0; start < k; start += ${side}) {
            left[y][x] = row < m && start + x < k ? a[row * a_down + (start + x) * a_across] : (${T})0;
            right[y][x] = col < n && start + y < k ? b[(start + y) * b_down + col * b_across] : (${T})0;
            barrier(CLK_LOCAL_MEM_FENCE);
            ${T} terms = 0;
            for (int j = 0; j < ${side}; ++j) terms += ${product};
            total += terms;
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        if (row < m && col < n) c[row * c_down + col] = total;
    })";

FUSEL_DETAIL_COLD inline void run_plain_gemm(const gemm_call& call) {
    const device_traits& device = call.where->kernels->traits;
    std::size_t side = 16;
    while (side > 1 && (side * side > device.max_group || 2 * side * side * size_of(call.of) > device.local_bytes))
        side /= 2;
    const std::string product =
        is_complex(call.of) ? concat({"complex_multiply_", type_name(real_part(call.of)), "(left[y][j], right[j][x])"})
                            : "left[y][j] * right[j][x]";
    const std::string code =
        indent(fill_holes(gemm_skeleton, {{"T", type_name(call.of)}, {"side", side}, {"product", product}}));
    const std::string source = concat({is_double_precision(call.of) ? double_pragma : "", helpers_for(code), code});
    const cl::Kernel kernel = call.where->kernels->programs.make_kernel(source, "fusel_gemm", "a matrix product");

    cl_uint k = 0;
    const auto set = [&]<class Argument>(Argument value) {
        // NOLINTNEXTLINE(*-sizeof-expression): a buffer is passed as its handle
        check(clSetKernelArg(kernel(), k++, sizeof(Argument), static_cast<const void*>(&value)), "clSetKernelArg");
    };
    for (const std::size_t extent : {call.m, call.n, call.k}) set(cl_ulong{extent});
    for (const gemm_operand& x : {call.a, call.b}) {
        set(x.buffer);
        set(cl_ulong{x.by_columns ? 1 : x.pitch});
        set(cl_ulong{x.by_columns ? x.pitch : 1});
    }
    set(call.c.buffer);
    set(cl_ulong{call.c.pitch});
    const std::size_t group = side * side, global = divide_up(call.m, side) * divide_up(call.n, side) * group;
    call.where->enqueue(kernel(), 1, &global, &group,
                        [&] { return std::pair<std::string, std::size_t>(label_of("fusel_gemm", source), 0); });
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
        if (const auto library = gemm_library.load(); library == nullptr || !library(call)) run_plain_gemm(call);
        clFlush(call.where->queue());
        ctx.counts.launches += 1;
    }
    return c;
}

} // namespace fusel::detail
