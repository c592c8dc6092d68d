#pragma once

#include <fusel/base/small_vector.hpp>
#include <fusel/graph/partition.hpp>
#include <fusel/runtime/block.hpp>
#include <fusel/runtime/staging.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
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
/// Each block that changes parts is a *parcel*, and takes one of three routes:
/// - Within an OpenCL context, the source packs it into a buffer of its own, since a driver may move a whole buffer to
///   the device that touches it. The target unpacks it after an event, and the host never waits.
/// - Between OpenCL contexts, the source reads it into a pinned `relay` at once. `complete` waits for all such reads
///   together, and the target's second queue uploads them beside whatever kernel is running there.
/// - If it is too large for a relay, or no relay can be had, it goes through the heap instead. That uses the same
///   staged transfers as any large copy.
///   Within one process it goes a chunk at a time, so that the host needs little memory. To another process it goes
///   whole, as one message.
class exchange {
public:
    explicit exchange(context_state& ctx) : ctx_(ctx) {}
    exchange(const exchange&) = delete;
    exchange& operator=(const exchange&) = delete;
    ~exchange() { clear(); }

    FUSEL_DETAIL_NOINLINE void send(address from, address to, byte_block extent) {
        part &source = *ctx_.parts[from.part], &target = *ctx_.parts[to.part];
        if (from.part == to.part) {
            if (source.is_here()) ctx_.attempt([&] { copy(source, from, extent.pitch, to, extent.pitch, extent); });
            return;
        }
        if (source.about.rank != target.about.rank) between_ranks_ += extent.total();
        if (!source.is_here() && !target.is_here()) return;
        parcel& p = parcels_.push_back({from.part, to, extent});
        if (!source.shares_events(target)) route_through_host(p);
        if (source.is_here()) ctx_.attempt([&] { pack(p, source, from); });
    }

    /// It waits only for what the host forwards. If all parcels go to one part, pass that as `center`: the processes
    /// then take one collective step.
    FUSEL_DETAIL_NOINLINE void complete(std::size_t center = no_part) {
        const std::size_t between_ranks = std::exchange(between_ranks_, 0);
        small_vector<message> messages;
        bool has_waited = false;
        for (parcel& p : parcels_) {
            if (p.via == route::by_event) continue;
            has_waited = true;
            if (ctx_.is_here(p.from)) ctx_.attempt([&] { bring_to_host(p); });
            if (leaves_its_process(p))
                messages.push_back({rank_of(p.from),
                                    rank_of(p.to.part),
                                    {ctx_.is_here(p.from) ? p.outgoing : p.incoming, p.extent.total()}});
        }
        if (between_ranks > 0 && center != no_part)
            ctx_.network->gather(messages, rank_of(center), between_ranks);
        else if (between_ranks > 0)
            ctx_.network->deliver(messages);
        for (const relay_use& use : relays_)
            if (use.way == direction::up) ctx_.attempt([&] { upload(use); });
        for (parcel& p : parcels_)
            if (ctx_.is_here(p.to.part)) ctx_.attempt([&] { unpack(p, *ctx_.parts[p.to.part]); });
        if (has_waited) ctx_.counts.host_waits += 1;
        clear();
    }

private:
    enum class route : std::uint8_t { by_event, by_relay, by_heap };

    /// What passes through the heap at once. It is large enough for all threads of a staged transfer.
    using chunk = std::array<std::byte, 2 * staging::most_threads * staging::piece_bytes>;

    struct parcel {
        std::size_t from;
        address to;
        byte_block extent;
        route via = route::by_event;
        cl_mem packed = nullptr;       // from the source's pool
        cl_event done = nullptr;       // the latest command that uses the parcel
        std::byte* outgoing = nullptr; // where on the host the source leaves it
        std::byte* incoming = nullptr; // where on the host the target takes it from
        relay* target_relay = nullptr; // which holds `incoming`
    };

    /// A relay that this exchange has taken, for parcels that leave a part or for those that arrive there.
    struct relay_use {
        std::size_t part;
        direction way;
        relay* taken;
        std::size_t filled = 0;
    };

    struct relay_place {
        relay* within = nullptr;
        std::byte* start = nullptr;
    };

    context_state& ctx_;
    small_vector<parcel, 64> parcels_;
    small_vector<relay_use, 16> relays_;
    std::size_t between_ranks_ = 0; // the bytes of all processes, so that all know if any travel

    // The parcels of one plan share a chunk, since the first use of new memory is slower than the transfer.
    std::unique_ptr<chunk> chunk_;

    [[nodiscard]] int rank_of(std::size_t d) const { return ctx_.parts[d]->about.rank; }
    [[nodiscard]] bool leaves_its_process(const parcel& p) const { return rank_of(p.from) != rank_of(p.to.part); }

