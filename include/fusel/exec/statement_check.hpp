#pragma once

// `FUSEL_CHECK`: a statement is examined for new NaNs before it runs, and for bad indices right afterwards.
//
// No kernel is changed for this. A second statement over the same graph, the *probe*, computes the values that the
// first would store, and the host looks through them. Only once it has found a NaN does it fetch the operands too. A
// NaN is *new* if no operand brings one from memory or from a host number at that position.
//
// The statement's own kernel reports a bad index, but not where it was. So a probe first computes each gather's
// indices.
//
// Under MPI every process gets all values, so all raise the same error.

#include <fusel/base/floating.hpp>
#include <fusel/exec/statement_class.hpp>
#include <fusel/graph/node_walk.hpp>
#include <fusel/graph/places.hpp>
#include <fusel/runtime/context_state.hpp>
#include <fusel/runtime/transfer.hpp>

#include <array>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <string>

namespace fusel::detail {

/// The elements of some of a statement's nodes, row by row, on the host.
class node_values {
public:
    FUSEL_DETAIL_COLD explicit node_values(const statement& s) {
        static_cast<array_graph&>(probe_) = s;
        probe_.outputs.clear();
        probe_.ctx = s.ctx;
        probe_.rules = s.rules;
        probe_.libraries = s.libraries;
        probe_.arrays = s.arrays;
        probe_.guests = s.guests;
    }

    /// Asks for a node's elements at the positions of a shape that it fits. The requests are numbered from 0.
    FUSEL_DETAIL_COLD void request(node_id id, const shape& positions) {
        const type of = probe_.nodes[id].of;
        const node_id values = probe_.flatten(probe_.broadcast(id, positions.rank == 0 ? shape::line(1) : positions));
        const storage& data =
            probe_.temporaries.emplace_back(make_line(*probe_.ctx, size_of(of), probe_.shape_of(values).count()));
        probe_.store(probe_.elements(data, of), values);
        requests_.push_back({of, bytes_.size(), data.size()});
        bytes_.extend(data.bytes());
    }

    /// Computes all that was requested, and waits for it.
    FUSEL_DETAIL_COLD void fetch() {
        if (requests_.empty()) return;
        probe_.run_now();
        for (std::size_t k = 0; k < requests_.size(); ++k)
            download(probe_.temporaries[k], 0, &bytes_[requests_[k].first_byte], probe_.temporaries[k].bytes());
    }

    [[nodiscard]] std::size_t count(std::size_t number) const { return requests_[number].count; }

    [[nodiscard]] host_number at(std::size_t number, std::size_t position) const {
        const requested& values = requests_[number];
        return number_at(values.of, &bytes_[values.first_byte + position * size_of(values.of)]);
    }

    [[nodiscard]] bool is_nan_at(std::size_t number, std::size_t position) const {
        const host_number value = at(number, position);
        return is_nan(value.real) || is_nan(value.imag);
    }

    [[nodiscard]] FUSEL_DETAIL_NOINLINE bool has_nan(std::size_t number) const {
        for (std::size_t position = 0; position < count(number); ++position)
            if (is_nan_at(number, position)) return true;
        return false;
    }

private:
    struct requested {
        type of;
        std::size_t first_byte, count;
    };
    statement probe_;
    small_vector<requested> requests_;
    small_vector<char> bytes_;
};

class statement_check {
public:
    explicit statement_check(statement& s) : s_(s) {}

    /// Runs the statement, and waits if it checks indices. Throws `out_of_range`, or `not_a_number` before it has run.
    FUSEL_DETAIL_COLD void run() {
        const std::string bad_index = describe_first_bad_index(); // the statement may overwrite its own indices
        try {
            if (!nans_expected::at_current_line()) refuse_new_nans();
            s_.run_now();
            if (s_.ctx->faults.concern_this_thread()) s_.ctx->after_wait();
        } catch (const out_of_range&) {
            if (bad_index.empty()) throw; // it was a pointer's, within a function
            fail<out_of_range>({bad_index});
        }
    }

private:
    statement& s_;

    FUSEL_DETAIL_COLD static std::string describe_real(double value, bool is_single) {
        if (is_nan(value)) return "nan";
        std::array<char, 32> text{};
        char* const last = &text.back();
        const std::to_chars_result written = is_single ? std::to_chars(text.data(), last, static_cast<float>(value))
                                                       : std::to_chars(text.data(), last, value);
        return {text.data(), written.ptr};
    }

    FUSEL_DETAIL_COLD static std::string describe_number(const host_number& number) {
        if (is_signed_integer(number.of)) return concat({static_cast<std::int64_t>(number.integer)});
        if (is_integer(number.of)) return concat({number.integer});
        const bool is_single = !is_double_precision(number.of);
        if (!is_complex(number.of)) return describe_real(number.real, is_single);
        return concat({"(", describe_real(number.real, is_single), ", ", describe_real(number.imag, is_single), ")"});
    }

