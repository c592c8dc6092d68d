#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <span>

namespace fusel::detail {

/// Bytes on their way between two processes. This one sends them, or receives them.
struct message {
    int from, to;
    std::span<std::byte> content;
};

/// How the processes that share a context reach each other. They all run the same statements, and so make the same
/// calls in the same order. A context of one process has no transport.
class transport {
public:
    int rank = 0; ///< of this process

    transport() = default;
    transport(const transport&) = delete;
    transport& operator=(const transport&) = delete;
    virtual ~transport() = default;

    /// Moves messages between neighbours. Other processes take no part.
    virtual void deliver(std::span<const message> messages) = 0;

    /// Moves messages that all go to `root`, and have `total` bytes over all processes, in one collective step.
    virtual void gather(std::span<const message> messages, int root, std::size_t total) = 0;

    virtual void broadcast(int root, std::span<std::byte> bytes) = 0;

    /// Replaces each number by its sum over the processes.
    virtual void add_up(std::span<std::int64_t> numbers) = 0;

    /// Throws on every process if any has a `failure`, or if they differ in `size`.
    virtual void agree(const std::exception_ptr& failure, std::size_t size) = 0;
};

} // namespace fusel::detail
