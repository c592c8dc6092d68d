#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace fusel::detail {

/// A value in a Matrix Market file. For an integer type only `whole` counts, and for any other type only the rest.
struct market_value {
    double real = 0, imag = 0;
    std::uint64_t whole = 0; ///< in two's complement, if the type is signed
};

struct market_entry {
    std::int64_t row = 0, column = 0; ///< from 0
    market_value value{};
};

/// A list of entries, which stores only the parts of their values that count. A real entry takes 24 bytes.
class market_entries {
public:
    market_entries() = default;
    market_entries(bool are_integers, bool are_complex) : are_integers_(are_integers), are_complex_(are_complex) {}

    [[nodiscard]] std::size_t size() const { return rows_.size(); }
    [[nodiscard]] bool empty() const { return rows_.empty(); }

    [[nodiscard]] market_entry operator[](std::size_t k) const {
        market_entry entry{.row = rows_[k], .column = columns_[k]};
        if (are_integers_)
            entry.value.whole = wholes_[k];
        else
            entry.value.real = reals_[k];
        if (are_complex_) entry.value.imag = imags_[k];
        return entry;
    }

    void set(std::size_t k, const market_entry& entry) {
        rows_[k] = entry.row;
        columns_[k] = entry.column;
        if (are_integers_)
            wholes_[k] = entry.value.whole;
        else
            reals_[k] = entry.value.real;
        if (are_complex_) imags_[k] = entry.value.imag;
    }

    void push_back(const market_entry& entry) {
        for_each_list([](auto& list) { list.emplace_back(); });
        set(size() - 1, entry);
    }

    void reserve(std::size_t count) {
        for_each_list([&](auto& list) { list.reserve(count); });
    }

    void resize(std::size_t count) {
        for_each_list([&](auto& list) { list.resize(count); });
    }

private:
    bool are_integers_ = false, are_complex_ = false;
    std::vector<std::int64_t> rows_, columns_;
    std::vector<double> reals_, imags_;
    std::vector<std::uint64_t> wholes_;

    template <class Change> void for_each_list(const Change& change) {
        change(rows_);
        change(columns_);
        if (are_integers_)
            change(wholes_);
        else
            change(reals_);
        if (are_complex_) change(imags_);
    }
};

struct market_shape {
    std::size_t rows = 0, cols = 0;
    bool is_dense = false; ///< the file is an array, and lists no indices
};

/// The matrix of a Matrix Market file. Its entries are in any order, and no two have the same place.
struct market_matrix : market_shape {
    market_entries entries{};
};

} // namespace fusel::detail
