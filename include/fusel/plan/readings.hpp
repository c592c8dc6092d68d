#pragma once

// How often each node would be computed if nothing were stored.
//
// A formula is computed once for each *reading* of it: once in each kernel that needs it, and within a kernel once for
// each set of indices at which it is needed. The source of a three-point stencil has three readings in one kernel. The
// `x` in `x / lazy::sum(x)` has one reading in each of two kernels.
//
// One loop from the outputs to the leaves finds them all. A node with one reading hands it on to its inputs. A node
// with several hands on a single new one, as if it were stored. So the counts tell how often a node is computed *for
// each* time that its readers are, and the loop's work stays in proportion to the graph.

#include <fusel/plan/planner.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace fusel::detail {

/// The sum of a node's readings.
struct node_readings {
    std::uint32_t uses = 0;           ///< the inputs of other nodes that it is
    std::uint32_t count = 0;          ///< of different readings
    std::uint32_t kernels = 0;        ///< of different kernels among those
    double elements = 0;              ///< that they compute together. Broadcasting makes those more than the node has.
    bool is_read_irregularly = false; ///< at indices from data, or many times over, as a product's factor is
    bool is_tiled = false;            ///< it is a factor of a product that has many rows and many columns
    bool joins_rows = false;          ///< it is a reduction that will run along the rows of its reader's kernel
};

class reading_count {
public:
    FUSEL_DETAIL_NOINLINE explicit reading_count(planner& plans)
        : plans_(plans), g_(plans.g), totals_(g_.nodes.size()), newest_(g_.nodes.size(), none) {
        for (std::size_t first = 0; first < g_.outputs.size();) {
            const output_range pass = first_pass_of(g_, statement_from(g_, first));
            add_pass(pass);
            first = pass.end;
        }
        for (auto id = static_cast<node_id>(g_.nodes.size()); id-- > 0;)
            if (totals_[id].count > 0) hand_on(id);
    }

    const node_readings& operator[](node_id id) const { return totals_[id]; }

private:
    static constexpr std::uint32_t none = ~std::uint32_t{0};

    /// Values of `reading::indices`. Any other is the number of the view that has moved them, plus 2.
    static constexpr std::uint32_t own_positions = 0, epilogue = 1;

    struct reading {
        std::uint32_t kernel, indices;
        double elements;
        std::uint32_t earlier = none; ///< the same node's reading before this one
    };

    struct expected_kernel {
        shape size;
        std::uint32_t statement;
        node_id reduction = no_node;    ///< that it exists for, if any
        std::size_t row_axis = no_axis; ///< along which it reduces its own rows, if it does
    };

    planner& plans_;
    const array_graph& g_;
    small_vector<node_readings, 32> totals_;
    small_vector<std::uint32_t, 32> newest_; ///< of each node's readings
    small_vector<reading, 32> readings_;
    small_vector<expected_kernel, 4> kernels_;

    [[nodiscard]] double elements_of(node_id id) const { return static_cast<double>(g_.shape_of(id).count()); }

    /// A reading of all positions of a new kernel.
    reading new_kernel(const expected_kernel& kernel) {
        kernels_.push_back(kernel);
        return {static_cast<std::uint32_t>(kernels_.size() - 1), own_positions,
                static_cast<double>(kernel.size.count())};
    }

    void add_pass(output_range outputs) {
        const reading whole = new_kernel({shape_of_pass(g_, outputs), g_.outputs[outputs.first].statement});
        for (std::size_t k = outputs.first; k < outputs.end; ++k) {
            const node_id output = g_.outputs[k].node;
            const bool is_single = shape_of_output(g_, output).rank == 0;
            read_for_write(output, is_single ? reading{whole.kernel, epilogue, 1} : whole);
        }
    }

    void read_for_write(node_id write, const reading& where) {
        const array_node& n = g_.nodes[write];
        node_id first = n.in[0];
        if (n.kind != array_op::to_host) {
            for (; is_view(g_.nodes[first].kind); first = g_.nodes[first].in[0]) add(g_.nodes[first].in[1], where);
            first = g_.nodes[first].in[0]; // the source of a `copy`, if that is the root
        }
        for (const node_id input : {first, n.in[1], n.in[2]}) add(input, where);
    }

    FUSEL_DETAIL_NOINLINE void add(node_id id, reading added) {
        if (id == no_node) return;
        node_readings& total = totals_[id];
        ++total.uses;

        // Equal readings come close together, so only the latest few are compared.
        constexpr int most_compared = 16;
        bool is_new_kernel = true;
        std::uint32_t k = newest_[id];
        for (int compared = 0; k != none && compared < most_compared; ++compared, k = readings_[k].earlier) {
            if (readings_[k].kernel != added.kernel) continue;
            if (readings_[k].indices == added.indices) return;
            is_new_kernel = false;
        }
        ++total.count;
        total.kernels += is_new_kernel ? 1 : 0;
        total.elements += added.elements;
        added.earlier = std::exchange(newest_[id], static_cast<std::uint32_t>(readings_.size()));
        readings_.push_back(added);
    }

