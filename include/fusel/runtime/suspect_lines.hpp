#pragma once

// Which lines of the user's may have met a bad index. A *suspect* is the line of one launch, or the lines that `fuse`
// has put into it. Each suspect's kernels report to a buffer of their own, so a fault leads back to just its lines.

#include <fusel/base/small_vector.hpp>
#include <fusel/base/source_line.hpp>
#include <fusel/base/stable_list.hpp>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace fusel::detail {

class suspect {
public:
    /// Whether it was made of just these lines.
    [[nodiscard]] bool is(std::span<const source_line> lines) const { return hash_ == hash_of(lines); }

    void become(std::span<const source_line> lines) {
        hash_ = hash_of(lines);
        lines_.clear();
        has_more_ = false;
        add(lines);
    }

    FUSEL_DETAIL_NOINLINE void add(std::span<const source_line> lines) {
        for (const source_line& line : lines) {
            bool is_known = false;
            for (const source_line& known : lines_) is_known = is_known || known == line;
            if (is_known) continue;
            has_more_ = lines_.size() == most_lines;
            if (!has_more_) lines_.push_back(line);
        }
    }

    void add(const suspect& other) { add({other.lines_.data(), other.lines_.size()}); }

    /// The end of an error's message.
    [[nodiscard]] FUSEL_DETAIL_COLD std::string remark() const {
        std::string text;
        for (const source_line& line : lines_) append(text, {text.empty() ? "" : " or ", describe({&line, 1})});
        if (text.empty()) return text;
        return concat({line_remark, text, has_more_ ? " or a later one" : "",
                       lines_.size() > 1 ? "; FUSEL_CHECK=1 tells which)" : ")"});
    }

private:
    static constexpr std::size_t most_lines = 12;
    small_vector<source_line, most_lines> lines_;
    std::uint64_t hash_ = 0;
    bool has_more_ = false;

    static std::uint64_t hash_of(std::span<const source_line> lines) {
        constexpr std::uint64_t odd = 0x9e3779b97f4a7c15;
        std::uint64_t hash = 0;
        for (const source_line& line : lines) {
            hash = (hash + reinterpret_cast<std::uintptr_t>(line.file)) * odd;
            hash = (hash + (std::uint64_t{line.number} << 2U) + static_cast<std::uint64_t>(line.is)) * odd;
        }
        return hash;
    }
};

/// The suspects since the last check, in the order of their first launches.
class suspect_list {
public:
    void clear() { count_ = 0; }
    const suspect& operator[](std::size_t number) const { return suspects_[number]; }

    /// The number of the suspect with these lines, which is added if it is new. A check reads a buffer for each, so
    /// there are only so many, and the last stands for all further ones.
    FUSEL_DETAIL_NOINLINE std::size_t number_of(std::span<const source_line> lines) {
        constexpr std::size_t most = 32;
        for (std::size_t k = 0; k < count_; ++k)
            if (suspects_[k].is(lines)) return k;
        if (count_ == most) {
            suspects_[most - 1].add(lines);
            return most - 1;
        }
        if (count_ == suspects_.size()) suspects_.emplace_back();
        suspects_[count_].become(lines);
        return count_++;
    }

private:
    stable_list<suspect> suspects_; // those after `count_` are spare
    std::size_t count_ = 0;
};

} // namespace fusel::detail