    /// Such as `position (3, 4) of 10 x 20`.
    FUSEL_DETAIL_COLD static std::string describe_position(std::size_t position, const shape& positions) {
        std::string indices;
        std::size_t step = positions.count();
        for (std::size_t axis = 0; axis < positions.rank; ++axis) {
            step /= positions.extents[axis];
            append_item(indices, {position / step % positions.extents[axis]});
        }
        return concat(
            {"position ", positions.rank > 1 ? concat({"(", indices, ")"}) : indices, " of ", to_string(positions)});
    }

    FUSEL_DETAIL_COLD static std::string remark_on_line() {
        return concat({line_remark, describe(lines_at_work()), ")"});
    }

    /// The message for the first bad index of any gather; empty if there is none.
    [[nodiscard]] FUSEL_DETAIL_COLD std::string describe_first_bad_index() const {
        const small_vector<char> is_used = nodes_in_use(s_);
        std::string message;
        for (node_id id = 0; id < is_used.size() && message.empty(); ++id) {
            if (is_used[id] == 0) continue;
            if (s_.nodes[id].kind == array_op::gather) message = check_gather(id);
            if (is_builtin(s_, id, interned<along_next_axis>())) message = check_paired_index(id);
        }
        return message;
    }

    [[nodiscard]] FUSEL_DETAIL_COLD std::string check_paired_index(node_id folding) const {
        const array_node& n = s_.nodes[folding];
        const auto extent = static_cast<std::size_t>(s_.scalars[s_.nodes[n.in[2]].scalar()].bits[0]);
        return describe_bad_index(n.in[1], s_.shape_of(folding), extent);
    }

    [[nodiscard]] FUSEL_DETAIL_COLD std::string check_gather(node_id gather) const {
        const auto details = s_.attributes<gather_attributes>(gather);
        if (details.boundary != boundary_rule::check) return {};
        const shape& source = s_.shape_of(s_.nodes[gather].in[0]);
        const std::size_t extent = source.extents[source.rank == 1 ? 0 : std::size_t{details.axis}];
        return describe_bad_index(s_.nodes[gather].in[1], s_.shape_of(gather), extent);
    }

    [[nodiscard]] FUSEL_DETAIL_COLD std::string describe_bad_index(node_id given, const shape& positions,
                                                                   std::size_t extent) const {
        if (positions.rank == 0 || positions.count() == 0) return {};
        node_values indices(s_);
        indices.request(given, positions);
        indices.fetch();
        for (std::size_t position = 0; position < indices.count(0); ++position)
            if (const host_number index = indices.at(0, position); index.integer >= extent)
                return concat({"a statement met the index ", describe_number(index), ", outside a size of ", extent,
                               ", at ", describe_position(position, positions), remark_on_line()});
        return {};
    }

    [[nodiscard]] bool can_be_nan(node_id id) const {
        const array_node& n = s_.nodes[id];
        return is_number(n) && !is_integer(computed_type(n.of));
    }

    static bool is_number(const array_node& n) {
        return n.of != type::own && n.kind != array_op::argument && n.kind != array_op::pointer &&
               n.kind != array_op::address;
    }

    /// Whether a node may make a NaN of other numbers. One that only loads or moves elements cannot.
    [[nodiscard]] FUSEL_DETAIL_COLD bool can_make_nan(node_id id) const {
        if (id == no_node || !can_be_nan(id)) return false;
        while (is_view(s_.nodes[id].kind)) id = s_.nodes[id].in[0];
        const array_op kind = s_.nodes[id].kind;
        const bool sorts = kind == array_op::sort || kind == array_op::merge || kind == array_op::line_sort ||
                           kind == array_op::result;
        return !sorts && row_of(kind).group != op_class::leaf;
    }

    /// Throws `not_a_number` if the statement would store a new NaN, or give one to the host.
    FUSEL_DETAIL_COLD void refuse_new_nans() const {
        node_values stored(s_);
        small_vector<node_id> writes;
        for (const array_output& output : s_.outputs) {
            const array_op kind = s_.nodes[output.node].kind;
            const bool takes_all_values =
                kind == array_op::update || kind == array_op::scatter_add || kind == array_op::to_host;
            const shape& positions = shape_of_output(s_, output.node);
            if (!takes_all_values || !can_make_nan(value_of_output(s_, output.node)) || is_empty(positions)) continue;
            stored.request(value_of_output(s_, output.node), positions);
            writes.push_back(output.node);
        }
        stored.fetch();
        for (std::size_t k = 0; k < writes.size(); ++k) {
            if (!stored.has_nan(k)) continue;
            const std::string origin = find_new_nan(value_of_output(s_, writes[k]), shape_of_output(s_, writes[k]));
            if (!origin.empty()) fail<not_a_number>({"a statement computed a NaN", origin, remark_on_line()});
        }
    }

