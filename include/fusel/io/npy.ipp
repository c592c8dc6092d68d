#pragma once

#include <fusel/io/npy.hpp>

#include <fusel/codegen/tiling.hpp>
#include <fusel/io/npy_header.hpp>
#include <fusel/io/replacing_file.hpp>

#include <algorithm>
#include <bit>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <system_error>
#include <vector>

namespace fusel::detail {

inline constexpr std::size_t npy_piece_bytes = std::size_t{16} << 20U;

FUSEL_DETAIL_COLD FUSEL_DETAIL_API void write_npy(const std::filesystem::path& path, statement& s, node_id value) {
    const npy_header header{.of = s.nodes[value].of, .size = s.shape_of(value)};
    const std::size_t total = header.size.count() * size_of(header.of);
    const node_id flat = header.size.rank == 0 ? s.view(value, {shape::line(1)}) : s.flatten(value);
    const context ctx = s.ctx != nullptr ? context(share(*s.ctx)) : context();
    s.join(&state_of(ctx));
    byte_range source = s.bytes_of(flat);
    storage computed;
    if (source.data == nullptr || source.by_lines || header.of == type::boolean)
        source = {&(computed = materialize(s, flat))};

    write_file(path, *s.ctx, header.text(), divide_up(total, npy_piece_bytes), [&](std::size_t k) {
        std::string piece(std::min(npy_piece_bytes, total - k * npy_piece_bytes), '\0');
        download(*source.data, source.first + k * npy_piece_bytes, piece.data(), piece.size());
        return piece;
    });
}

/// Whether every value of one type is one of another.
inline bool converts_exactly(type from, type to) {
    if (is_small_float(to)) return from == to || size_of(from) == 1;
    const bool is_from_integer = is_integer(computed_type(from));
    if (to == type::boolean) return from == to;
    if (is_integer(to)) return is_from_integer && holds(to, from);
    if (is_from_integer) return size_of(from) < size_of(real_part(to));
    if (is_complex(from) && !is_complex(to)) return false;
    return size_of(real_part(from)) <= size_of(real_part(to));
}

class npy_reader {
public:
    npy_header header;

    FUSEL_DETAIL_COLD explicit npy_reader(const std::filesystem::path& path)
        : subject_(concat({"cannot load ", printable(path), ": "})) {
        std::error_code problem;
        left_ = std::filesystem::file_size(path, problem);
        if (problem) refuse(problem.message());
        in_.open(path, std::ios::binary);
        if (!in_) refuse(last_system_error());
        const std::string start = take(std::min<std::size_t>(left_, npy_header::magic.size()));
        if (start.starts_with("PK")) refuse("it is an archive, such as .npz; unpack it first");
        if (start != npy_header::magic) refuse(start.empty() ? "it is empty" : "it is no .npy file");
        const auto version = static_cast<unsigned char>(take(2)[0]);
        if (version < 1 || version > 3)
            refuse(concat({"its format has version ", version, ", and fusel reads 1 to 3"}));
        std::size_t length = 0;
        std::memcpy(&length, take(version == 1 ? 2 : 4).data(), version == 1 ? 2 : 4);
        if (length > npy_header::longest)
            refuse(concat({"its header claims ", length, " bytes, and the limit is ", npy_header::longest}));
        header = npy_header_parser(take(length), subject_).parse();
        if (header.size.count() > left_ / size_of(header.of))
            refuse(concat({"it is cut short: its header claims ", header.size.count(), " elements, and it has ",
                           left_ / size_of(header.of)}));
    }

    [[noreturn]] void refuse(std::string_view cause) const { fail<invalid_argument>({subject_, cause}); }

    /// The next elements, as the host has them.
    std::string elements(std::size_t count) {
        std::string bytes = take(count * size_of(header.of));
        const std::size_t word = size_of(header.of) / (is_complex(header.of) ? 2 : 1);
        for (std::size_t at = 0; header.big_endian && at < bytes.size(); at += word)
            std::reverse(&bytes[at], &bytes[at] + word);
        return bytes;
    }

private:
    std::string subject_;
    std::ifstream in_;
    std::size_t left_ = 0;

    std::string take(std::size_t count) {
        std::string bytes(count, '\0');
        if (!in_.read(bytes.data(), static_cast<std::streamsize>(count))) refuse("it is cut short");
        left_ -= count;
        return bytes;
    }
};

FUSEL_DETAIL_COLD FUSEL_DETAIL_API npy_contents read_npy(const std::filesystem::path& path, const context& ctx,
                                                         type wanted, std::size_t rank) {
    context_state& state = state_of(ctx);
    std::unique_ptr<npy_reader> file;
    state.together(0, [&] {
        file = std::make_unique<npy_reader>(path);
        const npy_header& found = file->header;
        if (found.size.rank != rank)
            file->refuse(concat({"it has rank ", found.size.rank, ", and the target has rank ", rank}));
        if (!converts_exactly(found.of, wanted))
            file->refuse(concat({"its elements of type '", npy_header::code_of(found.of), "' could change as '",
                                 npy_header::code_of(wanted), "'; load them as they are, and then cast"}));
    });
    const npy_header& header = file->header;
    const std::size_t element = size_of(header.of), count = header.size.count();
    storage data = make_line(state, element, count);
    for (std::size_t done = 0; done < count; done += npy_piece_bytes / element) {
        std::string piece;
        state.together(0, [&] { piece = file->elements(std::min(npy_piece_bytes / element, count - done)); });
        upload(data, done * element, piece.data(), piece.size());
    }
    return {variable(std::move(data)).share(), header.of, header.size, header.by_columns};
}

FUSEL_DETAIL_API node_id npy_contents::as_node(statement& s, type to) const {
    if (size.rank == 0) return s.convert(s.single(data->current(), of, 0), to);
    const node_id flat = s.elements(data->current(), of);
    if (!by_columns) return s.convert(s.reshape(flat, size), to);
    shape stored;
    axis_plan view{size};
    for (std::size_t k = size.rank; k-- > 0;) {
        view.routes[stored.rank].driver = k;
        stored.add_axis(size.extents[k]);
    }
    return s.convert(s.view(s.reshape(flat, stored), view), to);
}

} // namespace fusel::detail
