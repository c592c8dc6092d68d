#pragma once

#include <fusel/base/small_vector.hpp>
#include <fusel/graph/partition.hpp>
#include <fusel/runtime/block.hpp>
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

/// All traffic between the parts of a context: halos, blocks, partial results and carries.
///
/// `send` reads its source after what is queued there so far. Work that needs none of the data may be queued
/// before `complete`, and overlaps with the exchange; work queued afterwards sees the data. Every process of the
/// context makes the same calls.
///
/// A driver may move a whole buffer to the device that touches it, so the source packs what it sends into a buffer of
/// just that. Within an OpenCL context the target unpacks that one, after an event; else the host forwards it.
class exchange {
public:
    explicit exchange(context_state& ctx) : ctx_(ctx) {}
    exchange(const exchange&) = delete;
    exchange& operator=(const exchange&) = delete;
    ~exchange() { clear(); }

    FUSEL_DETAIL_APART void send(address from, address to, byte_block block) {
        part &source = *ctx_.parts[from.part], &target = *ctx_.parts[to.part];
        if (from.part == to.part) {
            if (source.is_here()) ctx_.attempt([&] { copy(source, from, block.pitch, to, block.pitch, block); });
            return;
        }
        if (source.about.rank != target.about.rank) between_ranks_ += block.total();
        if (!source.is_here() && !target.is_here()) return;
        parcel& p = parcels_.push_back({from.part, to, block});
        if (!source.shares_events(target)) make_room(p);
        if (source.is_here()) ctx_.attempt([&] { pack(p, source, from); });
    }

    /// It waits only for what the host forwards. Given the part to which all goes, processes take one collective step.
    FUSEL_DETAIL_APART void complete(std::size_t center = no_part) {
        const std::size_t between_ranks = std::exchange(between_ranks_, 0);
        small_vector<message> messages;
        bool waits = false;
        for (parcel& p : parcels_) {
            waits = waits || !p.content.empty();
            if (!p.content.empty() && ctx_.is_here(p.from)) ctx_.attempt([&] { bring_to_host(p); });
            if (rank_of(p.from) != rank_of(p.to.part))
                messages.push_back({rank_of(p.from), rank_of(p.to.part), p.content});
        }
        if (between_ranks > 0 && center != no_part)
            ctx_.network->gather(messages, rank_of(center), between_ranks);
        else if (between_ranks > 0)
            ctx_.network->deliver(messages);
        for (parcel& p : parcels_)
            if (ctx_.is_here(p.to.part)) ctx_.attempt([&] { unpack(p, *ctx_.parts[p.to.part]); });
        if (waits) ctx_.counts.host_waits += 1;
        clear();
    }

private:
    struct parcel {
        std::size_t from;
        address to;
        byte_block block;
        cl_mem packed = nullptr;        // from the source's pool
        cl_event done = nullptr;        // the latest command that uses the parcel
        std::span<std::byte> content{}; // if the host forwards it
        bool is_on_heap = false;
    };

    context_state& ctx_;
    small_vector<parcel, 64> parcels_;
    std::array<std::byte, 16384> room_; // for small parcels; written before it is read
    std::size_t used_ = 0;
    std::size_t between_ranks_ = 0; // the bytes of all processes, so that all know if any travel

    [[nodiscard]] int rank_of(std::size_t d) const { return ctx_.parts[d]->about.rank; }

    /// It starts `after` an event, and sets `done` to its own, where those are given. The last line goes alone:
    /// NVIDIA's driver wants its padding too.
    FUSEL_DETAIL_APART static void copy(const part& where, address from, std::size_t from_pitch, address to,
                                        std::size_t to_pitch, byte_block block, cl_event after = nullptr,
                                        cl_event* done = nullptr) {
        const std::size_t last = block.lines - 1;
        const cl_uint waits = after != nullptr ? 1 : 0;
        const cl_event* list = after != nullptr ? &after : nullptr;
        if (last > 0) {
            const std::array<std::size_t, 3> source{from.offset % from_pitch, from.offset / from_pitch, 0},
                target{to.offset % to_pitch, to.offset / to_pitch, 0}, region{block.bytes, last, 1};
            check(clEnqueueCopyBufferRect(where.queue(), from.buffer, to.buffer, source.data(), target.data(),
                                          region.data(), from_pitch, 0, to_pitch, 0, waits, list, nullptr),
                  "clEnqueueCopyBufferRect");
        }
        check(clEnqueueCopyBuffer(where.queue(), from.buffer, to.buffer, from.offset + last * from_pitch,
                                  to.offset + last * to_pitch, block.bytes, waits, list, done),
              "clEnqueueCopyBuffer");
        where.after_enqueue();
        if (done != nullptr) where.flush();
    }