    /// It starts `after` an event, and sets `done` to its own, where those are given. The last line goes alone:
    /// NVIDIA's driver wants its padding too.
    FUSEL_DETAIL_NOINLINE static void copy(const part& where, address from, std::size_t from_pitch, address to,
                                           std::size_t to_pitch, byte_block extent, cl_event after = nullptr,
                                           cl_event* done = nullptr) {
        const std::size_t last = extent.lines - 1;
        const cl_uint waits = after != nullptr ? 1 : 0;
        const cl_event* list = after != nullptr ? &after : nullptr;
        cl::Event lines_done, own_done;
        cl_event* const last_done = done != nullptr ? done : where.if_timed(own_done);
        if (last > 0) {
            const std::array<std::size_t, 3> source{from.offset % from_pitch, from.offset / from_pitch, 0},
                target{to.offset % to_pitch, to.offset / to_pitch, 0}, region{extent.bytes, last, 1};
            where.check(clEnqueueCopyBufferRect(where.queue(), from.buffer, to.buffer, source.data(), target.data(),
                                                region.data(), from_pitch, 0, to_pitch, 0, waits, list,
                                                where.if_timed(lines_done)),
                        "clEnqueueCopyBufferRect");
        }
        where.check(clEnqueueCopyBuffer(where.queue(), from.buffer, to.buffer, from.offset + last * from_pitch,
                                        to.offset + last * to_pitch, extent.bytes, waits, list, last_done),
                    "clEnqueueCopyBuffer");
        if (where.track != nullptr)
            where.log_commands(last > 0 ? lines_done() : *last_done, *last_done,
                               from.part == to.part ? "copy" : "exchange", 2 * extent.total());
        where.after_enqueue();
        if (done != nullptr) where.flush();
    }

    /// Room for a block in a relay of part `d`; none if that part can pin no more.
    FUSEL_DETAIL_NOINLINE relay_place reserve(std::size_t d, direction way, byte_block extent) {
        // A copy of several lines wants them to start at a multiple of their length.
        const std::size_t alignment = extent.lines > 1 ? extent.bytes : 16;
        for (relay_use& use : relays_) {
            const std::size_t start = (use.filled + alignment - 1) / alignment * alignment;
            if (use.part != d || use.way != way || start + extent.total() > use.taken->capacity) continue;
            use.filled = start + extent.total();
            return {use.taken, use.taken->host + start};
        }
        relay* taken = ctx_.parts[d]->relays.take(extent.total());
        if (taken == nullptr) return {};
        relays_.push_back({d, way, taken, extent.total()});
        return {taken, taken->host};
    }

    bool try_relays(parcel& p) {
        if (p.extent.total() >= staging::least_bytes) return false;
        if (ctx_.is_here(p.from)) {
            p.outgoing = reserve(p.from, direction::down, p.extent).start;
            if (p.outgoing == nullptr) return false;
        }
        if (!ctx_.is_here(p.to.part)) return true;
        const relay_place place = reserve(p.to.part, direction::up, p.extent);
        p.target_relay = place.within;
        p.incoming = place.start;
        return p.incoming != nullptr;
    }

    /// Under MPI a parcel needs room even after a failure, since the other ranks still send and await theirs.
    FUSEL_DETAIL_NOINLINE void route_through_host(parcel& p) {
        ctx_.attempt([&] {
            if (try_relays(p)) p.via = route::by_relay;
        });
        if (p.via == route::by_relay) return;
        p.outgoing = p.incoming = leaves_its_process(p) ? new std::byte[p.extent.total()] : nullptr;
        p.via = route::by_heap;
    }

    FUSEL_DETAIL_NOINLINE void pack(parcel& p, part& source, address from) {
        const bool is_read_in_place = p.via == route::by_relay && p.extent.lines == 1;
        if (!is_read_in_place) {
            cl::Buffer taken = source.pool.take(scratch_size(p.extent.total()), 0);
            p.packed = std::exchange(taken(), nullptr);
            copy(source, from, p.extent.pitch, {p.from, p.packed, 0}, p.extent.bytes, p.extent, nullptr,
                 p.via == route::by_event ? &p.done : nullptr);
            from = {p.from, p.packed, 0};
        }
        if (p.via == route::by_relay) {
            const move_order read{direction::down, from.buffer, from.offset, p.outgoing, p.extent.total()};
            source.check(read.enqueue(source.queue(), &p.done), "an exchange");
            source.flush();
        }
        ctx_.counts.bytes_exchanged += p.extent.total();
    }

