#pragma once

#include <fusel/expr/traced.hpp>

#include <initializer_list>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

namespace fusel::detail {

struct trace_memory::table {
    std::recursive_mutex mutex;
    std::map<std::string, const function*, std::less<>> by_types;
};

FUSEL_DETAIL_API trace_memory::trace_memory() : table_(std::make_shared<table>()) {}

FUSEL_DETAIL_API const function* trace_memory::find(std::initializer_list<char> types, const function*& traced,
                                                    action_ref run) const {
    const std::string_view key(types.begin(), types.size());
    const std::lock_guard lock(table_->mutex);
    if (const auto known = table_->by_types.find(key); known != table_->by_types.end()) return known->second;
    run();
    return table_->by_types[std::string(key)] = traced;
}

} // namespace fusel::detail
