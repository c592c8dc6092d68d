#pragma once

// A window holds statements that have been checked but have not run. It runs them as one plan.
//
// Nothing is replayed. The host's code runs every time, and each statement is logged with the arrays and the scalars
// that it has then. Only the plan is kept, under a key that has the statements' graphs and their arrays' layouts.

#include <fusel/exec/build_kernels.hpp>
#include <fusel/exec/held_arrays.hpp>
#include <fusel/exec/plan_runner.hpp>
#include <fusel/exec/sequences.hpp>
#include <fusel/exec/statement_key.hpp>
#include <fusel/plan/describe.hpp>
#include <fusel/plan/fusion/plan_window.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <string>

namespace fusel::detail {

/// It is not thread-safe: its owner locks it.
class window {
public:
    /// Windows have a cache of their own, so that their large plans do not push out those of single statements.
    explicit window(plan_cache& plans) : plans_(plans) {}

    /// Whether some statement here writes the block, or reads it while the use would write it.
    [[nodiscard]] bool must_precede(const block& used, data_use use) const {
        const std::size_t k = arrays_.find(&used);
        return k != held_arrays::absent && (use != data_use::read || arrays_[k].is_written);
    }

    /// Logs a statement. The earlier ones run first if the window is full.
    void add(const statement& s) {
        if (const char* reason = reason_to_run_before(s)) run(reason);
        try {
            log(s);
        } catch (...) { // the host is out of memory, and the lists may disagree
            lose_writes(0, true);
            clear();
            throw;
        }
    }

    /// Runs the statements, and leaves the window empty whatever happens. `results` gets what the last gives the host.
    /// The `reason` why they cannot wait any longer is for `FUSEL_SHOW_KERNELS`.
    void run(const char* reason, small_vector<std::uint64_t, 64>* results = nullptr) {
        if (log_.size() == 0) return;
        reason_to_run_ = reason;
        try {
            process::refuse_after_fork();
            if (!try_to_run_together()) run_one_by_one();
        } catch (...) {
            clear();
            throw;
        }
        if (results != nullptr) *results = inputs_.results;
        clear();
    }

private:
    /// What the plan may assume of an array.
    enum class fate : std::uint8_t {
        lives,               ///< it may be read after the window, so its last version must be in its memory
        dies,                ///< its container is gone, but it has memory, which may hold values that the window reads
        dies_without_memory, ///< it was made and destroyed within the window, so it is a temporary of the plan at most
    };

    plan_cache& plans_;
    statement_log log_;
    small_vector<source_line> lines_; // by statement; they are no part of any key
    const char* reason_to_run_ = "";
    held_arrays arrays_;
    statement inputs_;            // it has no graph: only the arrays, scalars and rules of all statements
    small_vector<fate> fates_;    // by array
    std::size_t held_bytes_ = 0;  // of the arrays that had memory when they were added
    bool has_new_memory_ = false; // the latest statement has added such an array
    const storage no_storage_;

    void clear() noexcept {
        log_.clear();
        lines_.clear();
        arrays_.clear();
        inputs_.arrays.clear();
        inputs_.scalars.clear();
        inputs_.results.clear();
        inputs_.rules = {};
        held_bytes_ = 0;
        has_new_memory_ = false;
    }

    // Collecting

    void log(const statement& s) {
        small_vector<std::uint64_t, 128> numbers;
        has_new_memory_ = false;
        for (const storage* data : s.arrays) {
            const std::size_t known = arrays_.size(), k = arrays_.number_of(*data);
            arrays_[k].last_statement = log_.size();
            numbers.push_back(k);
            const bool is_new_with_memory = k >= known && arrays_[k].has_values;
            if (!is_new_with_memory) continue;
            held_bytes_ += data->bytes();
            has_new_memory_ = true;
        }
        for (const array_output& output : s.outputs)
            if (const std::size_t array = array_written_by(s, output.node); array != no_array)
                arrays_[numbers[array]].is_written = true;

        inputs_.ctx = s.ctx;
        inputs_.scalars.append(s.scalars.data(), s.scalars.size());
        inputs_.rules.add_all(s.rules);
        for (std::size_t k = 0; k < s.libraries.size(); ++k)
            if (s.libraries[k] != nullptr) inputs_.libraries[k] = s.libraries[k];
        lines_.push_back(current_line());
        log_.add(s, {numbers.data(), numbers.size()});
    }

