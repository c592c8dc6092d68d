#pragma once

#include <vexcl/vector.hpp>

#include <vector>

namespace vex {

/// Whether any element is not zero. Waits.
class any_of {
public:
    any_of(const std::vector<command_queue>& queues = current_context()) : greatest_(queues) {}

    template <fusel::vector_expression E> bool operator()(const E& e) const { return greatest_(e); }

private:
    Reductor<bool, MAX> greatest_;
};

/// Whether no element is zero. Waits.
class all_of {
public:
    all_of(const std::vector<command_queue>& queues = current_context()) : least_(queues) {}

    template <fusel::vector_expression E> bool operator()(const E& e) const { return least_(e); }

private:
    Reductor<bool, MIN> least_;
};

} // namespace vex
