#pragma once

#include <fusel/exec/statement_class.hpp>
#include <fusel/plan/step_lines.hpp>
#include <fusel/runtime/block.hpp>
#include <fusel/runtime/exchange.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <utility>

namespace fusel::detail {

static_assert(std::endian::native == std::endian::little, "a narrow argument is the first bytes of a word");

/// The tables of a plan's sequences. Only a program that joins launches compiles what lies behind this.
class sequence_store {
public:
    sequence_store() = default;
    sequence_store(const sequence_store&) = delete;
    sequence_store& operator=(const sequence_store&) = delete;
    virtual ~sequence_store() = default;

    /// A table, in which the next command of the part's queue finds the statement's scalars. Several threads may run
    /// one plan, so the caller holds the mutex of the sequence's kernel until it has enqueued that.
    virtual cl_mem table(std::size_t number, const statement& s, const part& where) = 0;
};

/// Binds a statement's data to the steps of a plan, and enqueues them. What belongs to a part of another process is
/// left to that.
class plan_runner {
public:
    plan_runner(statement& s, const plan& steps) : s_(s), ctx_(*s.ctx), plan_(steps), traffic_(ctx_) {
        std::fill_n(buffers_.extend(steps.buffers), steps.buffers, bound_buffer{});
        ctx_.attempt([&] { // an array that was made within `fuse` may get its memory only now
            for (std::size_t k = 0; k < s.arrays.size(); ++k)
                for (std::size_t d = 0; d < s.arrays[k]->blocks.size(); ++d)
                    buffers_[k * ctx_.size() + d].handle = s.arrays[k]->current_handle(d);
        });
        s.results.append(steps.results.data(), steps.results.size());
    }
    plan_runner(const plan_runner&) = delete;
    plan_runner& operator=(const plan_runner&) = delete;
    ~plan_runner() {
        for (bound_buffer& buffer : buffers_)
            if (buffer.pool != nullptr) give_back(buffer);
    }

    void run() {
        run_each([&](const step& next) { run(next); });
    }

    /// For the plan of a window, whose statements have these lines.
    void run_fused(std::span<const source_line> statement_lines) {
        const bool is_logged = process::get().activity.is_on;
        run_each([&](const step& next) {
            const bool needs_lines = is_logged || (next.kind == step::action::launch && next.kernel->may_fault);
            const step_lines lines = needs_lines ? lines_of_step(plan_, next, statement_lines) : step_lines();
            const fused_lines_scope scope({lines.data(), lines.size()});
            run(next);
        });
    }

private:
    template <class RunStep> void run_each(RunStep run_step) {
        discard_host_copies();
        for (const step& next : plan_.steps) run_step(next);
        for (const storage* data : s_.arrays) data->order_queues();
        stamp_targets();
    }

    struct bound_buffer {
        cl_mem handle = nullptr;
        memory_pool* pool = nullptr; // of a temporary that is held now
        std::size_t bytes = 0;
    };
    statement& s_;
    context_state& ctx_;
    const plan& plan_;
    small_vector<bound_buffer, 256> buffers_;
    exchange traffic_;

    [[nodiscard]] cl_mem handle(std::uint64_t buffer) const {
        return buffer == no_buffer ? nullptr : buffers_[buffer].handle;
    }
    [[nodiscard]] address resolve(const buffer_address& at) const { return {at.part, handle(at.buffer), at.offset}; }

    FUSEL_DETAIL_NOINLINE static void give_back(bound_buffer& buffer) noexcept {
        std::exchange(buffer.pool, nullptr)->give_back(cl::Buffer(buffer.handle), buffer.bytes, true);
    }

    /// `block::make_current` would do this, but neither a window nor a statement on current arrays calls that.
    void discard_host_copies() const {
        for (const std::uint32_t array : plan_.written_arrays)
            for (const counted_ptr<block>& written : s_.arrays[array]->blocks)
                if (written) written->host_copy.discard();
    }

    void stamp_targets() const {
        const std::uint64_t stamp = ctx_.faults.stamp();
        if (stamp == 0) return;
        for (const std::uint32_t array : plan_.written_arrays) s_.arrays[array]->stamp_written(stamp);
    }

