#pragma once

// How a bad index that a kernel meets gets to the thread that is concerned.
//
// A kernel cannot throw, so it describes the first bad index in a small buffer, which the host reads when it next
// waits. Each thread has buffers of its own for that, in its *report*. A report is open from the launch of such a
// kernel until its thread has checked it.
//
// Whatever a thread writes while its report is open may be made up. So that data is stamped with the report's serial
// number, and any other thread that uses it becomes a *reader* of the report, and checks it at its own next wait.

#include <fusel/base/small_vector.hpp>
#include <fusel/base/stable_list.hpp>
#include <fusel/runtime/part.hpp>
#include <fusel/runtime/suspect_lines.hpp>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <utility>

namespace fusel::detail {

/// What a kernel writes into its fault buffer.
struct kernel_fault {
    static constexpr cl_long none = 0, bad_index = 1, loop_cut_short = 2;
    cl_long kind = none, index = 0, extent = 0;
};

/// A pointer that expires when the calling thread ends.
inline std::weak_ptr<void> lifetime_of_this_thread() {
    static thread_local bool has_ended = false; // a static destructor may still run statements
    struct lifetime {
        std::shared_ptr<void> token = std::make_shared<char>();
        ~lifetime() { has_ended = true; }
    };
    if (has_ended) return {};
    static thread_local const lifetime own;
    return own.token;
}

/// The reports of all threads that use one context.
class fault_reports {
public:
    /// Under MPI all ranks must agree on when to check, whichever of their threads calls, so all threads count as one.
    bool joins_threads = false;

    /// The buffer that a kernel of this thread gets on a part.
    cl_mem buffer_on(const part& where) {
        const std::lock_guard lock(mutex_);
        report& own = own_report();
        const std::size_t number = own.suspects.number_of(lines_at_work());
        for (const fault_buffer& known : own.buffers)
            if (known.is_for(where, number)) return known.memory();
        return add_buffer(own, where, number);
    }

    /// To be called once a kernel that may fault is enqueued.
    void expect_faults(const part& where) {
        const std::lock_guard lock(mutex_);
        report& own = own_report();
        const std::size_t number = own.suspects.number_of(lines_at_work());
        for (fault_buffer& known : own.buffers) known.is_unread = known.is_unread || known.is_for(where, number);
    }

    /// The stamp for data that this thread writes now, or 0 if that data is beyond doubt.
    std::uint64_t stamp() {
        if (open_count_ == 0) return 0;
        const std::lock_guard lock(mutex_);
        const report* own = find_own();
        return own != nullptr ? own->serial : 0;
    }

    /// Notes that this thread uses data with this stamp. Returns false if the stamp's report has been checked since.
    FUSEL_DETAIL_NOINLINE bool note_use(std::uint64_t serial) {
        const std::lock_guard lock(mutex_);
        for (report& source : reports_) {
            if (source.serial != serial) continue;
            if (source.owner != this_thread()) become_reader(source);
            return true;
        }
        return false;
    }

    /// Whether this thread has anything to check.
    bool concern_this_thread() {
        if (open_count_ == 0) return false;
        const std::lock_guard lock(mutex_);
        for (report& r : reports_)
            if (r.serial != 0 && (r.owner == this_thread() || is_abandoned(r))) return true;
        return false;
    }

    /// What becomes of a report that its owner has checked. It stays open in a call that other ranks need not make.
    enum class then : std::uint8_t { close, stay_open };

    /// Waits for the kernels that concern this thread. Throws `out_of_range` if one has met a bad index.
    FUSEL_DETAIL_NOINLINE void check(then next) {
        if (open_count_ == 0) return;
        const std::lock_guard lock(mutex_);
        kernel_fault first;
        std::string lines;
        for (report& r : reports_) {
            const kernel_fault found = check_one(r, next);
            if (first.kind != kernel_fault::none || found.kind == kernel_fault::none) continue;
            first = found;
            lines = r.culprit.remark();
        }
        if (first.kind == kernel_fault::loop_cut_short)
            fail<unsupported>(
                {"the driver ended a loop of an earlier kernel too soon, so its results are wrong", lines});
        if (first.kind == kernel_fault::bad_index)
            fail<out_of_range>({"an earlier permute or pointer met the index ", first.index, ", outside a size of ",
                                first.extent, lines});
    }

private:
    struct fault_buffer {
        const part* where;
        std::size_t suspect_number;
        cl::Buffer memory;
        bool is_unread = false;
        kernel_fault content{}; // as the latest check has read it

        [[nodiscard]] bool has_fault() const { return is_unread && content.kind != kernel_fault::none; }
        [[nodiscard]] bool is_for(const part& other, std::size_t number) const {
            return where == &other && suspect_number == number;
        }
    };

    struct report {
        std::uint64_t serial = 0; // 0 while it is closed; any thread may then open it again
        std::thread::id owner;
        std::weak_ptr<void> owner_lives;
        stable_list<fault_buffer> buffers;
        suspect_list suspects;
        suspect culprit;                          // of the fault that was found last
        small_vector<std::thread::id, 2> readers; // that have yet to check it
        small_vector<std::thread::id, 2> told;    // the readers that have had its error
        kernel_fault inherited;                   // from a report that its owner read, and that was closed since
    };

    std::mutex mutex_;
    stable_list<report> reports_;
    std::atomic<std::size_t> open_count_ = 0;
    std::uint64_t last_serial_ = 0;

    [[nodiscard]] std::thread::id this_thread() const {
        return joins_threads ? std::thread::id() : std::this_thread::get_id();
    }

    /// The report of a thread that has ended falls to the next thread that waits.
    [[nodiscard]] bool is_abandoned(const report& r) const { return !joins_threads && r.owner_lives.expired(); }

