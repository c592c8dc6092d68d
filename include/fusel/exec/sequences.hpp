#pragma once

// Keeps the tables of a plan's sequences on the devices. A table is uploaded when its sequence first runs. After that,
// only the host's scalars are, and only if they have changed.

#include <fusel/base/stable_list.hpp>
#include <fusel/exec/plan_runner.hpp>
#include <fusel/plan/sequences.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace fusel::detail {

/// Uploads that the host does not wait for. A driver may read the host's memory until one has run, so each has a copy.
class upload_ring {
public:
    upload_ring() = default;
    upload_ring(const upload_ring&) = delete;
    upload_ring& operator=(const upload_ring&) = delete;
    ~upload_ring() {
        for (upload& pending : uploads_) {
            if (process::exiting()) pending.done() = nullptr;
            if (pending.done() != nullptr) clWaitForEvents(1, &pending.done());
        }
    }

    void enqueue(const part& where, cl_mem buffer, std::size_t first_word, std::span<const std::int32_t> words) {
        upload& next = free_upload(where);
        next.words.assign(words.begin(), words.end());
        where.check(clEnqueueWriteBuffer(where.queue(), buffer, CL_FALSE, first_word * sizeof(std::int32_t),
                                         words.size_bytes(), next.words.data(), 0, nullptr, &next.done()),
                    "clEnqueueWriteBuffer");
    }

private:
    /// A host that is this many runs of one sequence ahead of the device waits.
    static constexpr std::size_t most_pending = 64;

    struct upload {
        std::vector<std::int32_t> words;
        cl::Event done;
    };
    std::vector<upload> uploads_;
    std::size_t oldest_ = 0;

    static bool has_run(const upload& pending) {
        if (pending.done() == nullptr) return true;
        return query<cl_int>(clGetEventInfo, pending.done(), cl_uint{CL_EVENT_COMMAND_EXECUTION_STATUS}) <= CL_COMPLETE;
    }

    upload& free_upload(const part& where) {
        const bool needs_another = uploads_.empty() || (uploads_.size() < most_pending && !has_run(uploads_[oldest_]));
        if (needs_another) uploads_.emplace(uploads_.begin() + static_cast<std::ptrdiff_t>(oldest_));
        upload& chosen = uploads_[oldest_];
        if (!has_run(chosen)) where.check(clWaitForEvents(1, &chosen.done()), "clWaitForEvents");
        chosen.done = cl::Event();
        oldest_ = (oldest_ + 1) % uploads_.size();
        return chosen;
    }
};

/// One sequence's table on its device.
class device_table {
public:
    explicit device_table(sequence_table table) : table_(std::move(table)) {}

    cl_mem with_scalars_of(const statement& s, const part& where) {
        const std::span<const std::int32_t> changed = take_scalars(s);
        // If the upload fails, the device lacks what the host's copy has, and the next run must start afresh.
        cl::Buffer buffer = std::move(buffer_);
        if (buffer() == nullptr)
            buffer = create(where);
        else if (!changed.empty())
            uploads_.enqueue(where, buffer(), static_cast<std::size_t>(changed.data() - table_.words.data()), changed);
        buffer_ = std::move(buffer);
        return buffer_();
    }

private:
    sequence_table table_; // with the scalars of the latest run
    cl::Buffer buffer_;
    upload_ring uploads_;

    /// Puts the statement's scalars into the host's copy, and returns the words from the first change to the last.
    std::span<const std::int32_t> take_scalars(const statement& s) {
        const std::int32_t *first = nullptr, *end = nullptr;
        for (const sequence_table::scalar_place& place : table_.scalars) {
            std::int32_t* value = &table_.words[sequence_table::word_of_value(place.value)];
            const element_bits& bits = s.scalars[place.scalar].bits;
            if (std::memcmp(value, bits.data(), sizeof bits) == 0) continue;
            std::memcpy(value, bits.data(), sizeof bits);
            if (first == nullptr) first = value;
            end = value + sequence_table::value_words;
        }
        return {first, end};
    }

    FUSEL_DETAIL_COLD cl::Buffer create(const part& where) {
        cl_int status = CL_SUCCESS;
        cl::Buffer made(clCreateBuffer(where.context(), CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
                                       table_.words.size() * sizeof(std::int32_t), table_.words.data(), &status));
        where.check(status, "clCreateBuffer");
        return made;
    }
};

class device_tables final : public sequence_store {
public:
    explicit device_tables(std::vector<sequence_table> tables) {
        for (sequence_table& table : tables) tables_.emplace_back(std::move(table));
    }

    cl_mem table(std::size_t number, const statement& s, const part& where) override {
        return tables_[number].with_scalars_of(s, where);
    }

private:
    stable_list<device_table> tables_;
};

/// Replaces each run of small steps of a finished plan by one launch. It comes before `build_kernels`.
FUSEL_DETAIL_COLD inline void join_small_launches(plan& steps, planned_devices& devices) {
    std::vector<sequence_table> tables = sequence_finder(steps, devices).run();
    if (tables.empty()) return;
    pin_module();
    steps.sequences = std::make_shared<device_tables>(std::move(tables));
}

} // namespace fusel::detail
