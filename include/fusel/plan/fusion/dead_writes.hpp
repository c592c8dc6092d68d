#pragma once

// Drops the writes whose versions nothing reads: neither a later statement, nor anyone after the window.

#include <fusel/plan/fusion/reads.hpp>

#include <cstddef>
#include <cstdint>
#include <utility>

namespace fusel::detail {

/// Finds the outputs that make a version.
class version_index {
public:
    explicit version_index(const window_graph& window) : window_(window), earlier_(window.g.outputs.size(), no_output) {
        for (std::uint32_t k = 0; k < earlier_.size(); ++k) {
            if (window.array_at(k) == no_array) continue;
            const std::uint32_t version = window.version_at(k);
            if (version >= latest_.size()) latest_.resize(version + 1, no_output);
            earlier_[k] = std::exchange(latest_[version], k);
        }
    }

    /// Calls `visit(number of the output)` for each of them.
    template <class Visit> void for_each_writer(array_version source, Visit visit) const {
        if (source.version >= latest_.size()) return;
        for (std::uint32_t k = latest_[source.version]; k != no_output; k = earlier_[k])
            if (window_.array_at(k) == source.array) visit(k);
    }

private:
    const window_graph& window_;
    small_vector<std::uint32_t> latest_;  // by version
    small_vector<std::uint32_t> earlier_; // by output: the one before it that has the same version
};

inline void drop_dead_writes(const window_graph& window) {
    array_graph& g = window.g;
    const small_vector<std::uint32_t> final_versions = window.final_versions();
    const version_index versions(window);
    const writer_map no_writers;
    read_finder finder(window, no_writers);

    // A reader comes after its writer, so going backwards settles each output before it is met.
    small_vector<char> is_needed(g.outputs.size());
    for (std::size_t k = g.outputs.size(); k-- > 0;) {
        const std::size_t array = window.array_at(k);
        if (array == no_array || window.version_at(k) == final_versions[array]) is_needed[k] = 1;
        if (is_needed[k] == 0) continue;
        finder.find({k, k + 1});
        for (const array_read& read : finder.reads)
            versions.for_each_writer(read.source, [&](std::size_t writer) { is_needed[writer] = 1; });
    }

    std::size_t kept = 0;
    for (std::size_t k = 0; k < is_needed.size(); ++k)
        if (is_needed[k] != 0) g.outputs[kept++] = g.outputs[k];
    g.outputs.resize(kept);
}

} // namespace fusel::detail
