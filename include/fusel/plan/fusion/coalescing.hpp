#pragma once

// Coalescing has a statement write straight into the array that its result is later copied to, and drops the copy.
//
//     h = step(h);  saved[1] = h;           saved[1] = step(h);
//     h = step(h);  saved[2] = h;    =>     saved[2] = step(saved[1]);
//     h = step(h);                          h = step(saved[2]);
//
// A program that keeps a history has such copies, and so has the tape of a derivative. Forwarding cannot remove them,
// since a value that is read twice would be computed twice. The version that is copied is the *original*. Everything
// that read it reads the copy's target instead.

#include <fusel/plan/fusion/dead_writes.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace fusel::detail {

class coalescing {
public:
    explicit coalescing(const window_graph& window)
        : window_(window), g_(window.g), versions_(window), finder_(window, no_writers_), writes_(g_.outputs.size()),
          last_use_(window.arrays.size()) {}

    void run() {
        find_lifetimes();
        bool has_found_any = false;
        for (output_range statement{0, 0}; statement.end < g_.outputs.size();) {
            statement = statement_from(g_, statement.end);
            note_reads(statement);
            for (std::size_t k = statement.first; k < statement.end; ++k)
                has_found_any = try_to_coalesce(k) || has_found_any;
            note_writes(statement);
        }
        if (has_found_any) rewrite();
    }

private:
    /// A time is the present number of an output's statement. After grouping, that is not the version that it makes.
    static constexpr std::uint32_t never = UINT32_MAX;

    /// About an output, and the version that it makes.
    struct write_facts {
        bool replaces_array = false;      ///< it alone makes the version, by a plain update of all elements
        bool must_stay = false;           ///< it is seen after the window, or a later write changes only some of it
        std::uint32_t last_read = 0;      ///< of the version
        std::uint32_t next_write = never; ///< to its array

        /// Of a coalesced pair, each has the other's number.
        std::uint32_t copied_by = no_output, copy_of = no_output;
    };

    const window_graph& window_;
    array_graph& g_;
    const version_index versions_;
    const writer_map no_writers_{};
    read_finder finder_;
    small_vector<write_facts> writes_;     // by output
    small_vector<std::uint32_t> last_use_; // by array: its latest read or write, as far as `run` has come

    [[nodiscard]] std::uint32_t time_of(std::size_t output) const { return g_.outputs[output].statement; }

    /// The output that makes a version; `no_output` if the version is from before the window.
    [[nodiscard]] std::uint32_t writer_of(array_version source) const {
        std::uint32_t found = no_output;
        versions_.for_each_writer(source, [&](std::uint32_t k) { found = k; });
        return found;
    }

    void find_lifetimes() {
        const small_vector<std::uint32_t> final_versions = window_.final_versions();
        small_vector<std::uint32_t> next_write(window_.arrays.size(), never);
        for (output_range statement{g_.outputs.size(), 0}; statement.first > 0;) {
            statement = statement_before(g_, statement.first);
            for (std::size_t k = statement.first; k < statement.end; ++k) {
                const std::size_t array = window_.array_at(k);
                if (array == no_array) continue;
                write_facts& write = writes_[k];
                write.replaces_array = window_.is_plain_update(k) && window_.is_only_write(k, statement) &&
                                       window_.covers_its_array(window_.place_at(k));
                write.must_stay = write.must_stay || window_.version_at(k) == final_versions[array];
                write.next_write = std::exchange(next_write[array], time_of(k));
            }
            finder_.find(statement);
            for (const array_read& read : finder_.reads) {
                versions_.for_each_writer(read.source, [&](std::size_t k) {
                    writes_[k].last_read = std::max(writes_[k].last_read, time_of(statement.first));
                    writes_[k].must_stay = writes_[k].must_stay || read.manner == read_manner::as_base;
                });
            }
        }
    }

    void note_use(std::size_t array, std::uint32_t time) { last_use_[array] = std::max(last_use_[array], time); }

