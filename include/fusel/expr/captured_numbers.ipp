#pragma once

#include <fusel/expr/captured_numbers.hpp>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

namespace fusel::detail {

FUSEL_DETAIL_API number_tracker::number_tracker(number_history* history) : history_(history) {
    if (history == nullptr) return;
    const std::lock_guard lock(history->mutex);
    previous_ = history->latest;
}

FUSEL_DETAIL_API std::size_t number_tracker::meet(type of, const host_number& value) {
    const met_number as_constant{.of = of, .constant = bits_as(of, value)};
    const bool is_new = !previous_ || met_.size() >= previous_->numbers.size();
    if (is_new || previous_->numbers[met_.size()] == as_constant) return met_.push_back(as_constant).argument;

    // Numbers that were equal before, and are equal now, are taken for one variable. Unrolled loops need that.
    const met_number& before = previous_->numbers[met_.size()];
    const auto is_same_variable = [&](std::size_t k) {
        return origins_[k] == before && arguments[k].of == of &&
               bits_as(of, arguments[k].value) == as_constant.constant;
    };
    std::size_t k = 0;
    while (k < arguments.size() && !is_same_variable(k)) ++k;
    if (k == arguments.size()) {
        arguments.push_back({of, value});
        origins_.push_back(before);
    }
    return met_.push_back({.of = of, .argument = k}).argument;
}

FUSEL_DETAIL_API bool number_tracker::meet_as_before(std::span<const host_number> values) {
    const std::size_t met_count = met_.size(), argument_count = arguments.size();
    for (const host_number& value : values) {
        const met_number& before = previous_->numbers[met_.size()];
        const bool may_widen_operation = real_part(before.of) == type::f32 && exceeds_single(value);
        if (!may_widen_operation && meet(before.of, value) == before.argument) continue;
        while (met_.size() > met_count) met_.pop_back();
        while (arguments.size() > argument_count) {
            arguments.pop_back();
            origins_.pop_back();
        }
        return false;
    }
    return true;
}

FUSEL_DETAIL_API bool number_tracker::differs_from_history() const {
    if (!previous_) return !met_.empty();
    return met_.size() > previous_->numbers.size() || !std::equal(met_.begin(), met_.end(), previous_->numbers.begin());
}

FUSEL_DETAIL_API void number_tracker::remember(std::shared_ptr<const trace_tape> tape) const {
    const std::size_t known = previous_ ? previous_->numbers.size() : 0;
    std::vector<met_number> all(met_.begin(), met_.end());
    for (std::size_t k = all.size(); k < known; ++k) all.push_back(previous_->numbers[k]);
    auto latest = std::make_shared<const earlier_traces>(earlier_traces{std::move(all), std::move(tape)});
    const std::lock_guard lock(history_->mutex);
    history_->latest = std::move(latest);
}

} // namespace fusel::detail
