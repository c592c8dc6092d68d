#pragma once

#include <fusel/base/error.hpp>
#include <fusel/runtime/transport.hpp>

#include <mpi.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <span>
#include <string>
#include <thread>
#include <vector>

namespace fusel::detail {

/// The transport over a duplicate of a communicator. A failure within MPI is left to its error handler.
class mpi_transport final : public transport {
public:
    int ranks = 0;
    std::size_t largest_message = std::size_t{1} << 30U; ///< MPI counts in `int`

    explicit mpi_transport(MPI_Comm given) {
        check_callable();
        check_one_group(given);
        MPI_Comm_dup(given, &communicator_);
        MPI_Comm_set_errhandler(communicator_, MPI_ERRORS_ARE_FATAL);
        MPI_Comm_rank(communicator_, &rank);
        MPI_Comm_size(communicator_, &ranks);
    }

    ~mpi_transport() override {
        // On a thread that may not call MPI, the duplicate is left to `MPI_Finalize`.
        if (is_running() && allows_this_thread()) MPI_Comm_free(&communicator_);
    }

    [[nodiscard]] MPI_Comm communicator() const {
        check_callable();
        return communicator_;
    }

    void deliver(std::span<const message> messages) override {
        std::vector<MPI_Request> requests;
        for (const message& m : messages)
            in_pieces(m.content, [&](std::byte* first, int count) {
                if (m.to == rank)
                    MPI_Irecv(first, count, MPI_BYTE, m.from, 0, communicator(), &requests.emplace_back());
                else
                    MPI_Isend(first, count, MPI_BYTE, m.to, 0, communicator(), &requests.emplace_back());
            });
        if (!requests.empty()) wait_for(requests);
    }

    void gather(std::span<const message> messages, int root, std::size_t total) override {
        if (total > largest_message) {
            deliver(messages);
            return;
        }
        std::vector<int> counts(static_cast<std::size_t>(ranks)), starts(counts.size() + 1);
        for (const message& m : messages)
            counts[static_cast<std::size_t>(m.from)] += static_cast<int>(m.content.size());
        for (std::size_t r = 0; r < counts.size(); ++r) starts[r + 1] = starts[r] + counts[r];
        std::vector<std::byte> sent, received(rank == root ? total : 0);
        for (const message& m : messages)
            if (m.from == rank) sent.insert(sent.end(), m.content.begin(), m.content.end());
        collective(MPI_Igatherv, sent.data(), static_cast<int>(sent.size()), MPI_BYTE, received.data(), counts.data(),
                   starts.data(), MPI_BYTE, root);
        for (const message& m : messages) {
            if (m.to != rank) continue;
            int& next = starts[static_cast<std::size_t>(m.from)];
            std::copy_n(received.begin() + next, m.content.size(), m.content.begin());
            next += static_cast<int>(m.content.size());
        }
    }

    void broadcast(int root, std::span<std::byte> bytes) override {
        in_pieces(bytes, [&](std::byte* first, int count) { collective(MPI_Ibcast, first, count, MPI_BYTE, root); });
    }

    void add_up(std::span<std::int64_t> numbers) override {
        collective(MPI_Iallreduce, MPI_IN_PLACE, numbers.data(), static_cast<int>(numbers.size()), MPI_INT64_T,
                   MPI_SUM);
    }

    void agree(const std::exception_ptr& failure, std::size_t size) override {
        // One minimum over the ranks gives all three answers, since the least complement is that of the greatest size.
        std::array<std::uint64_t, 3> least{static_cast<std::uint64_t>(failure ? rank : ranks), size, ~size};
        collective(MPI_Iallreduce, MPI_IN_PLACE, least.data(), 3, MPI_UINT64_T, MPI_MIN);
        const auto first_failed_rank = static_cast<int>(least[0]);
        const std::uint64_t least_size = least[1], greatest_size = ~least[2];
        if (first_failed_rank < ranks) share_failure(failure, first_failed_rank);
        if (least_size != greatest_size)
            fail<size_mismatch>({"the ranks ask for different sizes: ", least_size, " and ", greatest_size});
    }

private:
    MPI_Comm communicator_ = MPI_COMM_NULL;

    static bool is_running() {
        int started = 0, ended = 0;
        MPI_Initialized(&started);
        MPI_Finalized(&ended);
        return started != 0 && ended == 0;
    }

    /// Any thread may ask these two questions, at any level of support.
    static bool allows_this_thread() {
        int level = MPI_THREAD_SINGLE, is_main = 0;
        MPI_Query_thread(&level);
        MPI_Is_thread_main(&is_main);
        return is_main != 0 || level >= MPI_THREAD_SERIALIZED;
    }

