#pragma once

#include <fusel/base/small_vector.hpp>
#include <fusel/graph/partition.hpp>
#include <fusel/runtime/staging.hpp>

#include <array>
#include <cstddef>
#include <memory>
#include <span>

namespace fusel::detail {

/// A place in a buffer of one part.
struct address {
    std::size_t part;
    cl_mem buffer;
    std::size_t offset;
};

/// All traffic between the parts of a context: halos, partial results and carries.
///
/// `send` reads its source after what is queued there so far. Work that needs none of the data may be queued
/// before `complete`, and overlaps with the exchange; work queued afterwards sees the data. Every process of the
/// context makes the same calls.
class exchange {
public:
    explicit exchange(context_state& ctx) : ctx_(ctx) {}
    exchange(const exchange&) = delete;
    exchange& operator=(const exchange&) = delete;

    ~exchange() { clear(); }

    FUSEL_DETAIL_APART void send(address from, address to, std::size_t bytes) {
        const part &source = *ctx_.parts[from.part], &target = *ctx_.parts[to.part];
        if (from.part == to.part) {
            source.copy(from.buffer, from.offset, to.buffer, to.offset, bytes);
            return;
        }
        if (source.about.rank != target.about.rank) between_ranks_ += bytes;
        if (!source.is_here() && !target.is_here()) return;
        // Through the host, because the parts may be on different platforms.
        parcel& p = parcels_.push_back({from.part, to, {}, nullptr});
        p.is_on_heap = bytes > room_.size() - used_;
        p.content = {p.is_on_heap ? new std::byte[bytes] : room_.data() + std::exchange(used_, used_ + bytes), bytes};
        if (!source.is_here()) return;
        check(move_order{direction::down, from.buffer, from.offset, p.content.data(), bytes}.enqueue(source.queue(),
                                                                                                     &p.read),
              "an exchange");
        source.flush();
        ctx_.counts.bytes_exchanged += bytes;
    }

    /// Waits, if anything has to travel. Given the part to which all of it goes, processes take one collective step.
    FUSEL_DETAIL_APART void complete(std::size_t center = no_part) {
        const std::size_t between_ranks = std::exchange(between_ranks_, 0);
        small_vector<message> messages;
        for (parcel& p : parcels_) {
            if (p.read != nullptr) check(clWaitForEvents(1, &p.read), "an exchange");
            if (rank_of(p.from) != rank_of(p.to.part))
                messages.push_back({rank_of(p.from), rank_of(p.to.part), p.content});
        }
        if (between_ranks > 0 && center != no_part)
            ctx_.network->gather(messages, rank_of(center), between_ranks);
        else if (between_ranks > 0)
            ctx_.network->deliver(messages);
        for (parcel& p : parcels_)
            if (ctx_.is_here(p.to.part))
                move_now(*ctx_.parts[p.to.part],
                         {direction::up, p.to.buffer, p.to.offset, p.content.data(), p.content.size()});
        if (!parcels_.empty()) ctx_.counts.host_waits += 1;
        clear();
    }

private:
    struct parcel {
        std::size_t from;
        address to;
        std::span<std::byte> content;
        cl_event read;
        bool is_on_heap = false;
    };

    context_state& ctx_;
    small_vector<parcel, 64> parcels_;
    std::array<std::byte, 16384> room_; // for small parcels; written before it is read
    std::size_t used_ = 0;
    std::size_t between_ranks_ = 0; // the bytes of all processes, so that all know if any travel

    // After an error, a driver may still be writing to the parcels.
    void clear() noexcept {
        for (const parcel& p : parcels_) {
            if (p.read != nullptr) clWaitForEvents(1, &p.read);
            if (p.read != nullptr) clReleaseEvent(p.read);
            if (p.is_on_heap) delete[] p.content.data();
        }
        parcels_.clear();
        used_ = 0;
    }

    [[nodiscard]] int rank_of(std::size_t d) const { return ctx_.parts[d]->about.rank; }
};

} // namespace fusel::detail
