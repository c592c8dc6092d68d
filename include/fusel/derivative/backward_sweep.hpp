#pragma once

// The way back in reverse mode: it runs the adjoints of a tape's statements, from the last to the first.
//
// Where the tape has let go of values that an adjoint reads, their segment is run again first. If its values do not fit
// either, it is halved: the first half is run to get a checkpoint in the middle, and each half is then treated alike.

#include <fusel/derivative/tape.hpp>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

namespace fusel::detail::derivative {

class backward_sweep {
public:
    /// A sweep that `spends` its tape lets go of each value as soon as it can. Any other can be repeated.
    backward_sweep(tape& recorded, context_state& ctx, bool spends = true)
        : tape_(recorded), ctx_(ctx), spends_(spends) {}

    /// The adjoint of a value, which is made of zeros if it has none yet.
    storage& adjoint_of(value_number number) {
        taped_value& value = tape_.values[number];
        if (!value.adjoint) value.adjoint = std::make_unique<storage>(value.form->zeros());
        return *value.adjoint;
    }

    void run() {
        std::size_t end = tape_.statements.size();
        for (std::size_t segment = tape_.segments().size(); segment-- > 0;) {
            go_back(tape_.segments()[segment], end);
            end = tape_.segments()[segment];
        }
    }

private:
    tape& tape_;
    context_state& ctx_;
    bool spends_;
    const storage nothing_;

    /// The bytes of the values that a statement has made, an adjoint reads, and the tape lacks.
    [[nodiscard]] std::size_t lacking_bytes(std::size_t statement) const {
        std::size_t bytes = 0;
        tape_.statements[statement].for_each_result([&](value_number number) {
            const taped_value& value = tape_.values[number];
            if (value.is_read_by_adjoint && !value.held) bytes += value.bytes;
        });
        return bytes;
    }

    /// Runs the adjoints of the statements from `first` up to `end`. The tape holds all that those read of earlier
    /// ones.
    void go_back(std::size_t first, std::size_t end) {
        std::size_t lacking = 0;
        for (std::size_t k = first; k < end; ++k) lacking += lacking_bytes(k);

        const bool fits = lacking <= tape_.limit - std::min(tape_.limit, tape_.held_bytes());
        if (lacking > 0 && !fits && end - first > 1) {
            const std::size_t middle = middle_of(first, end, lacking);
            run_again(first, middle, [&](const taped_value& value) { return value.last_reader >= middle; });
            go_back(middle, end);
            go_back(first, middle);
            return;
        }
        if (lacking > 0) run_again(first, end, [](const taped_value& value) { return value.is_read_by_adjoint; });
        for (std::size_t k = end; k-- > first;) run_adjoint(k);
    }

    /// The statement before which about half of the lacking bytes are made.
    [[nodiscard]] std::size_t middle_of(std::size_t first, std::size_t end, std::size_t lacking) const {
        std::size_t middle = first + 1;
        for (std::size_t bytes = lacking_bytes(first); middle + 1 < end && 2 * bytes < lacking; ++middle)
            bytes += lacking_bytes(middle);
        return middle;
    }

    /// Runs some statements again. Of the values that they make, the tape then holds those that are `wanted`.
    template <class Wanted> void run_again(std::size_t first, std::size_t end, Wanted wanted) {
        std::vector<value_number> passing; // the values that are held only until their last reader has run
        for (std::size_t k = first; k < end; ++k) {
            const taped_statement& taped = tape_.statements[k];
            bool lacks_a_result = false;
            taped.for_each_result([&](value_number number) {
                const taped_value& value = tape_.values[number];
                lacks_a_result = lacks_a_result || !value.held;
                if (!value.held && !wanted(value)) passing.push_back(number);
            });
            if (lacks_a_result) compute_results(taped);

            std::erase_if(passing, [&](value_number number) {
                const bool is_spent = tape_.values[number].last_reader <= k || k + 1 == end;
                if (is_spent) tape_.let_go(tape_.values[number]);
                return is_spent;
            });
        }
    }