    static bool is_empty(const shape& positions) { return positions.rank > 0 && positions.count() == 0; }

    /// What an elementwise formula works on: its loads, host numbers, views and costly nodes.
    [[nodiscard]] FUSEL_DETAIL_COLD small_vector<node_id, 64> operands_of(node_id formula) const {
        small_vector<node_id, 64> operands;
        node_walk walk(s_);
        walk.reach(formula);
        for (node_id id = walk.next(); id != no_node; id = walk.next()) {
            const operation_row& row = row_of(s_.nodes[id].kind);
            if (row.group == op_class::elementwise && row.inputs[0] == input_use::in_step)
                walk.reach_inputs(id);
            else
                operands.push_back(id);
        }
        sort_nodes(operands);
        return operands;
    }

    /// Whether any array or host number that a node needs has a NaN, at whatever position.
    [[nodiscard]] FUSEL_DETAIL_COLD bool reads_nan(node_id reader) const {
        node_walk walk(s_);
        walk.reach(reader);
        for (node_id id = walk.next_needed(); id != no_node; id = walk.next_needed()) {
            const array_node& n = s_.nodes[id];
            if (n.kind == array_op::pointer && has_nan(*s_.arrays[s_.array_of(id).array], n.of)) return true;
            if (row_of(n.kind).group != op_class::leaf || !can_be_nan(id) || is_empty(s_.shape_of(id))) continue;
            node_values leaf(s_);
            leaf.request(id, s_.shape_of(id));
            leaf.fetch();
            if (leaf.has_nan(0)) return true;
        }
        return false;
    }

    [[nodiscard]] FUSEL_DETAIL_COLD bool has_nan(const storage& data, type of) const {
        if (!is_floating(real_part(of)) || data.size() == 0) return false;
        statement whole;
        const node_id elements = whole.elements(data, of);
        whole.ctx = s_.ctx;
        whole.guests = s_.guests;
        node_values values(whole);
        values.request(elements, whole.shape_of(elements));
        values.fetch();
        return values.has_nan(0);
    }

    /// Says where a value first has a NaN that it has not read, and what it read there. It is empty if there is none.
    [[nodiscard]] FUSEL_DETAIL_COLD std::string find_new_nan(node_id value, const shape& positions) const {
        node_values values(s_);
        small_vector<node_id> operands;
        for (const node_id id : operands_of(value)) {
            if (!is_number(s_.nodes[id])) {
                if (reads_nan(id)) return {}; // a function may have read it, through a pointer
                continue;
            }
            operands.push_back(id);
            values.request(id, positions);
        }
        values.request(value, positions);
        const std::size_t result = operands.size(); // the number of that last request
        values.fetch();

        // An operand's NaN excuses the result's only if it was read. A view or a reduction may also have made its own.
        small_vector<char> passes_nan_on;
        for (std::size_t k = 0; k < operands.size(); ++k)
            passes_nan_on.push_back(values.has_nan(k) && reads_nan(operands[k]) ? 1 : 0);
        for (std::size_t position = 0; position < values.count(result); ++position) {
            bool is_new = values.is_nan_at(result, position);
            for (std::size_t k = 0; is_new && k < operands.size(); ++k)
                is_new = passes_nan_on[k] == 0 || !values.is_nan_at(k, position);
            if (is_new) return describe_nan(operands, values, position, positions);
        }
        return {};
    }

    [[nodiscard]] FUSEL_DETAIL_COLD std::string describe_nan(const small_vector<node_id>& operands,
                                                             const node_values& values, std::size_t position,
                                                             const shape& positions) const {
        const std::string place = positions.rank > 0 ? " at " + describe_position(position, positions) : "";
        std::string elements, numbers;
        for (std::size_t k = 0; k < operands.size(); ++k) {
            if (values.is_nan_at(k, position)) return describe_nan_within(operands[k], place);
            append_item(s_.shape_of(operands[k]).rank > 0 ? elements : numbers,
                        {describe_number(values.at(k, position))});
        }
        return concat({place, elements.empty() ? "" : ", from the elements ", elements,
                       numbers.empty() ? "" : ", with the numbers ", numbers});
    }

    /// A view or a costly node has a NaN, and has read none. It was made there, or in a formula that the node reads.
    [[nodiscard]] FUSEL_DETAIL_COLD std::string describe_nan_within(node_id id, const std::string& place) const {
        const std::string_view name =
            s_.nodes[id].kind == array_op::reduce ? "reduction" : row_of(s_.nodes[id].kind).name;
        for (const node_id input : s_.nodes[id].in) {
            if (!can_make_nan(input) || is_empty(s_.shape_of(input))) continue;
            const std::string origin = find_new_nan(input, s_.shape_of(input));
            if (!origin.empty()) return concat({" in the operand of its ", name, origin});
        }
        return concat({place, " in its ", name, ", perhaps from an infinity"});
    }
};

} // namespace fusel::detail
