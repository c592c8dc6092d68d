#pragma once

// Forward mode. Each active array has a second one for its tangent, and each statement that reads one gets further
// outputs, which write the tangents of its targets. Nothing is kept from one statement to the next but those arrays.

#include <fusel/derivative/differentiator.hpp>
#include <fusel/derivative/watched_arrays.hpp>
#include <fusel/exec/whole_scatters.hpp>

#include <algorithm>
#include <cstddef>
#include <utility>

namespace fusel::detail::derivative {

class forward_mode final : public differentiator {
public:
    using differentiator::differentiator;

    void add_input(const storage& data, type of, storage tangent) {
        if (data.size() == 0) return;
        if (arrays_.find(data) != nullptr)
            fail<invalid_argument>({"a container is among the inputs of jvp twice; add its tangents"});
        entry& input = arrays_.add(data);
        input.form->learn_number(real_part(of));
        input.state = std::move(tangent);
    }

    /// Null if the array does not depend on an input.
    [[nodiscard]] const storage* find_tangent(const storage& data) const {
        const entry* known = arrays_.find(data);
        return known != nullptr ? &known->state : nullptr;
    }

    void before_other_use(const block& used, data_use use) override {
        const entry* known = arrays_.find(used);
        if (known == nullptr) return;
        check_other_use(use);
        if (use != data_use::read) arrays_.remove(*known);
    }

    void follow_solution(const solved_system& system) override {
        const storage tangent = system.invert(*find_tangent(*system.residual));
        entry& solution = arrays_.add(*system.solution);
        solution.form->learn_number(real_part(system.of));
        solution.state = solution.form->copy_of(tangent);
    }

private:
    using entry = watched_arrays<storage>::entry;
    watched_arrays<storage> arrays_; // the active ones, with their tangents

    [[nodiscard]] const array_form* active_form(const storage& data) const override {
        const entry* known = arrays_.find(data);
        return known != nullptr ? known->form.get() : nullptr;
    }

    void before_unknown_write(const storage& data) override {
        if (const entry* known = arrays_.find(data)) arrays_.remove(*known);
    }

    void run_formulas(statement& original) override {
        arrays_.forget_dead([](const entry& each) { return each.is_dead(0); });
        const active_forms forms = active_forms_of(original);
        if (std::count(forms.begin(), forms.end(), nullptr) == static_cast<std::ptrdiff_t>(forms.size())) {
            original.run();
            return;
        }

        statement s;
        copy_statement(original, s);
        const activity is_active = activity_of(s, forms);
        check_keeps_derivatives(s, is_active, forms);
        forward_pass tangents(s, is_active);
        find_tangents(s, tangents);

        const small_vector<std::size_t> becoming_constant = add_tangent_outputs(original, s, tangents);
        s.run();
        original.results = s.results;
        for (const std::size_t array : becoming_constant) before_unknown_write(*s.arrays[array]);
    }

    void find_tangents(statement& s, forward_pass& tangents) const {
        for (node_id id = 0; id < tangents.is_active.size(); ++id) {
            if (!tangents.is_active[id] || !names_array(s.nodes[id].kind)) continue;
            entry& known = *arrays_.find(*s.arrays[s.array_of(id).array]);
            known.form->learn_from(s, id);
            known.state.pattern = s.arrays[s.array_of(id).array]->pattern;
            const term leaf{&s, of_array(s, id, s.number_of(known.state))};
            tangents.set(id, s.nodes[id].kind == array_op::data ? leaf.as(computed_type(leaf.of())) : leaf);
        }
        small_vector<node_id> values;
        for (const array_output& output : s.outputs) values.push_back(value_of_output(s, output.node));
        tangents.run(values);
    }

    /// Returns the active arrays that the statement replaces by values which depend on no input.
    small_vector<std::size_t> add_tangent_outputs(const statement& original, statement& s,
                                                  const forward_pass& tangents) {
        small_vector<char> gets_tangent(original.arrays.size());
        for (const array_output& output : original.outputs) {
            const std::size_t array = array_written_by(s, output.node);
            if (array == no_array) continue;
            const term value{&s, value_of_output(s, output.node)};
            if (tangents[value]) gets_tangent[array] = 1;
        }

        small_vector<std::size_t> becoming_constant;
        s.outputs.clear();
        for (const array_output& output : original.outputs) {
            s.outputs.push_back(output);
            const std::size_t array = array_written_by(s, output.node);
            const bool writes_floating_elements = array != no_array && is_differentiable(s.nodes[output.node].of) &&
                                                  shape_of_output(s, output.node).count() > 0;
            if (!writes_floating_elements) continue;
            const bool was_active = active_form(*s.arrays[array]) != nullptr;
            if (gets_tangent[array] == 0 && was_active && replaces_array(original, array))
                becoming_constant.push_back(array);
            else if (gets_tangent[array] != 0 || was_active)
                add_tangent_output(s, output.node, tangents);
        }
        return becoming_constant;
    }

    void add_tangent_output(statement& s, node_id output, const forward_pass& tangents) {
        const array_node write = s.nodes[output];
        const storage& target = *s.arrays[array_written_by(s, output)];
        entry* known = arrays_.find(target);
        if (known == nullptr) known = &arrays_.add(target);
        known->form->learn_from(s, root_of(s, write.in[0]));
        if (!known->state.ctx) known->state = known->form->zeros();

        const node_id place = place_in_array(s, write.in[0], s.number_of(known->state));
        s.add_output(s.write(write.kind, place, tangents.or_zero({&s, write.in[1]}).as(write.of).id));

        // Of equal indices, the one whose value wins must give the tangent too.
        if (write.kind == array_op::update) keep_scattered_elements_whole(s, s.outputs.size() - 2);
    }
};

} // namespace fusel::detail::derivative
