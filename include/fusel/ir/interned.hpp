#pragma once

#include <fusel/base/config.hpp>
#include <fusel/ir/builtin.hpp>
#include <fusel/ir/reduction.hpp>

namespace fusel::detail {

struct function;

/// The one copy of a row, which is never freed. Keys hold its address, since a plug-in takes its own rows with it.
const builtin* intern(const builtin& row);
const reduction* intern(const reduction& row);

template <const auto& Row> FUSEL_DETAIL_NOINLINE auto interned() {
    static const auto* const kept = intern(Row);
    return kept;
}

} // namespace fusel::detail

#ifndef FUSEL_COMPILED
#include <fusel/ir/interned.ipp>
#endif