    /// The reading in which a node's own elements are computed.
    reading own_reading(node_id id) {
        reading own = readings_[newest_[id]];
        if (totals_[id].count > 1 || is_write(g_.nodes[id].kind)) own = reading_of_whole(id, own);
        own.elements = std::min(totals_[id].elements, elements_of(id));
        return own;
    }

    void hand_on(node_id id) {
        const array_node& n = g_.nodes[id];
        const operation_row& row = row_of(n.kind);
        if (row.group == op_class::leaf) return;

        reading own = own_reading(id);
        if (row.group == op_class::write) {
            own.elements = elements_of(n.in[0]);
            read_for_write(id, own);
            return;
        }
        const reading within = row.group == op_class::costly ? reading_within_costly(id, own) : own;
        for (std::size_t k = 0; k < n.in.size(); ++k) {
            const input_use use = row.inputs[k];
            if (n.in[k] == no_node || use == input_use::unread) continue;
            reading of_input = use == input_use::moved ? moved_by(id, own) : within;
            if (use == input_use::from_memory || use == input_use::reread) of_input = reading_of_whole(n.in[k], own);
            add(n.in[k], of_input);

            const bool is_gathered = n.kind == array_op::gather && use == input_use::moved;
            if (is_gathered || use == input_use::reread || use == input_use::from_memory)
                totals_[n.in[k]].is_read_irregularly = true;
            if (is_wide_product(id)) totals_[n.in[k]].is_tiled = true;
        }
    }

    [[nodiscard]] bool is_wide_product(node_id id) const {
        if (g_.nodes[id].kind != array_op::product) return false;
        const shape& size = g_.shape_of(id);
        return std::min(size.extents[size.rank - 2], size.extents[size.rank - 1]) >= tuning::least_wide_product;
    }

    [[nodiscard]] reading moved_by(node_id view, reading own) const {
        if (own.indices == epilogue || !only_adds_axes(view)) own.indices = view + 2;
        return own;
    }

    /// Where a costly node reads its inputs.
    reading reading_within_costly(node_id id, const reading& own) {
        const array_node& n = g_.nodes[id];
        if (n.kind == array_op::reduce || n.kind == array_op::axis_reduce) return reading_of_terms(id, own);
        return reading_of_whole(n.in[0], own);
    }

    /// A reading of all of a node, by a new kernel in the statement of another reading.
    reading reading_of_whole(node_id id, const reading& other) {
        reading whole = new_kernel({g_.shape_of(id), kernels_[other.kernel].statement});
        if (g_.shape_of(id).rank == 0) whole.indices = epilogue;
        return whole;
    }

    /// Whether a view leaves each element at the indices that it had, as `keepdims` and `expand_dims` do.
    [[nodiscard]] bool only_adds_axes(node_id id) const {
        if (g_.nodes[id].kind != array_op::view) return false;
        const auto view = g_.attributes<view_attributes>(id);
        const shape& source = g_.shape_of(g_.nodes[id].in[0]);
        for (std::size_t axis = 0, least_driver = 0; axis < source.rank; ++axis) {
            const view_attributes::route& route = view.routes[axis];
            const bool keeps_order = route.driver != no_axis && route.driver >= least_driver;
            if (!keeps_order || route.offset != 0 || route.step != 1) return false;
            least_driver = route.driver + 1;
        }
        return true;
    }

    /// Where a reduction reads its source: in its reader's kernel, in that of a sibling, or in one of its own.
    reading reading_of_terms(node_id id, const reading& own) {
        const node_id source = g_.nodes[id].in[0];
        if (joins_reader(id, own)) return {own.kernel, own_positions, elements_of(source)};

        constexpr std::size_t most_searched = 16;
        const std::uint32_t statement = kernels_[own.kernel].statement;
        const std::size_t oldest = kernels_.size() - std::min(kernels_.size(), most_searched);
        for (std::size_t k = kernels_.size(); k-- > oldest;) {
            const expected_kernel& known = kernels_[k];
            if (known.reduction != no_node && known.statement == statement && plans_.are_siblings(id, known.reduction))
                return {static_cast<std::uint32_t>(k), own_positions, elements_of(source)};
        }
        return new_kernel({g_.shape_of(source), statement, id});
    }

    /// Whether a reduction will run in the kernel that needs it. That kernel then has the reduction's shape or axis.
    bool joins_reader(node_id id, const reading& own) {
        if (totals_[id].count > 1) return false;
        expected_kernel& reader = kernels_[own.kernel];
        const shape& terms = g_.shape_of(g_.nodes[id].in[0]);
        if (g_.nodes[id].kind == array_op::reduce) {
            if (own.indices != epilogue) return false;
            if (reader.size.rank == 0) reader.size = terms;
            return reader.size == terms;
        }

        const std::size_t axis = g_.attributes<reduce_attributes>(id).axis;
        const bool has_shape = reader.size == terms || reader.size.count() == g_.shape_of(id).count();
        const bool has_axis = reader.row_axis == no_axis || reader.row_axis == axis;
        const bool takes_rows = own.indices == own_positions && reader.reduction == no_node;
        if (!has_shape || !has_axis || !takes_rows || !plans_.rules[array_op::axis_reduce].suits_rows(plans_, id))
            return false;
        reader.row_axis = axis;
        totals_[id].joins_rows = true;
        return true;
    }
};

} // namespace fusel::detail