    void note_reads(output_range statement) {
        finder_.find(statement);
        for (const array_read& read : finder_.reads)
            if (read.manner != read_manner::as_base) note_use(read.source.array, time_of(statement.first));
    }

    void note_writes(output_range statement) {
        for (std::size_t k = statement.first; k < statement.end; ++k)
            if (window_.array_at(k) != no_array) note_use(window_.array_at(k), time_of(k));
    }

    /// Whether a node of one array could stand for the same elements of the other.
    [[nodiscard]] bool are_interchangeable(std::size_t first, std::size_t second) const {
        const array_layout &a = window_.arrays[first], &b = window_.arrays[second];
        const bool are_plain = a.pattern == nullptr && b.pattern == nullptr && !a.wrapped && !b.wrapped;
        return are_plain && a.grid == b.grid && a.element_bytes == b.element_bytes && a.is_cut_at(b.offsets);
    }

    /// If an output only copies a whole array into one that is laid out alike, the output that made the original.
    [[nodiscard]] std::uint32_t original_of(std::size_t copy) const {
        if (!writes_[copy].replaces_array) return no_output;
        const node_id value = value_of_output(g_, window_.write_at(copy)), root = root_of(g_, value);
        if (g_.nodes[root].kind != array_op::data) return no_output;

        const array_version source = g_.array_of(root);
        const bool moves_no_element = window_.in_array(window_.place_at(copy), source) == value;
        if (!moves_no_element || !are_interchangeable(source.array, window_.array_at(copy))) return no_output;
        return writer_of(source);
    }

    bool try_to_coalesce(std::size_t copy) {
        const std::uint32_t original = original_of(copy);
        if (original == no_output) return false;
        write_facts& made = writes_[original];
        const bool is_taken = made.copied_by != no_output || made.copy_of != no_output;
        if (!made.replaces_array || made.must_stay || is_taken) return false;

        // The target must be free for the whole life of the original. A statement reads before it writes, so the last
        // reader itself may overwrite the target.
        const std::size_t target = window_.array_at(copy);
        const bool is_still_in_use = last_use_[target] >= time_of(original);
        const bool is_overwritten_too_soon = writes_[copy].next_write < made.last_read;
        if (is_still_in_use || is_overwritten_too_soon) return false;

        made.copied_by = static_cast<std::uint32_t>(copy);
        writes_[copy].copy_of = original;
        note_use(target, made.last_read);
        return true;
    }

    /// Both versions of a pair become one, which has the copy's array and the original's number.
    [[nodiscard]] array_version renamed(array_version source) const {
        const std::uint32_t writer = writer_of(source);
        if (writer == no_output) return source;
        const write_facts& write = writes_[writer];
        if (write.copied_by != no_output) source.array = static_cast<std::uint32_t>(window_.array_at(write.copied_by));
        if (write.copy_of != no_output) source.version = window_.version_at(write.copy_of);
        return source;
    }

    void rewrite() {
        small_vector<node_id> new_ids(g_.nodes.size());
        for (node_id id = 0; id < new_ids.size(); ++id)
            new_ids[id] = names_array(g_.nodes[id].kind) ? window_.in_array(id, renamed(g_.array_of(id)))
                                                         : with_new_inputs(g_, id, new_ids);

        small_vector<array_output, 32> kept;
        for (std::size_t k = 0; k < g_.outputs.size(); ++k) {
            if (writes_[k].copy_of != no_output) continue;
            array_node write = g_.nodes[new_ids[window_.write_at(k)]];
            if (writes_[k].copied_by != no_output) {
                const auto target = static_cast<std::uint32_t>(window_.array_at(writes_[k].copied_by));
                write.in[0] = window_.in_array(write.in[0], {target, 0});
            }
            kept.push_back({g_.add_changed(write), time_of(k)});
        }
        g_.outputs = kept;
    }
};

} // namespace fusel::detail
