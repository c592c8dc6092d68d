#pragma once

#include <fusel/base/text_map.hpp>
#include <fusel/expr/traced.hpp>

#include <initializer_list>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

namespace fusel::detail {

struct trace_memory::table {
    std::recursive_mutex mutex;
    text_map<const function*> by_types;
};

FUSEL_DETAIL_API trace_memory::trace_memory() : table_(std::make_shared<table>()) {}

FUSEL_DETAIL_API const function* trace_memory::find(const void* types, const function*& traced, action_ref run) const {
    const std::lock_guard lock(table_->mutex);
    const function*& known = table_->by_types[concat({reinterpret_cast<std::uintptr_t>(types)})];
    if (known != nullptr) return known;
    run();
    return known = traced;
}

} // namespace fusel::detail