    static bool has(const small_vector<std::thread::id, 2>& threads, std::thread::id one) {
        return std::find(threads.begin(), threads.end(), one) != threads.end();
    }

    report* find_own() {
        for (report& r : reports_)
            if (r.serial != 0 && r.owner == this_thread()) return &r;
        return nullptr;
    }

    report& find_closed() {
        for (report& r : reports_)
            if (r.serial == 0) return r;
        return reports_.emplace_back();
    }

    FUSEL_DETAIL_NOINLINE report& own_report() {
        if (report* own = find_own()) {
            // A new thread may have the identity of one that has ended.
            if (own->owner_lives.expired()) own->owner_lives = lifetime_of_this_thread();
            return *own;
        }
        report& opened = find_closed();
        opened.owner_lives = lifetime_of_this_thread();
        opened.owner = this_thread();
        opened.serial = ++last_serial_;
        opened.readers.clear();
        opened.told.clear();
        opened.suspects.clear();
        opened.inherited = {};
        ++open_count_;
        return opened;
    }

    FUSEL_DETAIL_COLD static cl_mem add_buffer(report& own, const part& where, std::size_t suspect_number) {
        kernel_fault clean;
        cl_int status = CL_SUCCESS;
        const cl::Buffer memory(clCreateBuffer(where.context(), CL_MEM_COPY_HOST_PTR, sizeof clean, &clean, &status));
        where.check(status, "clCreateBuffer");
        return own.buffers.emplace_back(fault_buffer{&where, suspect_number, memory}).memory();
    }

    /// Its owner may in turn have used the data of other reports, so this thread reads those too.
    FUSEL_DETAIL_COLD void become_reader(const report& source) {
        own_report(); // what this thread writes from now on needs a stamp
        for (report& r : reports_) {
            const bool matters = r.serial != 0 && (&r == &source || has(r.readers, source.owner));
            const bool is_new =
                r.owner != this_thread() && !has(r.readers, this_thread()) && !has(r.told, this_thread());
            if (matters && is_new) r.readers.push_back(this_thread());
        }
    }

    kernel_fault check_one(report& r, then next) {
        if (r.serial == 0) return {};
        if (r.owner == this_thread() || is_abandoned(r)) return check_as_owner(r, next);
        if (!has(r.readers, this_thread())) return {};
        *std::find(r.readers.begin(), r.readers.end(), this_thread()) = r.readers.back();
        r.readers.pop_back();
        const kernel_fault found = read(r, after_reading::keep); // its owner is still to get the error
        if (found.kind != kernel_fault::none) r.told.push_back(this_thread());
        return found;
    }

    kernel_fault check_as_owner(report& r, then next) {
        const kernel_fault found = read(r, after_reading::clear);
        if (found.kind != kernel_fault::none) pass_to_readers(r, found);
        if (next == then::close) {
            r.serial = 0;
            --open_count_;
        }
        if (r.owner == this_thread()) return found.kind != kernel_fault::none ? found : std::exchange(r.inherited, {});
        // This thread only stands in for one that has ended. It is spared an error that goes to a reader.
        const bool is_reader = has(r.readers, this_thread());
        const bool nobody_else_gets_it = r.told.empty() && r.readers.empty();
        return is_reader || nobody_else_gets_it ? found : kernel_fault{};
    }

    /// The other readers have yet to wait, and will find the report closed.
    void pass_to_readers(const report& source, const kernel_fault& found) {
        for (report& r : reports_) {
            if (r.serial == 0 || r.owner == this_thread() || !has(source.readers, r.owner)) continue;
            r.inherited = found;
            r.culprit = source.culprit;
        }
    }

    enum class after_reading : std::uint8_t { keep, clear };

    /// Downloads the unread buffers, with one wait for each part.
    static void fetch(report& r) {
        for (std::size_t k = 0; k < r.buffers.size(); ++k) {
            fault_buffer& buffer = r.buffers[k];
            if (!buffer.is_unread) continue;
            bool is_last_of_part = true;
            for (std::size_t later = k + 1; later < r.buffers.size(); ++later)
                if (r.buffers[later].is_unread && r.buffers[later].where == buffer.where) is_last_of_part = false;
            const part& where = *buffer.where;
            where.check(clEnqueueReadBuffer(where.queue(), buffer.memory(), is_last_of_part ? CL_TRUE : CL_FALSE, 0,
                                            sizeof buffer.content, &buffer.content, 0, nullptr, nullptr),
                        "clEnqueueReadBuffer");
        }
    }

    /// The fault of the earliest suspect that has one. In a loop, a later suspect's fault may have caused that, so all
    /// that have one become the `culprit`.
    static kernel_fault find_culprit(report& r) {
        const fault_buffer* first = nullptr;
        for (const fault_buffer& buffer : r.buffers)
            if (buffer.has_fault() && (first == nullptr || buffer.suspect_number < first->suspect_number))
                first = &buffer;
        if (first == nullptr) return {};

        r.culprit = r.suspects[first->suspect_number];
        for (const fault_buffer& buffer : r.buffers)
            if (buffer.has_fault()) r.culprit.add(r.suspects[buffer.suspect_number]);
        return first->content;
    }

    FUSEL_DETAIL_NOINLINE static kernel_fault read(report& r, after_reading action) {
        fetch(r);
        const kernel_fault found = find_culprit(r);
        if (action == after_reading::keep) return found;
        for (fault_buffer& buffer : r.buffers) {
            if (const cl_long zero = 0; buffer.has_fault())
                buffer.where->fill(buffer.memory(), &zero, sizeof zero, 0, sizeof buffer.content);
            buffer.is_unread = false;
        }
        return found;
    }
};

} // namespace fusel::detail
