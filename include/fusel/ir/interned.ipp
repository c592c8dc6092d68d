#pragma once

#include <fusel/base/text.hpp>
#include <fusel/ir/interned.hpp>

#include <array>
#include <cstddef>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

namespace fusel::detail {

/// The row with this description and these texts, which it then holds itself.
template <class Row, std::size_t N>
FUSEL_DETAIL_COLD const Row* intern_row(Row row, const std::array<std::string_view Row::*, N>& texts,
                                        std::string description) {
    struct entry {
        std::string description;
        Row row;
        const entry* next;
    };
    static auto& mutex = *new std::mutex;
    static const entry* newest = nullptr;
    for (const auto text : texts) append(description, {"\1", row.*text});
    const std::lock_guard lock(mutex);
    for (const entry* known = newest; known != nullptr; known = known->next)
        if (known->description == description) return &known->row;
    auto* added = new entry{std::move(description), row, newest};
    std::string_view rest = added->description;
    take_until(rest, '\1');
    for (const auto text : texts) added->row.*text = take_until(rest, '\1');
    newest = added;
    return &added->row;
}

FUSEL_DETAIL_COLD FUSEL_DETAIL_API const builtin* intern(const builtin& row) {
    return intern_row(
        row,
        std::array{&builtin::signature, &builtin::integer, &builtin::floating, &builtin::complex, &builtin::real_first,
                   &builtin::real_second, &builtin::name},
        concat({static_cast<int>(row.operands), " ", static_cast<int>(row.result), " ", static_cast<int>(row.signs),
                " ", row.may_fault, " ", row.stops_unrolling, " ", row.cost}));
}

FUSEL_DETAIL_COLD FUSEL_DETAIL_API const reduction* intern(const reduction& row) {
    reduction copy = row;
    if (row.short_form != nullptr) copy.short_form = intern(*row.short_form);
    if (row.exact_form != nullptr) copy.exact_form = intern(*row.exact_form);
    return intern_row(copy,
                      std::array{&reduction::fields, &reduction::start, &reduction::add, &reduction::merge,
                                 &reduction::result, &reduction::constants, &reduction::functions, &reduction::finish,
                                 &reduction::changes, &reduction::fold, &reduction::name},
                      {});
}

} // namespace fusel::detail
