#pragma once

// The way forward in reverse mode: it runs the body's statements, and writes them on a tape.

#include <fusel/derivative/tape.hpp>
#include <fusel/derivative/taped_operator.hpp>
#include <fusel/derivative/watched_arrays.hpp>
#include <fusel/exec/statement_key.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

namespace fusel::detail::derivative {

/// The adjoints of a context's recent statements. A new one takes the place of any other with the same hash.
class adjoint_cache {
public:
    std::shared_ptr<const statement_adjoint> adjoint_of(const statement& s, const active_forms& forms) {
        key_words key;
        s.write_key(key);
        key.push_back(s.ctx->reproducible ? 1 : 0);
        for (std::size_t k = 0; k < forms.size(); ++k) {
            const storage& data = *s.arrays[k];
            for (const std::size_t word :
                 {data.element_bytes, data.size(), data.grid.length, std::size_t{forms[k] != nullptr}})
                key.push_back(word);
        }

        const std::span<const std::uint64_t> words(key.data(), key.size());
        entry& place = entries_[plan_cache::hash_of(words) % entries_.size()];
        const std::lock_guard lock(mutex_);
        if (!std::equal(words.begin(), words.end(), place.key.begin(), place.key.end()))
            place = {{words.begin(), words.end()},
                     std::make_shared<statement_adjoint>(adjoint_builder(s, forms).build())};
        return place.adjoint;
    }

private:
    static constexpr std::size_t capacity = 4096;

    struct entry {
        std::vector<std::uint64_t> key;
        std::shared_ptr<const statement_adjoint> adjoint;
    };
    std::mutex mutex_;
    std::vector<entry> entries_{capacity};
};

class recording final : public differentiator {
public:
    recording(tape& written, adjoint_cache& adjoints, entry_locator locate)
        : differentiator(locate), tape_(written), adjoints_(adjoints) {}

    /// The value that an array has now; `no_taped_value` if it has no elements.
    value_number value_in(const storage& data) { return data.size() == 0 ? no_taped_value : watch(data).state.current; }

    value_number add_input(const storage& data, type of) {
        if (data.size() == 0) return no_taped_value;
        entry& input = watch(data);
        input.form->learn_number(real_part(of));
        tape_.values[input.state.current].is_active = true;
        return input.state.current;
    }

    void before_other_use(const block& used, data_use use) override {
        entry* known = arrays_.find(used);
        if (known == nullptr) return;
        if (tape_.values[known->state.current].is_active) check_other_use(use);
        if (use != data_use::read) forget_before_write(*known);
    }

    void follow_solution(const solved_system& system) override {
        const std::shared_ptr<taped_operator> a = record_operator(system);
        taped_statement taped;
        taped.kind = std::make_shared<statement_adjoint>();
        for (value_number number = 0; number < a->recorded.values.size(); ++number) {
            taped_value& value = a->recorded.values[number];
            if (!value.is_read_by_adjoint) a->recorded.let_go(value);
            if (!value.is_shared()) continue;
            a->borrowed.push_back(number);
            taped.before.push_back(note_read(watch(*value.held), *value.held, true));
            value.held.reset();
        }

        before_unknown_write(*system.solution); // its new value cannot be computed again
        taped.solve = std::make_unique<taped_solve>();
        taped.solve->residual = value_in(*system.residual);
        taped.solve->solution = add_input(*system.solution, system.of);
        taped.solve->adjoint = [a](const storage& cotangent, std::span<const storage* const> operands) {
            return a->solve_transposed(cotangent, operands);
        };
        tape_.statements.push_back(std::move(taped));
    }

private:
    struct array_state {
        value_number current = no_taped_value;
    };
    using entry = watched_arrays<array_state>::entry;

    tape& tape_;
    adjoint_cache& adjoints_;
    watched_arrays<array_state> arrays_; // all that a statement has used

    std::shared_ptr<taped_operator> record_operator(const solved_system& system) {
        auto a = std::make_shared<taped_operator>();
        a->solver = system.make_lasting_solver();
        recording recorder(a->recorded, adjoints_, locator());
        a->argument = recorder.add_input(*system.solution, system.of);
        storage product;
        run_watched(*system.solution->ctx, recorder, [&] { product = system.apply(*system.solution); });
        a->product = recorder.value_in(product);
        return a;
    }

    value_number new_value(const std::shared_ptr<array_form>& form, std::size_t bytes) {
        taped_value& added = tape_.values.emplace_back();
        added.form = form;
        added.bytes = bytes;
        return tape_.values.size() - 1;
    }

    entry& watch(const storage& data) {
        if (entry* known = arrays_.find(data)) return *known;
        entry& added = arrays_.add(data);
        added.state.current = new_value(added.form, data.bytes());
        return added;
    }

    [[nodiscard]] const array_form* active_form(const storage& data) const override {
        const entry* known = arrays_.find(data);
        return known != nullptr && tape_.values[known->state.current].is_active ? known->form.get() : nullptr;
    }

    /// Gives the tape a copy of an array's value, if it holds that in the array's own memory.
    void copy_if_shared(const entry& array) {
        taped_value& value = tape_.values[array.state.current];
        if (value.is_shared()) tape_.keep(value, array.form->copy_of(*value.held));
    }

