#pragma once

#include <fusel/base/small_vector.hpp>
#include <fusel/base/source_line.hpp>
#include <fusel/base/stable_list.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <span>
#include <string>

namespace fusel::detail {

/// What one line, or several lines that were fused, have cost.
struct profile_row {
    std::string lines;
    std::size_t calls = 0, launches = 0, waits = 0, builds = 0;
    double bytes = 0, device_seconds = 0, wait_seconds = 0, build_seconds = 0;
    small_vector<const profile_row*, 1> members; ///< of fused lines: the row of each, which counts its calls
    bool is_printed = false;
};

/// The table that `FUSEL_PROFILE` asks for. Its owner locks it.
class profile_table {
public:
    /// The row of these lines, which is added if they are new. A hash finds it again, so that a launch builds no text.
    FUSEL_DETAIL_NOINLINE profile_row& row_for(std::span<const source_line> lines) {
        constexpr std::uint64_t mixer = 0x9e3779b97f4a7c15;
        std::uint64_t hash = 0;
        for (const source_line& line : lines) {
            hash = (hash + reinterpret_cast<std::uintptr_t>(line.file)) * mixer;
            hash = (hash + line.number * 4U + static_cast<unsigned>(line.is)) * mixer;
        }
        for (const known_lines& known : known_)
            if (known.hash == hash) return *known.row;
        profile_row& row = find_or_add(lines);
        known_.push_back({hash, &row});
        return row;
    }

    /// Prints the rows that have cost anything, with the most time on the devices first.
    FUSEL_DETAIL_COLD void print(const std::string& title) {
        if (rows_.empty()) return;
        std::string text = concat(
            {title, "\n    calls  launches   device ms     GB/s    waits    wait ms  builds   build ms  line\n"});
        while (profile_row* row = slowest_left()) {
            row->is_printed = true;
            std::size_t calls = row->calls;
            for (const profile_row* member : row->members) calls = std::max(calls, member->calls);
            const double bandwidth = row->device_seconds > 0 ? row->bytes / row->device_seconds / 1e9 : 0;
            std::array<char, 160> numbers{};
            std::snprintf(numbers.data(), numbers.size(), "%9zu %9zu %11.3f %8.1f %8zu %10.3f %7zu %10.1f  ", calls,
                          row->launches, row->device_seconds * 1e3, bandwidth, row->waits, row->wait_seconds * 1e3,
                          row->builds, row->build_seconds * 1e3);
            append(text, {numbers.data(), row->lines, "\n"});
        }
        std::fputs(text.c_str(), stderr); // at once, so that the tables of several ranks do not mingle
    }

private:
    struct known_lines {
        std::uint64_t hash;
        profile_row* row;
    };
    stable_list<profile_row> rows_;
    small_vector<known_lines> known_;

    /// Each source file may have its own copy of a header's name, so several hashes can lead to one row.
    FUSEL_DETAIL_COLD profile_row& find_or_add(std::span<const source_line> lines) {
        const std::string text = describe(lines);
        for (profile_row& row : rows_)
            if (row.lines == text) return row;
        profile_row& added = rows_.emplace_back();
        added.lines = text;
        for (std::size_t k = 0; lines.size() > 1 && k < lines.size(); ++k)
            added.members.push_back(&row_for({&lines[k], 1}));
        return added;
    }

    FUSEL_DETAIL_COLD profile_row* slowest_left() {
        profile_row* slowest = nullptr;
        for (profile_row& row : rows_) {
            if (row.is_printed || row.launches + row.waits + row.builds == 0) continue;
            if (slowest == nullptr || row.device_seconds > slowest->device_seconds) slowest = &row;
        }
        return slowest;
    }
};

} // namespace fusel::detail