    void run(const step& next) {
        switch (next.kind) {
        case step::action::send:
            traffic_.send(resolve(next.at), resolve(next.to), {next.bytes, next.lines, next.pitch});
            return;
        case step::action::complete: {
            const host_span exchanging(host_activity::exchange);
            traffic_.complete(next.at.part);
            return;
        }
        case step::action::download: download(next); return;
        default: break;
        }
        part& where = *ctx_.parts[next.at.part];
        if (where.is_here()) ctx_.attempt([&] { run_here(next, where); });
        if (next.kind == step::action::launch && next.kernel->may_fault) ctx_.faults.expect_faults(where);
    }

    void run_here(const step& next, part& where) {
        switch (next.kind) {
        case step::action::acquire: {
            cl::Buffer taken = where.pool.take(next.bytes, 0);
            buffers_[next.at.buffer] = {std::exchange(taken(), nullptr), &where.pool, next.bytes};
            break;
        }
        case step::action::release: give_back(buffers_[next.at.buffer]); break;
        case step::action::adopt: {
            block& target = *s_.arrays[next.to.buffer / ctx_.size()]->blocks[next.to.part];
            target.exchange(buffers_[next.at.buffer].handle, buffers_[next.at.buffer].bytes);
            buffers_[next.to.buffer].handle = target.handle();
            break;
        }
        case step::action::launch: launch(next, where); break;
        case step::action::call: call(next); break;
        case step::action::fill: fill(next, where); break;
        default: where.flush();
        }
    }

    [[nodiscard]] element_bits value_of(const bound_argument& argument, std::size_t epoch) const {
        if (argument.from == bound_argument::source::scalar) return s_.scalars[argument.bits].bits;
        return {argument.from == bound_argument::source::epoch ? epoch : argument.bits};
    }

    [[nodiscard]] FUSEL_DETAIL_NOINLINE cl::Buffer make_table(const step& next, const part& where,
                                                              std::size_t epoch) const {
        small_vector<element_bits, 256> entries;
        for (std::size_t k = 0; k < next.argument_count; ++k)
            if (next.kernel->arguments[k].in_table) entries.push_back(value_of(plan_.arguments_of(next)[k], epoch));
        entries.push_back({}); // no buffer is empty
        cl_int status = CL_SUCCESS;
        cl::Buffer table(clCreateBuffer(where.context(), CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
                                        entries.size() * table_entry_bytes, entries.begin(), &status));
        check(status, "clCreateBuffer");
        return table;
    }

    FUSEL_DETAIL_NOINLINE void fill(const step& next, const part& where) const {
        small_vector<element_bits> words;
        for (const bound_argument& word : plan_.arguments_of(next)) words.push_back(value_of(word, 0));
        where.fill_elements(handle(next.at.buffer),
                            {reinterpret_cast<const std::byte*>(words.data()), next.element_bytes}, next.at.offset,
                            next.bytes);
    }

    /// What one launch needs besides the plan's buffers. It is held until the kernel is enqueued.
    struct launch_resources {
        cl::Buffer workspace, table;
        std::size_t epoch = 0;
    };

    /// The value of an argument. It `is_set` if equal bits at a later launch mean an equal argument.
    cached_kernel::set_value argument_value(const bound_argument& argument, const step& next, part& where,
                                            launch_resources& held) const {
        const auto bits_of = [](cl_mem buffer) { return reinterpret_cast<std::uintptr_t>(buffer); };
        switch (argument.from) {
        case bound_argument::source::buffer:
            if (argument.bits == no_buffer) return {{}, true};
            // The handle alone would not do, since a new buffer may have that of one that was released.
            return {{bits_of(handle(argument.bits)), process::get().buffers_met}, true};
        case bound_argument::source::fault: return {{bits_of(ctx_.faults.buffer_on(where))}, false};
        case bound_argument::source::workspace: return {{bits_of(held.workspace())}, false};
        case bound_argument::source::table:
            held.table = make_table(next, where, held.epoch);
            return {{bits_of(held.table())}, false};
        case bound_argument::source::sequence:
            return {{bits_of(plan_.sequences->table(argument.bits, s_, where))}, false};
        default: return {value_of(argument, held.epoch), true};
        }
    }

