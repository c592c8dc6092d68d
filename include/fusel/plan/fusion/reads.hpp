#pragma once

// Finds the versions of arrays that some outputs read, and how they read them.

#include <fusel/graph/source_size.hpp>
#include <fusel/plan/fusion/versions.hpp>

#include <cstddef>
#include <cstdint>

namespace fusel::detail {

inline constexpr std::uint32_t no_output = ~std::uint32_t{0};

/// For each node, the output whose value it reads back; `no_output` for most. A node *reads back* a write if it is the
/// same place in the version that the write makes, so that the written formula could stand for it.
class writer_map {
public:
    void add(node_id read_back, std::size_t output) {
        if (read_back >= outputs_.size()) outputs_.resize(read_back + 1, no_output);
        outputs_[read_back] = static_cast<std::uint32_t>(output);
    }

    std::uint32_t operator[](node_id id) const { return id < outputs_.size() ? outputs_[id] : no_output; }

private:
    small_vector<std::uint32_t> outputs_;
};

enum class read_manner : std::uint8_t {
    in_step,     ///< each position of the statement's kernel reads its own element
    in_epilogue, ///< a single value, for another single value
    elsewhere,   ///< at other positions, or in an earlier kernel
    as_base,     ///< a write changes only some elements of this version, and the others live on
};

struct array_read {
    array_version source;
    read_manner manner;
    std::uint32_t writer = no_output; ///< if it is read back by a node in the `writer_map`
};

/// The lines that a statement reduces, one for each of its positions, as `sum(a, axis(1))` does.
struct reduced_lines {
    shape terms; ///< of rank 0 if it reduces none
    std::size_t axis = no_axis;

    bool operator==(const reduced_lines&) const = default;
};

class read_finder {
public:
    // What the latest call of `find` has found.
    small_vector<array_read, 32> reads;
    shape positions; ///< that the outputs, and the reductions in their epilogue, run over
    reduced_lines lines;
    std::size_t node_count = 0;     ///< of their formulas
    bool has_epilogue = false;      ///< some of them are single values
    bool is_one_plain_pass = false; ///< they have one shape, and need no special kind of kernel but for those lines

    read_finder(const window_graph& window, const writer_map& writers)
        : window_(window), g_(window.g), writers_(writers) {}

    FUSEL_DETAIL_NOINLINE void find(output_range outputs) {
        ++search_;
        reads.clear();
        positions = shape_of_pass(g_, outputs);
        lines = {};
        node_count = 0;
        has_epilogue = false;
        is_one_plain_pass = true;
        for (std::size_t k = outputs.first; k < outputs.end; ++k) start_from(k);
        while (!waiting_.empty()) {
            const visit next = waiting_.back();
            waiting_.pop_back();
            look_at(next);
        }
    }

private:
    struct visit {
        node_id id;
        read_manner manner;
    };
    struct node_mark {
        std::uint32_t search = 0;
        std::uint32_t manners = 0; ///< a bit for each in which that search has reached the node
    };

    const window_graph& window_;
    const array_graph& g_;
    const writer_map& writers_;
    std::uint32_t search_ = 0;
    small_vector<node_mark> marks_;
    small_vector<visit> waiting_;

    void reach(node_id id, read_manner manner) {
        if (id == no_node) return;
        if (id >= marks_.size()) marks_.resize(g_.nodes.size());
        node_mark& mark = marks_[id];
        if (mark.search != search_) mark = {search_, 0};
        const std::uint32_t bit = 1U << static_cast<unsigned>(manner);
        if ((mark.manners & bit) == 0) waiting_.push_back({id, manner});
        mark.manners |= bit;
    }

    void start_from(std::size_t output) {
        const node_id write = window_.write_at(output);
        const bool is_single = shape_of_output(g_, write).rank == 0;
        const bool is_plain = g_.nodes[write].kind == array_op::to_host ? is_single : window_.is_plain_update(output);
        has_epilogue = has_epilogue || is_single;
        is_one_plain_pass = is_one_plain_pass && is_plain && fits_pass(g_, write, positions);

        const node_id value = value_of_output(g_, write);
        reach(value, is_single ? read_manner::in_epilogue : in_step_if_it_fits(value));
        if (g_.nodes[write].kind == array_op::to_host) return;

        node_id place = window_.place_at(output);
        for (; is_view(g_.nodes[place].kind); place = g_.nodes[place].in[0])
            reach(g_.nodes[place].in[1], read_manner::elsewhere);
        reads.push_back({g_.array_of(place), read_manner::as_base});
    }

    [[nodiscard]] read_manner in_step_if_it_fits(node_id id) const {
        const shape& size = g_.shape_of(id);
        return size.rank > 0 && size == positions ? read_manner::in_step : read_manner::elsewhere;
    }

    void look_at(visit current) {
        const array_node& n = g_.nodes[current.id];
        node_count += source_size(g_, current.id);
        if (writers_[current.id] != no_output || names_array(n.kind)) {
            reads.push_back({g_.array_of(root_of(g_, current.id)), current.manner, writers_[current.id]});
            return;
        }
        if (n.kind == array_op::reduce && current.manner == read_manner::in_epilogue) {
            if (positions.rank == 0) positions = g_.shape_of(n.in[0]);
            is_one_plain_pass = is_one_plain_pass && positions == g_.shape_of(n.in[0]);
            reach(n.in[0], in_step_if_it_fits(n.in[0]));
            reach(n.in[1], read_manner::elsewhere);
            return;
        }

        if (!suits_plain_pass(current)) is_one_plain_pass = false;
        for (std::size_t k = 0; k < n.in.size(); ++k)
            if (n.in[k] != no_node) reach(n.in[k], manner_of_input(current, k));
    }

    /// It notes the `lines` of the first reduction along an axis. Any other must have the same.
    bool suits_plain_pass(visit current) {
        const array_node& n = g_.nodes[current.id];
        if (n.kind == array_op::axis_reduce && current.manner == read_manner::in_step) {
            const reduced_lines own{g_.shape_of(n.in[0]), g_.attributes<reduce_attributes>(current.id).axis};
            if (lines.terms.rank == 0) lines = own;
            return lines == own;
        }
        const bool joins_any_kernel = n.kind == array_op::reduce || n.kind == array_op::sparse_product;
        return joins_any_kernel || (!is_costly(n.kind) && !is_write(n.kind));
    }

    [[nodiscard]] read_manner manner_of_input(visit reader, std::size_t k) const {
        const array_node& n = g_.nodes[reader.id];
        if (row_of(n.kind).inputs[k] != input_use::in_step) return read_manner::elsewhere;
        return reader.manner == read_manner::in_step ? in_step_if_it_fits(n.in[k]) : reader.manner;
    }
};

} // namespace fusel::detail