    void forget_before_write(const entry& array) {
        copy_if_shared(array);
        arrays_.remove(array);
    }

    void before_unknown_write(const storage& data) override {
        if (const entry* known = arrays_.find(data)) forget_before_write(*known);
    }

    void forget_dead_arrays() {
        arrays_.forget_dead([&](const entry& array) {
            taped_value& value = tape_.values[array.state.current];
            const bool is_shared = value.is_shared();
            if (!array.is_dead(is_shared ? 1 : 0)) return false;
            if (is_shared) tape_.take_ownership(value);
            return true;
        });
    }

    void hold(entry& array, const storage& data) {
        tape::share(tape_.values[array.state.current], data);

        // A user who has the buffer may write to it unseen.
        if (data.wrapped || array.blocks[0]->is_exposed()) copy_if_shared(array);
    }

    void run_formulas(statement& s) override {
        forget_dead_arrays();
        tape_.keep_within_limit();

        if (std::any_of(s.arrays.begin(), s.arrays.end(), [&](const storage* data) { return follows(*data); }))
            add_entry_places(s, locator());

        taped_statement taped;
        taped.kind = adjoints_.adjoint_of(s, active_forms_of(s));
        for (const array_graph::host_scalar& scalar : s.scalars) taped.scalars.push_back(scalar.bits);
        small_vector<entry*> arrays;
        for (const storage* data : s.arrays) arrays.push_back(data->size() > 0 ? &watch(*data) : nullptr);
        for (node_id id = 0; id < s.nodes.size(); ++id)
            if (names_array(s.nodes[id].kind) && arrays[s.array_of(id).array] != nullptr)
                arrays[s.array_of(id).array]->form->learn_from(s, id);

        note_reads(s, arrays, taped);
        std::vector<storage> saved = run_and_save(s, taped);
        note_results(s, arrays, taped, std::move(saved));
        tape_.statements.push_back(std::move(taped));
    }

    /// Notes that the tape's next entry reads an array. Returns its value.
    value_number note_read(entry& array, const storage& data, bool is_read_by_adjoint) {
        taped_value& value = tape_.values[array.state.current];
        value.first_reader = std::min(value.first_reader, tape_.statements.size());
        value.last_reader = tape_.statements.size();
        value.is_read_by_adjoint = value.is_read_by_adjoint || is_read_by_adjoint;
        if (is_read_by_adjoint || tape_.is_checkpoint(value)) hold(array, data);
        if (data.pattern) array.form->learn_pattern(data);
        if (data.pattern && value.held) value.held->pattern = data.pattern;
        return array.state.current;
    }

    void note_reads(const statement& s, const small_vector<entry*>& arrays, taped_statement& taped) {
        taped.before.assign(arrays.size(), no_taped_value);
        for (std::size_t k = 0; k < arrays.size(); ++k) {
            const statement_adjoint::array_facts& facts = taped.kind->arrays[k];
            if (arrays[k] != nullptr && facts.is_read)
                taped.before[k] = note_read(*arrays[k], *s.arrays[k], facts.adjoint_reads_before);
        }
        for (std::size_t k = 0; k < arrays.size(); ++k)
            if (arrays[k] != nullptr && taped.kind->arrays[k].is_written) copy_if_shared(*arrays[k]);
    }

    static std::vector<storage> run_and_save(statement& s, const taped_statement& taped) {
        std::vector<storage> saved;
        if (taped.kind->saved.empty()) {
            s.run();
            return saved;
        }
        saved.reserve(taped.kind->saved.size());
        for (const new_array& each : taped.kind->saved) saved.push_back(each.make(*s.ctx));
        taped.run(*taped.kind->forward, *s.ctx, [&](array_role role) -> const storage& {
            return role.is == array_role::saved ? saved[role.number] : *s.arrays[role.number];
        });
        return saved;
    }

    void note_results(const statement& s, const small_vector<entry*>& arrays, taped_statement& taped,
                      std::vector<storage> saved) {
        const std::size_t producer = taped.kind->forward ? tape_.statements.size() : taped_value::never;
        taped.after.assign(arrays.size(), no_taped_value);
        for (std::size_t k = 0; k < arrays.size(); ++k) {
            const statement_adjoint::array_facts& facts = taped.kind->arrays[k];
            if (arrays[k] == nullptr || !facts.is_written) continue;
            if (!taped.kind->forward) { // a compaction, whose target is about to shrink
                arrays_.remove(*arrays[k]);
                continue;
            }
            taped.after[k] = arrays[k]->state.current = new_value(arrays[k]->form, s.arrays[k]->bytes());
            taped_value& value = tape_.values.back();
            value.producer = value.last_reader = producer;
            value.is_active = facts.ends_active;
            value.is_read_by_adjoint = value.is_read_by_producers_adjoint = facts.adjoint_reads_after;
            if (facts.adjoint_reads_after) hold(*arrays[k], *s.arrays[k]);
        }

        taped.first_saved = tape_.values.size();
        for (storage& data : saved) {
            taped_value& value = tape_.values[new_value(nullptr, data.bytes())];
            value.producer = value.last_reader = producer;
            value.is_read_by_adjoint = true;
            tape_.keep(value, std::move(data));
        }
    }
};

} // namespace fusel::detail::derivative