    /// Null if the statement can join those that are here.
    [[nodiscard]] const char* reason_to_run_before(const statement& s) const {
        // A loop's windows then all begin at the same statement, and so have the same plan.
        const bool ends_a_turn = log_.size() >= tuning::window_statements && resembles_first(s);
        if (ends_a_turn || log_.size() >= tuning::most_window_statements) return "it is full";
        if (hoards_memory()) return "it holds too much memory of containers that have died";
        for (const storage* data : s.arrays)
            if (arrays_.has_in_other_form(*data)) return "the next statement sees one of its arrays in another form";
        return nullptr;
    }

    [[nodiscard]] bool resembles_first(const statement& s) const {
        const std::span<const array_node> first = log_[0].nodes;
        if (first.size() != s.nodes.size()) return false;
        for (std::size_t k = 0; k < first.size(); ++k)
            if (first[k].kind != s.nodes[k].kind || first[k].in != s.nodes[k].in) return false;
        return true;
    }

    /// A container that dies with memory, such as one that was made from host data, keeps that until the window runs.
    [[nodiscard]] bool hoards_memory() const {
        if (!has_new_memory_ || held_bytes_ <= tuning::most_dead_bytes) return false;
        std::size_t dead_bytes = 0;
        for (std::size_t k = 0; k < arrays_.size(); ++k)
            if (arrays_[k].has_values && arrays_[k].is_dead()) dead_bytes += arrays_[k].data.bytes();
        return dead_bytes > tuning::most_dead_bytes;
    }

    // Running

    /// Prepares `inputs_` and `fates_` for the statements up to number `end`.
    void decide_fates(std::size_t end) {
        fates_.clear();
        inputs_.arrays.clear();
        for (std::size_t k = 0; k < arrays_.size(); ++k) {
            const held_array& held = arrays_[k];
            fate own = fate::lives;
            if (held.last_statement < end && held.is_dead())
                own = held.has_memory() ? fate::dies : fate::dies_without_memory;
            fates_.push_back(own);
            inputs_.arrays.push_back(&held.data);
        }
    }

    /// Has the plan bind no memory for an array.
    void leave_unbound(std::size_t array) { inputs_.arrays[array] = &no_storage_; }

    [[nodiscard]] std::span<const source_line> lines() const { return {lines_.data(), lines_.size()}; }

    [[nodiscard]] std::string describe_window(std::size_t count, std::span<const source_line> own_lines) const {
        return concat({"// window of ", count, count == 1 ? " statement: " : " statements: ", describe(own_lines),
                       "\n//   it runs because ", reason_to_run_, line_remark, describe(lines_at_work()), ")\n"});
    }

    plan plan_afresh(statement_key& key, std::size_t first, std::size_t count) {
        context_state& ctx = *inputs_.ctx;
        small_vector<array_layout, 8> layouts = key.layouts();
        for (std::size_t k = 0; k < layouts.size(); ++k) {
            layouts[k].is_dead = fates_[k] != fate::lives;
            layouts[k].is_scratch = fates_[k] == fate::dies_without_memory;
        }

        step_lines own_lines;
        for (std::size_t k = first; k < first + count; ++k) add_line(own_lines, lines_[k]);
        const std::string heading = ctx.shows_plans ? describe_window(count, {own_lines.data(), own_lines.size()}) : "";
        const fused_lines_scope scope({own_lines.data(), own_lines.size()});

        context_devices devices(ctx);
        std::string graph_text;
        plan steps = plan_and_build(devices, agreement::none, [&] {
            plan made = plan_window(log_, first, count, inputs_.rules, layouts, devices,
                                    ctx.shows_plans ? &graph_text : nullptr);
            join_small_launches(made, devices);
            return made;
        });
        if (ctx.shows_plans)
            std::fputs((heading + graph_text + describe(steps, layouts.size(), devices.size, lines())).c_str(), stderr);
        return steps;
    }

