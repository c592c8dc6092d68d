#pragma once

// What the two modes have in common. Each watches a thread's statements while the body runs, and knows which arrays
// depend on an input. It sees to it that no derivative is lost on the way: such a value may not leave for the host, or
// reach anything that is no statement.

#include <fusel/derivative/array_form.hpp>
#include <fusel/derivative/rules.hpp>
#include <fusel/exec/statement_watcher.hpp>

#include <cstddef>
#include <cstdint>
#include <span>

namespace fusel::detail::derivative {

[[noreturn]] inline void fail_to_leave_for_host() {
    fail<invalid_argument>(
        {"a value that depends on an input leaves for the host, so its derivative would be lost; use a "
         "lazy reduction or a scalar, or say that this is meant with stop_gradient"});
}

[[noreturn]] inline void fail_outside_statements() {
    fail<invalid_argument>(
        {"a container that depends on an input is used by something that has no derivative, such as a "
         "hand-written kernel, map, buffer or a copy from the host into a part of it; if that is "
         "meant, use a copy of stop_gradient of it"});
}

/// For each array of a statement, the form that it has if it is active; else null.
using active_forms = small_vector<const array_form*>;

inline activity activity_of(statement& s, const active_forms& arrays) {
    return {s, [&](node_id id) { return names_array(s.nodes[id].kind) && arrays[s.array_of(id).array] != nullptr; }};
}

/// Throws if a statement would lose a derivative.
inline void check_keeps_derivatives(const statement& s, const activity& is_active, const active_forms& arrays) {
    for (const array_output& output : s.outputs) {
        const array_node& write = s.nodes[output.node];
        if (write.kind == array_op::to_host && is_active[write.in[0]]) fail_to_leave_for_host();
        if (write.kind == array_op::compact && is_active[write.in[1]])
            fail_without_derivative("compress or reduce_by_key", rule_of(array_op::compact).refusal);
    }

    // An integer among floating members of a struct is fine, but the bits of a floating number are not.
    const small_vector<char> is_used = nodes_in_use(s);
    for (node_id id = 0; id < s.nodes.size(); ++id) {
        if (is_used[id] == 0 || s.nodes[id].kind != array_op::data || is_differentiable(s.nodes[id].of)) continue;
        const std::size_t array = s.array_of(id).array;
        const bool is_member = s.attributes<data_attributes>(id).steps[0] > 1 || s.shape_of(id).rank != 1;
        const bool is_of_struct = is_member && size_of(s.nodes[id].of) < s.arrays[array]->element_bytes;
        if (arrays[array] != nullptr && !is_of_struct) fail_without_derivative("reinterpret");
    }
}

class differentiator : public statement_watcher {
public:
    explicit differentiator(entry_locator locate) : locate_(locate) {}

    [[nodiscard]] bool follows(const storage& data) const final { return active_form(data) != nullptr; }

    storage sparse_values(const storage& like, const storage& keys, const storage& given, type of) final {
        return values_in_slots(like, places_of(like, locate_), keys, given, of);
    }

    void run(statement& s) final {
        const array_op kind = s.nodes[s.outputs[0].node].kind;
        if (is_paused()) {
            run_without_derivative(s);
            return;
        }
        if (kind == array_op::custom)
            run_custom_kernel(s);
        else if (!is_done_by_driver(kind))
            run_formulas(s);
        else if (!runs_as_assignments(s))
            run_without_derivative(s);
    }

protected:
    [[nodiscard]] entry_locator locator() const { return locate_; }

    /// Throws if this use of an active array, by something that is no statement, would lose its derivative.
    void check_other_use(data_use use) const {
        if (is_paused()) return;
        if (use == data_use::read) fail_to_leave_for_host();
        if (use == data_use::change) fail_outside_statements();
    }

    /// Null unless the array depends on an input.
    [[nodiscard]] virtual const array_form* active_form(const storage& data) const = 0;

    /// Runs a statement that is no fill or copy by the driver, and sees to its derivative.
    virtual void run_formulas(statement& s) = 0;

    /// Goes before a write to an array that this object cannot follow. The array is not active afterwards.
    virtual void before_unknown_write(const storage& data) = 0;

    [[nodiscard]] active_forms active_forms_of(const statement& s) const {
        active_forms forms;
        for (const storage* data : s.arrays) forms.push_back(active_form(*data));
        return forms;
    }

private:
    entry_locator locate_;

    void run_without_derivative(statement& s) {
        for (const array_output& output : s.outputs)
            if (const std::size_t array = array_written_by(s, output.node); array != no_array)
                before_unknown_write(*s.arrays[array]);
        s.run();
    }