    void launch(const step& next, part& where) {
        cached_kernel& kernel = as_cached(*next.kernel);
        launch_resources held;
        if (next.workspace == workspace_kind::reduction)
            held.workspace = where.reduction_workspace(next.workspace_bytes);
        if (next.workspace == workspace_kind::tile_statuses)
            held.workspace = where.tile_statuses(next.workspace_bytes, held.epoch);
        const std::lock_guard lock(kernel.mutex);
        cl_uint place = 0;
        for (std::size_t k = 0; k < next.argument_count; ++k) {
            if (kernel.arguments[k].in_table) continue;
            kernel.set_argument(k, place++,
                                argument_value(plan_.arguments[next.first_argument + k], next, where, held));
        }
        enqueue(kernel, next, where);
    }

    /// A launch of more work-items than the device takes at once is cut into several, each with its offset.
    void enqueue(const cached_kernel& kernel, const step& next, part& where) {
        const std::size_t total = next.groups * kernel.group;
        const std::size_t most = where.kernels->traits.most_work_items / kernel.group * kernel.group;
        const auto label = [&] { return label_of(kernel.name, kernel.source); };
        std::size_t done = 0;
        do {
            const std::size_t items = std::min(most, total - done);
            const bool has_offset = done > 0;
            // PoCL loads a kernel anew for its first launch with an offset.
            const auto identity = kernel.identity + (has_offset ? 1 : 0);
            const std::size_t* offset = has_offset ? &done : nullptr;
            const std::size_t counted_bytes = has_offset ? 0 : next.bytes; // the first launch counts them all
            ctx_.launch(where, identity, items, [&] {
                where.enqueue(kernel.handle(), 1, offset, &items, &kernel.group, counted_bytes, label);
            });
            ctx_.counts.launches += 1;
            done += items;
        } while (done < total);
    }

    FUSEL_DETAIL_NOINLINE void call(const step& next) {
        const library_problem& problem = plan_.problems[next.problem];
        const std::span<const bound_argument> bound = plan_.arguments_of(next);
        const library_buffers<cl_mem> buffers{.input = handle(bound[0].bits),
                                              .second_input = handle(bound[bound.size() - 2].bits),
                                              .output = handle(bound.back().bits)};
        const library_function callee = s_.libraries[static_cast<std::size_t>(problem.callee)];
        const part& where = *ctx_.parts[next.at.part];
        const cl::Event before = where.track != nullptr ? where.mark() : cl::Event();
        ctx_.launch(where, problem.hash(), 1, [&] { callee({&ctx_, next.at.part, problem, buffers}); });
        if (where.track != nullptr)
            where.log_commands(before(), where.mark()(), problem.callee == library::gemm ? "CLBlast" : "VkFFT", 0);
        ctx_.counts.launches += 1;
    }

    /// Gives every process a result that only one has. The others have zeros, so a sum over all processes does it. One
    /// more word of that sum counts the processes that have failed.
    FUSEL_DETAIL_NOINLINE void share_result(std::span<std::byte> result) {
        small_vector<std::int64_t> words(result.size() / sizeof(std::int64_t) + 2);
        std::memcpy(words.data(), result.data(), result.size());
        words.back() = ctx_.deferred ? 1 : 0;
        ctx_.add_up({words.data(), words.size()});
        if (words.back() != 0) ctx_.raise_deferred();
        std::memcpy(result.data(), words.data(), result.size());
    }

    FUSEL_DETAIL_NOINLINE void download(const step& next) {
        std::byte* host = reinterpret_cast<std::byte*>(s_.results.begin()) + next.to.offset;
        part& where = *ctx_.parts[next.at.part];
        if (where.is_here())
            ctx_.attempt([&] {
                move_now(where, {direction::down, handle(next.at.buffer), 0, host, next.bytes});
                count_transfer(ctx_, direction::down, next.bytes);
            });
        if (ctx_.network) share_result({host, next.bytes});
        ctx_.after_wait();
    }
};

} // namespace fusel::detail
