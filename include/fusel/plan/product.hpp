#pragma once

#include <fusel/plan/axis_reduction.hpp>
#include <fusel/plan/gemm.hpp>
#include <fusel/plan/library_product.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace fusel::detail {

/// Decides where a matrix product runs: in the kernel that needs it, in one of its own, in chunks of its terms, or in
/// another library.
class matrix_product {
public:
    static value_id record(recorder& r, node_id id, const frame& f) {
        const matrix_product product(r.plans, id);
        pass& s = r.s;
        const std::size_t rank = product.size_.rank;
        if (!r.takes_rows || r.loops > 0 || s.family() != pass_family::plain || s.domain.rank != rank ||
            product.chunks() > 1 || product.suits_library())
            return no_value;
        const coordinates at = s.pass_coordinates();
        const bool turned = f.at[rank - 1] == at[rank - 2] && f.at[rank - 2] == at[rank - 1];
        if ((rank == 3 && f.at[0] != at[0]) ||
            (!turned && (f.at[rank - 1] != at[rank - 1] || f.at[rank - 2] != at[rank - 2])))
            return no_value;
        return product.add_to(r, f, turned);
    }

    static void compute(planner& plans, node_id id) {
        const matrix_product product(plans, id);
        if (product.suits_library()) {
            compute_by_library(plans, id);
            return;
        }
        const shape& size = product.size_;
        const type of = plans.source.nodes[id].of;
        const std::size_t chunks = product.chunks();
        shape all;
        if (chunks > 1) all.add_axis(chunks);
        for (std::size_t axis = 0; axis < size.rank; ++axis) all.add_axis(size.extents[axis]);
        pass s(plans, all);
        s.splits_terms = chunks > 1;
        recorder r(plans, s);
        const frame whole = s.everywhere();
        frame f{{}, &size};
        std::copy_n(whole.at.begin() + (chunks > 1 ? 1 : 0), size.rank, f.at.begin());
        const value_id value = product.add_to(r, f, false);

        // A whole result lies as a new matrix does, and so may become one.
        strides layout = dense_strides(all);
        if (all.rank == 2) layout.steps[0] = static_cast<std::int64_t>(pitch_for(all.extents[1], size_of(of)));
        const auto slab = static_cast<std::size_t>(layout.steps[0]);
        std::vector<std::size_t> cuts = plans.devices.split(all.extents[0], all.without(0).count());
        for (std::size_t& cut : cuts) cut *= slab;
        const array_layout& result = chunks > 1 ? plans.temporary_on(plans.devices.lead, size_of(of), all.count())
                                                : plans.temporary(size_of(of), cuts);
        s.write(op::store, {&result, of, s.strided(whole.at, all.rank, layout)}, value);
        plan_stores(s);
        if (chunks == 1) {
            plans.keep(id, result, layout);
            return;
        }
        pass sums(plans, {2, {chunks, size.count()}});
        const value_id partial =
            sums.read(op::load, result, of, sums.strided(sums.pass_coordinates(), 2, dense_strides(sums.size)));
        const value_id total = sums.code.add({.kind = op::reduce,
                                              .of = of,
                                              .in = {partial, no_value, no_value},
                                              .definition = array_node::from_word<reduction>(
                                                  static_cast<std::uint64_t>(plans.source.numbers_of(id)[0]))});
        plans.keep(id, *plan_axis_reductions(sums, {total})[0], dense_strides(size));
    }

private:
    planner& plans_;
    const array_node& node_;
    const shape &size_, &left_, &right_;
    std::size_t m_, n_, terms_;

    matrix_product(planner& plans, node_id id)
        : plans_(plans), node_(plans.source.nodes[id]), size_(plans.source.shape_of(id)),
          left_(plans.source.shape_of(node_.in[0])), right_(plans.source.shape_of(node_.in[1])),
          m_(size_.extents[size_.rank - 2]), n_(size_.extents[size_.rank - 1]), terms_(left_.extents[left_.rank - 1]) {}

    /// Where the tiles are too few to fill the device, they share the terms too.
    [[nodiscard]] std::size_t chunks() const {
        if (!plans_.has_one_home()) return 1;
        const device_traits& device = plans_.devices.traits(plans_.devices.lead);
        const std::size_t batch = size_.count() / m_ / n_;
        const gemm_settings tile = choose_gemm_tile({m_, n_, terms_, batch}, node_.of, device);
        const std::size_t items = batch * divide_up(m_, tile.tile_rows()) * divide_up(n_, tile.tile_columns()) *
                                  tile.items_down * tile.items_across;
        const std::size_t wanted =
            device.compute_units * (device.gpu_schedule ? tuning::gpu_items_per_unit / 2 : tuning::cpu_chunks_per_unit);
        const std::size_t least =
            std::clamp(16 * std::min(m_, n_), tuning::least_product_chunk / 8, tuning::least_product_chunk);
        return 4 * items > wanted || terms_ < 2 * tuning::least_product_chunk
                   ? 1
                   : std::min(wanted / items, terms_ / least);
    }

    /// On NVIDIA's GPUs our own kernel is the faster. A library's kernels index in 32 bits, also in its padded copies.
    [[nodiscard]] bool suits_library() const {
        const auto fits = [&](node_id id) {
            const array_node& n = plans_.source.nodes[id];
            const std::size_t pitch = n.kind == array_op::data ? plans_.arrays[n.word].grid.pitch : 0;
            const shape& size = plans_.source.shape_of(id);
            return (std::min(size.extents[0], size.extents[1]) + 256) *
                           (std::max({size.extents[0], size.extents[1], pitch}) + 256) <=
                       INT32_MAX &&
                   (pitch == 0 || plans_.arrays[n.word].size() <= INT32_MAX / 2);
        };
        return node_.word != 0 && size_.rank == 2 && !is_integer(node_.of) &&
               !plans_.devices.traits(plans_.devices.lead).has_ptx && chunks() == 1 && fits(node_.in[0]) &&
               fits(node_.in[1]) && (m_ + 256) * (n_ + 256) <= INT32_MAX;
    }

    /// Gives the pass a last axis for the terms. If `turned`, it runs along the result's columns and then its rows.
    value_id add_to(recorder& r, const frame& f, bool turned) const {
        pass& s = r.s;
        r.takes_rows = r.takes_loops = false;
        s.schedule = gemm_schedule;
        s.domain.add_axis(terms_);
        frame left{f.at, &left_}, right{f.at, &right_};
        left.at[size_.rank - 1] = right.at[size_.rank - 2] = s.position(s.domain.rank - 1, terms_);
        const value_id a = r.value(node_.in[0], left), b = r.value(node_.in[1], right);
        return s.code.add({.kind = op::product, .of = node_.of, .in = {turned ? b : a, turned ? a : b, no_value}});
    }
};

} // namespace fusel::detail