    /// A parcel that goes in chunks stays on its device until it is unpacked.
    void bring_to_host(parcel& p) const {
        part& source = *ctx_.parts[p.from];
        if (p.via == route::by_heap) {
            if (leaves_its_process(p)) move_now(source, {direction::down, p.packed, 0, p.outgoing, p.extent.total()});
            return;
        }
        source.check(clWaitForEvents(1, &p.done), "an exchange");
        // Memory is pinned only for the context that it came from.
        if (p.incoming != nullptr) std::memcpy(p.incoming, p.outgoing, p.extent.total());
    }

    void upload(const relay_use& use) const {
        part& target = *ctx_.parts[use.part];
        target.relays.upload(*use.taken, use.filled,
                             target.takes_events() ? target.relays.upload_queue() : target.queue());
    }

    FUSEL_DETAIL_COLD void forward_in_chunks(const parcel& p, address to) {
        part &source = *ctx_.parts[p.from], &target = *ctx_.parts[to.part];
        if (chunk_ == nullptr) chunk_ = std::make_unique_for_overwrite<chunk>();
        for (std::size_t moved = 0; moved < p.extent.total(); moved += chunk_->size()) {
            const std::size_t bytes = std::min(chunk_->size(), p.extent.total() - moved);
            move_now(source, {direction::down, p.packed, moved, chunk_->data(), bytes});
            move_now(target, {direction::up, to.buffer, to.offset + moved, chunk_->data(), bytes});
        }
    }

    /// A message from another process is on the heap already. Any other parcel is still in its source's packed buffer.
    void deliver_by_heap(const parcel& p, address to) {
        if (leaves_its_process(p))
            move_now(*ctx_.parts[to.part], {direction::up, to.buffer, to.offset, p.incoming, p.extent.total()});
        else
            forward_in_chunks(p, to);
    }

    FUSEL_DETAIL_NOINLINE void unpack(parcel& p, part& target) {
        if (p.via == route::by_event) {
            const cl::Event is_packed(std::exchange(p.done, nullptr));
            copy(target, {p.from, p.packed, 0}, p.extent.bytes, p.to, p.extent.pitch, p.extent, is_packed(), &p.done);
        } else if (p.via == route::by_relay) {
            relay& inbound = *p.target_relay;
            const address arrived{p.to.part, inbound.arrived(), static_cast<std::size_t>(p.incoming - inbound.host)};
            cl::Event is_unpacked;
            copy(target, arrived, p.extent.bytes, p.to, p.extent.pitch, p.extent,
                 target.takes_events() ? inbound.last_use() : nullptr, &is_unpacked());
            inbound.last_use = std::move(is_unpacked);
        } else if (p.extent.lines == 1) {
            deliver_by_heap(p, p.to);
        } else {
            const block arrived(ctx_, p.to.part, scratch_size(p.extent.total()));
            deliver_by_heap(p, {p.to.part, arrived.handle(), 0});
            copy(target, {p.to.part, arrived.handle(), 0}, p.extent.bytes, p.to, p.extent.pitch, p.extent);
        }
    }

    /// A source may use a packed buffer again only after it was unpacked.
    void hold_until_unpacked(std::size_t source) noexcept {
        std::array<cl_event, 16> events{};
        cl_uint count = 0;
        const auto hold_for_events = [&] {
            if (clEnqueueMarkerWithWaitList(ctx_.parts[source]->queue(), count, events.data(), nullptr) != CL_SUCCESS)
                clWaitForEvents(count, events.data());
            count = 0;
        };
        for (const parcel& p : parcels_) {
            if (p.from == source && p.done != nullptr && p.via == route::by_event) events[count++] = p.done;
            if (count == events.size()) hold_for_events();
        }
        if (count > 0) hold_for_events();
    }

    FUSEL_DETAIL_NOINLINE void clear() noexcept {
        for (std::size_t d = 0; d < ctx_.size() && !parcels_.empty(); ++d) hold_until_unpacked(d);
        for (const parcel& p : parcels_) {
            part& source = *ctx_.parts[p.from];
            // After an error, a driver may still be writing to the relay.
            if (p.done != nullptr && p.via == route::by_relay) clWaitForEvents(1, &p.done);
            if (p.done != nullptr) clReleaseEvent(p.done);
            if (p.packed != nullptr) source.pool.give_back(cl::Buffer(p.packed), scratch_size(p.extent.total()), true);
            if (p.via == route::by_heap) delete[] p.outgoing;
        }
        for (const relay_use& use : relays_) ctx_.parts[use.part]->relays.give_back(*use.taken);
        parcels_.clear();
        relays_.clear();
    }
};

} // namespace fusel::detail
