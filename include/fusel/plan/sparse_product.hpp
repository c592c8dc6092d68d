#pragma once

// The rule of a sparse product. A row is a call of an OpenCL C function, which can stand in any pass that each part
// runs over its own rows. The elements of the vector that a part needs from others, its *ghosts*, are fetched first.

#include <fusel/codegen/sparse_sum.hpp>
#include <fusel/graph/sparse_structure.hpp>
#include <fusel/plan/store_node.hpp>

#include <cstddef>
#include <cstdint>
#include <vector>

namespace fusel::detail {

inline type index_type_of(const array_layout& lists) { return integer_type(lists.element_bytes, true); }

/// The element of the running part's own list `from` that `indices` names at each position; 0 for an index of -1.
/// Its elements may be rows of `width` numbers, of which it takes one `column`.
inline value_id pick(pass& kernel, const array_layout& from, type of, const array_layout& indices, value_id width,
                     value_id column) {
    const type index = index_type_of(indices);
    const function* picker = intern_once(size_of(index) << 8U | static_cast<std::size_t>(of), [&] {
        return function{.name = "pick",
                        .result = of,
                        .parameters = {{of, true, "from"},
                                       {index, false, "at"},
                                       {type::i64, false, "width"},
                                       {type::i64, false, "column"}},
                        .body = concat({"return at < 0 ? (", type_name(of), ")0 : from[at * width + column];"})};
    });
    kernel.follow(indices.offsets);
    return add_call(
        kernel.code, *picker,
        {kernel.read(op::own, from, of, no_map), kernel.read(op::load, indices, index, position_map), width, column},
        of);
}

/// The product of a sparse matrix and a vector, or a dense matrix that lies in memory row by row.
class sparse_product {
public:
    sparse_product(planner& plans, node_id id)
        : plans_(plans), id_(id), of_(plans.g.nodes[id].of), arrays_(plans.g.arguments_of(plans.g.nodes[id].in[1])),
          a_(*plans.arrays[plans.g.array_of(arrays_.values).array].pattern) {}

    /// A row is computed where it is used if each part runs just its own rows.
    value_id join(recorder& record, const frame& f) const {
        pass& kernel = record.kernel;
        const bool runs_over_rows = f.at[0] == position_map && kernel.domain == over(a_.rows());
        if (!runs_over_rows || !kernel.follow(a_.row_cuts)) return no_value;
        record.takes_rows = false;
        return row(kernel, f.at[1]);
    }

    void compute() const {
        pass kernel(plans_, over(a_.rows()));
        kernel.follow(a_.row_cuts);
        const value_id value = row(kernel, kernel.pass_coordinates()[1]);
        const array_layout& y = temporary(a_.row_cuts);
        store(kernel, y, value);
        plan_stores(kernel);
        plans_.keep(id_, y, dense_strides(kernel.size));
    }

private:
    planner& plans_;
    node_id id_;
    type of_;
    sparse_arrays arrays_;
    const sparse_structure& a_;
    bool is_wide_ = plans_.g.shape_of(id_).rank == 2;
    std::size_t width_ = is_wide_ ? plans_.g.shape_of(id_).extents[1] : 1;

    [[nodiscard]] const array_layout& array(node_id pointer) const { return plans_.array_of(pointer); }

    [[nodiscard]] shape over(std::size_t rows) const { return is_wide_ ? shape{2, {rows, width_}} : shape::line(rows); }

    [[nodiscard]] std::vector<std::size_t> in_elements(std::span<const std::size_t> rows) const {
        std::vector<std::size_t> cuts(rows.begin(), rows.end());
        for (std::size_t& cut : cuts) cut *= width_;
        return cuts;
    }

    [[nodiscard]] const array_layout& temporary(std::span<const std::size_t> rows) const {
        return plans_.temporary(size_of(of_), in_elements(rows));
    }

    void store(pass& kernel, const array_layout& target, value_id value, std::size_t first_row = 0) const {
        strides layout = dense_strides(kernel.size);
        layout.offset = as_index(first_row * width_);
        kernel.write(op::store, {&target, of_, kernel.strided(kernel.pass_coordinates(), kernel.size.rank, layout)},
                     value);
    }

    value_id width(pass& kernel) const {
        return is_wide_ ? kernel.add_parameter(type::i64, width_) : kernel.code.constant(type::i64, 1);
    }
    value_id column(pass& kernel, map_id at) const {
        return is_wide_ ? kernel.index_of(at) : kernel.code.constant(type::i64, 0);
    }