    void make_room(parcel& p) {
        const std::size_t bytes = p.block.total();
        std::byte* first = bytes > room_.size() - used_ ? new std::byte[bytes] : nullptr;
        p.is_on_heap = first != nullptr;
        p.content = {p.is_on_heap ? first : room_.data() + std::exchange(used_, used_ + bytes), bytes};
    }

    /// What is small sets out for the host at once. The rest goes later, through pinned memory, in pieces that overlap.
    FUSEL_DETAIL_APART void pack(parcel& p, part& source, address from) {
        const bool reads_now = !p.content.empty() && p.content.size() < staging::least_bytes;
        if (!reads_now || p.block.lines > 1) {
            cl::Buffer taken = source.pool.take(scratch_size(p.block.total()), 0);
            p.packed = std::exchange(taken(), nullptr);
            copy(source, from, p.block.pitch, {p.from, p.packed, 0}, p.block.bytes, p.block, nullptr,
                 p.content.empty() ? &p.done : nullptr);
            from = {p.from, p.packed, 0};
        }
        if (reads_now) {
            check(move_order{direction::down, from.buffer, from.offset, p.content.data(), p.content.size()}.enqueue(
                      source.queue(), &p.done),
                  "an exchange");
            source.flush();
        }
        ctx_.counts.bytes_exchanged += p.block.total();
    }

    void bring_to_host(parcel& p) const {
        if (p.done != nullptr)
            check(clWaitForEvents(1, &p.done), "an exchange");
        else
            move_now(*ctx_.parts[p.from], {direction::down, p.packed, 0, p.content.data(), p.content.size()});
    }

    FUSEL_DETAIL_APART void unpack(parcel& p, part& target) {
        if (p.content.empty()) {
            const cl::Event is_packed(std::exchange(p.done, nullptr));
            copy(target, {p.from, p.packed, 0}, p.block.bytes, p.to, p.block.pitch, p.block, is_packed(), &p.done);
        } else if (p.block.lines == 1) {
            move_now(target, {direction::up, p.to.buffer, p.to.offset, p.content.data(), p.content.size()});
        } else {
            const block arrived(ctx_, p.to.part, scratch_size(p.content.size()));
            move_now(target, {direction::up, arrived.handle(), 0, p.content.data(), p.content.size()});
            copy(target, {p.to.part, arrived.handle(), 0}, p.block.bytes, p.to, p.block.pitch, p.block);
        }
    }

    /// A source may use a packed buffer again only after it was unpacked.
    void hold_until_unpacked(std::size_t source) noexcept {
        std::array<cl_event, 16> events{};
        cl_uint count = 0;
        for (const parcel& p : parcels_) {
            if (p.from == source && p.done != nullptr && p.content.empty()) events[count++] = p.done;
            if (count == 0 || (count < events.size() && &p != &parcels_.back())) continue;
            if (clEnqueueMarkerWithWaitList(ctx_.parts[source]->queue(), count, events.data(), nullptr) != CL_SUCCESS)
                clWaitForEvents(count, events.data());
            count = 0;
        }
    }

    // After an error, a driver may still be writing to the host's memory.
    FUSEL_DETAIL_APART void clear() noexcept {
        for (std::size_t d = 0; d < ctx_.size() && !parcels_.empty(); ++d) hold_until_unpacked(d);
        for (const parcel& p : parcels_) {
            part& source = *ctx_.parts[p.from];
            if (p.done != nullptr && !p.content.empty()) clWaitForEvents(1, &p.done);
            if (p.done != nullptr) clReleaseEvent(p.done);
            if (p.packed != nullptr) source.pool.give_back(cl::Buffer(p.packed), scratch_size(p.block.total()), true);
            if (p.is_on_heap) delete[] p.content.data();
        }
        parcels_.clear();
        used_ = 0;
    }
};

} // namespace fusel::detail