    void run_custom_kernel(statement& s) {
        for (const storage* data : s.arrays)
            if (active_form(*data) != nullptr)
                fail_without_derivative("a custom kernel", rule_of(array_op::custom).refusal);
        run_without_derivative(s);
    }

    /// A fill or a copy by the driver has no types. Where it touches an active array, this does it by assignments
    /// instead. Returns whether it has.
    bool runs_as_assignments(const statement& s) {
        const node_id output = s.outputs[0].node;
        const array_node& write = s.nodes[output];
        const storage& to = *s.arrays[array_written_by(s, output)];
        const storage* from = write.kind == array_op::copy_bytes ? s.arrays[s.array_of(write.in[1]).array] : nullptr;
        const bool fills_all = from == nullptr && s.shape_of(write.in[0]).count() == to.size();
        const array_form* source_form = from != nullptr ? active_form(*from) : nullptr;
        const array_form* form = source_form != nullptr ? source_form : active_form(to);
        if (form == nullptr || fills_all) return false;
        if (form->mixes_precisions())
            fail_without_derivative("a copy of structs that have members of several precisions", "assign each member");

        const type number = form->number();
        if (from == nullptr)
            fill_element_by_numbers(s, to, number);
        else
            copy_by_numbers(s.list_after<write_attributes>(output), *from, to, number);
        return true;
    }

    /// Each move has three words: its first byte in the source, its first in the target, and how many bytes it moves.
    void copy_by_numbers(std::span<const std::uint64_t> moves, const storage& from, const storage& to, type number) {
        for (std::size_t k = 0; k < moves.size(); k += 3) {
            const std::size_t source_byte = moves[k], target_byte = moves[k + 1], bytes = moves[k + 2];
            statement copy;
            const node_id source = numbers_at(copy, from, number, source_byte, bytes);
            copy.store(numbers_at(copy, to, number, target_byte, bytes), source);
            run_formulas(copy);
        }
    }

    /// A range of bytes of an array, as numbers.
    static node_id numbers_at(statement& s, const storage& data, type number, std::size_t first, std::size_t bytes) {
        const term all{&s, whole_node::flat(data, number).add_to(s, data)};
        return slice_along(all, 0, static_cast<std::int64_t>(first / size_of(number)), bytes / size_of(number)).id;
    }

    void fill_element_by_numbers(const statement& fill, const storage& to, type number) {
        const node_id place = fill.nodes[fill.outputs[0].node].in[0];
        const std::size_t first =
            static_cast<std::size_t>(fill.attributes<data_attributes>(place).offset) * to.element_bytes;
        statement s;
        for (std::size_t done = 0; done < to.element_bytes; done += size_of(number)) {
            const auto* bytes =
                reinterpret_cast<const std::byte*>(fill.scalars[done / sizeof(element_bits)].bits.data());
            const node_id value =
                s.scalar(computed_type(number), number_at(number, bytes + done % sizeof(element_bits)), done + 1);
            s.store(numbers_at(s, to, number, first + done, size_of(number)), s.convert(value, number));
        }
        run_formulas(s);
    }
};

/// A copy of a statement, to which a derivative can add nodes and outputs.
inline void copy_statement(const statement& from, statement& to) {
    static_cast<array_graph&>(to) = from;
    to.ctx = from.ctx;
    to.rules = from.rules;
    to.libraries = from.libraries;
    to.arrays = from.arrays;
    to.guests = from.guests;
}

/// A node like `leaf`, but of another array.
inline node_id of_array(statement& g, node_id leaf, std::uint32_t array) {
    array_node n = g.nodes[leaf];
    n.set_array({array});
    return g.add_changed(n);
}

/// The elements of another array that lie where `place` lies in its own.
inline node_id place_in_array(statement& g, node_id place, std::uint32_t array) {
    return with_root(g, place, of_array(g, root_of(g, place), array));
}

/// Whether a statement's outputs replace all of an array: by one write, or by one for each member of its elements.
inline bool replaces_array(const statement& s, std::size_t array) {
    const storage& data = *s.arrays[array];
    std::size_t covered_bytes = 0;
    for (const array_output& output : s.outputs) {
        const array_node& write = s.nodes[output.node];
        if (array_written_by(s, output.node) != array) continue;
        if (write.kind != array_op::update || is_scatter(s, write.in[0])) return false;
        covered_bytes += s.shape_of(write.in[0]).count() * size_of(write.of); // the targets do not overlap
    }
    const std::size_t elements = data.grid.pitch == 0 ? data.size() : data.grid.lines * data.grid.length;
    return covered_bytes == elements * data.element_bytes;
}

} // namespace fusel::detail::derivative
