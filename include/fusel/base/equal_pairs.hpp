#pragma once

#include <fusel/base/small_vector.hpp>

#include <algorithm>
#include <cstddef>

namespace fusel::detail {

/// The pairs of nodes that a comparison of two formulas has found equal so far. Many paths can lead to one node, and
/// comparing it again on each of them would take exponential time.
class equal_pairs {
public:
    void add(std::size_t a, std::size_t b) { pairs_.push_back({a, b}); }

    [[nodiscard]] bool contains(std::size_t a, std::size_t b) const {
        return std::find(pairs_.begin(), pairs_.end(), pair{a, b}) != pairs_.end();
    }

private:
    struct pair {
        std::size_t first, second;
        bool operator==(const pair&) const = default;
    };

    small_vector<pair> pairs_;
};

} // namespace fusel::detail