    value_id row(pass& kernel, map_id across) const {
        const array_layout& x = in_memory(plans_, plans_.g.nodes[id_].in[0], in_elements(a_.column_cuts));
        const array_layout& ghosts = a_.routes.empty() ? x : fetch_ghosts(x);
        if (a_.is_split)
            return pick(kernel, sum_stages(x, ghosts), of_, array(arrays_.totals), width(kernel),
                        column(kernel, across));
        const value_id own_row =
            kernel.code.add({.kind = op::affine,
                             .of = type::index,
                             .in = {kernel.add_by_part(a_.first_rows), kernel.index_of(position_map),
                                    kernel.code.constant(type::index, ~std::uint64_t{0})}});
        return sum_run(kernel, 0, x, ghosts, own_row, across);
    }

    [[nodiscard]] const array_layout& fetch_ghosts(const array_layout& x) const {
        const array_layout& wanted = array(arrays_.wanted);
        const std::size_t bytes = size_of(of_) * width_;
        const array_layout &outgoing = temporary(wanted.offsets), &ghosts = temporary(a_.ghost_cuts);
        pass kernel(plans_, over(wanted.size()));
        store(kernel, outgoing,
              pick(kernel, x, of_, wanted, width(kernel), column(kernel, kernel.pass_coordinates()[1])));
        plan_stores(kernel);
        for (const halo_route& r : a_.routes)
            plans_.send({r.from, outgoing.handle(r.from), r.first_sent * bytes},
                        {r.to, ghosts.handle(r.to), r.first_received * bytes}, r.count * bytes);
        plans_.complete();
        return ghosts;
    }

    value_id sum_run(pass& kernel, std::size_t level, const array_layout& items, const array_layout& ghosts,
                     value_id run, map_id across) const {
        const array_layout &starts = array(arrays_.stages[level].starts),
                           &indices = array(arrays_.stages[level].indices);
        const type index = index_type_of(indices), entry = plans_.g.nodes[arrays_.values].of;
        const auto own = [&](const array_layout& data, type element) {
            return kernel.read(op::own, data, element, no_map);
        };
        kernel.effort = std::max(kernel.effort, a_.nonzeros / a_.rows());
        const bool reads_vector = level == 0;
        const bool has_ghosts = &ghosts != &items;
        const std::size_t batch = plans_.devices.reproducible ? 0 : a_.stages[level].batch;
        const run_sum summation{entry, of_, index, reads_vector, has_ghosts, is_wide_, batch};
        return add_call(kernel.code, summation.find(),
                        {own(starts, index), own(indices, index), own(array(arrays_.values), entry), own(items, of_),
                         own(ghosts, of_), kernel.add_by_part(a_.held_columns),
                         kernel.add_by_part(a_.stages[level].shifts), run, width(kernel), column(kernel, across)},
                        of_);
    }

    /// The sums of all stages of a split matrix. Each stage reads only what earlier ones have written.
    [[nodiscard]] const array_layout& sum_stages(const array_layout& x, const array_layout& ghosts) const {
        index_list counts(plans_.devices.size);
        for (const sparse_structure::stage& stage : a_.stages)
            for (std::size_t d = 0; d < counts.size(); ++d) counts[d] += stage.runs[d];
        const std::vector<std::size_t> cuts = cuts_after(counts);
        const array_layout& sums = temporary(cuts);
        for (std::size_t d = 0; d < counts.size(); ++d) {
            std::size_t first = cuts[d];
            for (std::size_t level = 0; level < a_.stages.size(); ++level) {
                const std::size_t runs = place_at(a_.stages[level].runs[d]);
                const bool reads_vector = level == 0; // any later level adds up the sums of the one before
                const array_layout& own_terms = reads_vector ? x : sums;
                const array_layout& ghost_terms = reads_vector ? ghosts : sums;
                pass kernel(plans_, over(runs));
                const value_id sum = sum_run(kernel, level, own_terms, ghost_terms, kernel.index_of(position_map),
                                             kernel.pass_coordinates()[1]);
                store(kernel, sums, sum, first);
                plan_on_part(kernel, d);
                first += runs;
            }
        }
        return sums;
    }
};

inline value_id join_sparse_product(recorder& record, node_id id, const frame& f) {
    return sparse_product(record.plans, id).join(record, f);
}

inline void compute_sparse_product(planner& plans, node_id id) { sparse_product(plans, id).compute(); }

inline constexpr planning_rule sparse_product_rule{.join = join_sparse_product, .compute = compute_sparse_product};

} // namespace fusel::detail