    static void check_callable() {
        if (!is_running()) fail<invalid_argument>({"an MPI context works only between MPI_Init and MPI_Finalize"});
        if (!allows_this_thread())
            fail<invalid_argument>({"only the thread that started MPI may use an MPI context; for other threads, ask "
                                    "MPI_Init_thread for MPI_THREAD_SERIALIZED"});
    }

    static void check_one_group(MPI_Comm given) {
        if (given == MPI_COMM_NULL) fail<invalid_argument>({"the communicator is MPI_COMM_NULL"});
        int joins_two_groups = 0;
        MPI_Comm_test_inter(given, &joins_two_groups);
        if (joins_two_groups != 0)
            fail<invalid_argument>({"a context cannot span an intercommunicator; make one group of it with "
                                    "MPI_Intercomm_merge"});
    }

    /// MPI's own waits keep their core from a device on the CPU, and a sleeping rank is slow to wake.
    static void wait_for(std::span<MPI_Request> requests) {
        for (int done = 0;; std::this_thread::yield()) {
            MPI_Testall(static_cast<int>(requests.size()), requests.data(), &done, MPI_STATUSES_IGNORE);
            if (done != 0) return;
        }
    }

    template <class Start, class... Argument> void collective(Start start, Argument... arguments) const {
        MPI_Request request = MPI_REQUEST_NULL;
        start(arguments..., communicator(), &request);
        wait_for({&request, 1});
    }

    template <class Move> void in_pieces(std::span<std::byte> bytes, Move move) const {
        for (std::size_t at = 0; at < bytes.size(); at += largest_message)
            move(bytes.data() + at, static_cast<int>(std::min(largest_message, bytes.size() - at)));
    }

    /// A rank that failed throws its own exception, and the others one like that of rank `first`.
    [[noreturn]] FUSEL_DETAIL_COLD void share_failure(const std::exception_ptr& failure, int first) {
        share_as<size_mismatch, context_mismatch, out_of_range, invalid_argument, no_device, unsupported,
                 out_of_memory>(failure, first);
    }

    /// Rank `first` broadcasts its exception. The others throw a `build_error` if it is one, or else the first type
    /// among `Error` that it has, or else a plain `error`.
    template <class... Error> [[noreturn]] void share_as(const std::exception_ptr& failure, int first) {
        constexpr std::string_view prefix = "fusel: "; // the constructor of each error adds it again
        struct {
            std::array<bool, sizeof...(Error)> has_type{};
            std::array<char, 1024> cause{};
            std::array<std::size_t, 3> build_text_sizes{};
        } report;
        std::array<std::string, 3> build_texts; // the cause, the log and the source of a `build_error`
        try {
            if (rank == first) std::rethrow_exception(failure);
        } catch (const build_error& e) {
            const std::string_view text = e.what();
            const std::string_view first_line = text.substr(0, text.find('\n'));
            build_texts = {std::string(first_line.substr(prefix.size())), e.log(), e.source()};
            report.build_text_sizes = {build_texts[0].size(), build_texts[1].size(), build_texts[2].size()};
        } catch (const std::exception& e) {
            const bool is_bad_alloc = dynamic_cast<const std::bad_alloc*>(&e) != nullptr;
            report.has_type = {
                (dynamic_cast<const Error*>(&e) != nullptr || (is_bad_alloc && std::same_as<Error, out_of_memory>))...};
            std::string_view text = e.what();
            if (dynamic_cast<const error*>(&e) != nullptr) text.remove_prefix(prefix.size());
            text.copy(report.cause.data(), report.cause.size() - 1);
        } catch (...) { // NOLINT(bugprone-empty-catch): the others get an error without a cause
        }

        broadcast(first, std::as_writable_bytes(std::span(&report, 1)));
        for (std::size_t k = 0; k < build_texts.size(); ++k) {
            build_texts.at(k).resize(report.build_text_sizes.at(k));
            broadcast(first, std::as_writable_bytes(std::span(build_texts.at(k))));
        }

        if (failure) std::rethrow_exception(failure);
        const auto& [build_cause, build_log, build_source] = build_texts;
        if (!build_cause.empty())
            throw build_error(concat({"on rank ", first, ": ", build_cause}), build_log, build_source);
        const std::string cause = concat({"on rank ", first, ": ", report.cause.data()});
        std::size_t k = 0;
        ((report.has_type.at(k++) ? throw Error(cause) : void()), ...);
        throw error(cause);
    }
};

} // namespace fusel::detail
