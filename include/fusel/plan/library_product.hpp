#pragma once

#include <fusel/plan/store_node.hpp>

#include <cstddef>
#include <cstdint>
#include <vector>

namespace fusel::detail {

/// A factor as a matrix in memory.
struct gemm_factor {
    const array_layout* data = nullptr;
    bool by_columns = false;

    /// A matrix that is one already is not copied.
    gemm_factor(planner& plans, node_id id, bool may_be_cut_by_columns) {
        const array_graph& g = plans.g;
        const shape& size = g.shape_of(id);
        if (g.nodes[id].kind == array_op::data) {
            data = &plans.array_of(id);
            by_columns = g.attributes<data_attributes>(id).is_column_major(2) || data->grid.lines != size.extents[0];
            if (!by_columns || may_be_cut_by_columns || data->home != no_part) return;
        }
        const line_grid grid{size.extents[0], size.extents[1], pitch_for(size.extents[1], size_of(g.nodes[id].of))};
        array_layout& copy = plans.temporary_like(size, g.nodes[id].of, grid.pitch);
        copy.grid = grid;
        store_node(plans, id, size, copy, {0, {static_cast<std::int64_t>(grid.pitch), 1}});
        data = &copy;
        by_columns = false;
    }
};

/// The product of two matrices by another library, by rows. Each part makes the rows that it has of `a`, from a whole
/// copy of `b`. No extent is 0.
FUSEL_DETAIL_COLD inline void compute_by_library(planner& plans, node_id id) {
    const array_node& product = plans.g.nodes[id];
    const type of = product.of;
    const gemm_factor a(plans, product.in[0], false), b(plans, product.in[1], true);
    const std::size_t m = plans.g.shape_of(id).extents[0], n = plans.g.shape_of(id).extents[1];
    const std::size_t k = plans.g.shape_of(product.in[0]).extents[1], pitch = pitch_for(n, size_of(of));
    const auto first_row = [&](std::size_t d) {
        if (!a.by_columns) return first_line(*a.data, d);
        return d > a.data->home ? m : 0; // all of it lies on one part
    };
    std::vector<std::size_t> cuts(plans.devices.size + 1);
    for (std::size_t d = 0; d < cuts.size(); ++d) cuts[d] = first_row(d) * pitch;
    const array_layout& c = plans.temporary(size_of(of), cuts);

    small_vector<buffer_id> copies(plans.devices.size);
    for (std::size_t d = 0; d < copies.size(); ++d) {
        if (c.part_size(d) == 0) continue;
        if (is_double_precision(of) && !plans.devices.traits(d).has_double) fail_without_double();
        copies[d] = b.data->home == d ? b.data->handle(d) : plans.scratch(d, b.data->bytes());
        if (b.data->home != d) plans.send(*b.data, 0, {d, copies[d], 0}, b.data->bytes());
    }
    plans.complete();
    for (std::size_t d = 0; d < copies.size(); ++d) {
        const std::size_t rows = first_row(d + 1) - first_row(d);
        if (rows == 0) continue;
        const gemm_problem problem{.of = of,
                                   .rows = rows,
                                   .columns = n,
                                   .terms = k,
                                   .a = {a.data->grid.pitch, a.by_columns},
                                   .b = {b.data->grid.pitch, b.by_columns},
                                   .result_pitch = pitch};
        plans.call(d, {.callee = library::gemm, .gemm = problem},
                   {.input = a.data->handle(d), .second_input = copies[d], .output = c.handle(d)});
        plans.flush(d);
    }
    plans.keep(id, c, {0, {static_cast<std::int64_t>(pitch), 1}});
}

} // namespace fusel::detail