    /// Runs a statement again, into new arrays. One that it also reads begins as a copy, which `fuse` mostly does
    /// without.
    void compute_results(const taped_statement& taped) {
        const line_scope scope(taped.line);
        std::vector<storage> targets(taped.after.size()), saved;
        for (std::size_t k = 0; k < targets.size(); ++k) {
            if (taped.after[k] == no_taped_value) continue;
            const array_form& form = *tape_.values[taped.after[k]].form;
            targets[k] = taped.before[k] != no_taped_value ? form.copy_of(held(taped.before[k])) : form.make();
        }
        saved.reserve(taped.kind->saved.size());
        for (const new_array& each : taped.kind->saved) saved.push_back(each.make(ctx_));

        taped.run(*taped.kind->forward, ctx_, [&](array_role role) -> const storage& {
            if (role.is == array_role::saved) return saved[role.number];
            return targets[role.number].ctx ? targets[role.number] : held(taped.before[role.number]);
        });

        const auto keep = [&](value_number number, storage& data) {
            if (number != no_taped_value && !tape_.values[number].held)
                tape_.keep(tape_.values[number], std::move(data));
        };
        for (std::size_t k = 0; k < targets.size(); ++k) keep(taped.after[k], targets[k]);
        for (std::size_t k = 0; k < saved.size(); ++k) keep(taped.first_saved + k, saved[k]);
    }

    /// An array without elements has no value.
    [[nodiscard]] const storage& held(value_number number) const {
        return number == no_taped_value ? nothing_ : *tape_.values[number].held;
    }

    void run_adjoint(std::size_t number) {
        const taped_statement& taped = tape_.statements[number];
        bool has_seed = false;
        for (const value_number result : taped.after)
            has_seed = has_seed || (result != no_taped_value && tape_.values[result].adjoint);
        if (has_seed) run_recipes(taped);
        if (taped.solve) run_adjoint_solve(taped);
        taped.for_each_result([&](value_number result) { tape_.values[result].adjoint.reset(); });
        if (!spends_) return;

        taped.for_each_result([&](value_number result) { tape_.let_go(tape_.values[result]); });
        for (const value_number operand : taped.before) {
            if (operand == no_taped_value) continue;
            taped_value& value = tape_.values[operand];
            if (value.first_reader == number && !value.is_read_by_producers_adjoint) tape_.let_go(value);
        }
    }

    /// Nothing but the solve has read the residual, so that has no adjoint yet.
    void run_adjoint_solve(const taped_statement& taped) {
        const std::unique_ptr<storage> cotangent = std::move(tape_.values[taped.solve->solution].adjoint);
        if (!cotangent) return;
        std::vector<const storage*> operands;
        operands.reserve(taped.before.size());
        for (const value_number operand : taped.before) operands.push_back(&held(operand));
        taped_value& residual = tape_.values[taped.solve->residual];
        residual.adjoint =
            std::make_unique<storage>(residual.form->copy_of(taped.solve->adjoint(*cotangent, operands)));
    }

    /// Where a statement wrote only some elements of an active array, one adjoint serves for before and after.
    [[nodiscard]] bool keeps_adjoint(const taped_statement& taped, std::size_t array) const {
        const statement_adjoint::array_facts& facts = taped.kind->arrays[array];
        return facts.is_written && !facts.is_replaced && taped.before[array] != no_taped_value &&
               tape_.values[taped.before[array]].is_active;
    }

    void run_recipes(const taped_statement& taped) {
        const line_scope scope(taped.line.as(source_line::relation::derivative_of));
        for (std::size_t k = 0; k < taped.after.size(); ++k)
            if (keeps_adjoint(taped, k))
                tape_.values[taped.before[k]].adjoint = std::move(tape_.values[taped.after[k]].adjoint);

        std::vector<storage> seeds;
        seeds.reserve(taped.kind->seeds.size());
        for (const new_array& each : taped.kind->seeds) seeds.push_back(each.make(ctx_));

        const auto storage_for = [&](array_role role) -> const storage& {
            const std::size_t k = role.number;
            switch (role.is) {
            case array_role::before: return held(taped.before[k]);
            case array_role::after: return held(taped.after[k]);
            case array_role::saved: return held(taped.first_saved + k);
            case array_role::adjoint_before: return adjoint_of(taped.before[k]);
            case array_role::adjoint_after:
                return adjoint_of(keeps_adjoint(taped, k) ? taped.before[k] : taped.after[k]);
            default: return seeds[k];
            }
        };
        for (const recipe& step : taped.kind->backward) taped.run(step, ctx_, storage_for);
    }
};

} // namespace fusel::detail::derivative