    plan_cache::handle plan_of_all() {
        decide_fates(log_.size());
        statement_key key(inputs_);
        log_.write_key(key.list());
        for (const fate each : fates_) key.list().push_back(static_cast<std::uint64_t>(each));

        const std::span<const std::uint64_t> words = key.words();
        const std::uint64_t hash = plan_cache::hash_of(words);
        if (plan_cache::handle known = plans_.find(words, hash)) return known;
        plan_cache::handle made(
            new cached_plan{{}, plan_afresh(key, 0, log_.size()), {words.data(), words.data() + words.size()}});
        plans_.add(made, hash);
        return made;
    }

    /// Returns false, with no data changed, if the statements cannot be planned or built, or do not fit in memory.
    bool try_to_run_together() {
        plan_cache::handle steps;
        try {
            steps = plan_of_all();
            for (std::size_t k = 0; k < arrays_.size(); ++k)
                if (fates_[k] == fate::dies_without_memory) leave_unbound(k);
            if (!has_room_for(steps->content)) return false;
        } catch (const error&) {
            return false;
        } catch (...) {
            lose_writes(0, false);
            throw;
        }

        try {
            plan_runner(inputs_, steps->content).run_fused(lines());
        } catch (const out_of_range&) { // a download has found a bad index, and that was the last step
            throw;
        } catch (...) {
            lose_writes(0, true);
            throw;
        }
        return true;
    }

    /// The bytes that a part's pool can still give. A part of another process counts as having room for anything.
    static std::size_t free_bytes_on(part& where) {
        if (!where.is_here()) return SIZE_MAX / 2;
        return where.pool.capacity - std::min(where.pool.capacity, where.pool.used().in_use);
    }

    /// Gets memory for all arrays that the plan binds, and says whether its temporaries will fit beside them.
    bool has_room_for(const plan& steps) {
        for (const storage* data : inputs_.arrays)
            for (const counted_ptr<block>& held : data->blocks)
                if (held) held->get_memory();

        small_vector<std::size_t, 8> room;
        for (const auto& where : inputs_.ctx->parts) room.push_back(free_bytes_on(*where));
        for (const step& next : steps.steps) {
            if (next.kind == step::action::release) room[next.at.part] += next.bytes;
            if (next.kind != step::action::acquire) continue;
            if (next.bytes > room[next.at.part]) return false;
            room[next.at.part] -= next.bytes;
        }
        return true;
    }

    /// This finds the statement that is to blame for an error. Those before it run, as they would without `fuse`.
    FUSEL_DETAIL_COLD void run_one_by_one() {
        for (std::size_t next = 0; next < log_.size(); ++next) {
            try {
                run_alone(next);
            } catch (...) {
                lose_writes(next, false);
                if (!inputs_.ctx->network) throw;
                inputs_.ctx->attempt([] { throw; }); // the other processes learn of it at their next collective step
                return;
            }
        }
    }

    FUSEL_DETAIL_COLD void run_alone(std::size_t number) {
        const line_scope scope(lines_[number]);
        decide_fates(number + 1);
        statement_key key(inputs_);
        const plan steps = plan_afresh(key, number, 1);

        const std::span<const std::uint64_t> used = log_[number].arrays;
        for (std::size_t k = 0; k < arrays_.size(); ++k)
            if (fates_[k] == fate::dies_without_memory || std::find(used.begin(), used.end(), k) == used.end())
                leave_unbound(k);
        plan_runner(inputs_, steps).run();

        for (const std::uint32_t array : steps.written_arrays) arrays_[array].has_values = true;
        for (const std::uint64_t array : used)
            if (fates_[array] != fate::lives) arrays_[array].let_go();
    }

    /// Marks the arrays that the statements from number `first` on were to write. If none of those has begun, an array
    /// that had values keeps them, as it would have if the error had come at once.
    FUSEL_DETAIL_COLD void lose_writes(std::size_t first, bool have_begun) const noexcept {
        for (std::size_t k = 0; k < arrays_.size(); ++k) {
            const held_array& held = arrays_[k];
            const bool is_affected = held.is_written && held.last_statement >= first;
            if (is_affected && (have_begun || !held.has_values)) held.mark_as_lost();
        }
    }
};

} // namespace fusel::detail
