// Copies between the host and a GPU.
#include "harness/device_data.hpp"
#include "harness/reference.hpp"
#include "rows/rows.hpp"

namespace {

using pinned_floats = std::vector<float, fusel::pinned_allocator<float>>;

template <class Host> trial_maker upload_from() {
    return prepared<float>(1, [](floats& d) {
        const auto host = std::make_shared<Host>(d.out.size());
        fusel::copy(d.in[0], *host);
        return [host, &d] { fusel::copy(*host, d.out); };
    });
}

template <class Host> trial_maker download_to() {
    return [](std::size_t n) {
        const auto d = std::make_shared<floats>(fusel::context(), n, 1);
        const auto host = std::make_shared<Host>(n);
        return trial{[=] { fusel::copy(d->in[0], *host); }, [] {}, [=](std::size_t i) { return (*host)[i]; }};
    };
}

row transfer_row(const std::string& name, const trial_maker& make) {
    return {.name = name,
            .n = vector_size<float>(),
            .bytes = bytes_of<float>(vector_size<float>()),
            .expected = [](std::size_t i) { return in(i, 0); },
            .tolerance = 0,
            .batch = 1,
            .by_fusel = make};
}

const registration transfers([] {
    if (!on_gpu()) return;
    for (const host_memory kind : {host_memory::ordinary, host_memory::pinned}) {
        add_row(upload_row(kind));
        add_row(download_row(kind));
    }
});

} // namespace

row upload_row(host_memory kind) {
    if (kind == host_memory::pinned) return transfer_row("pinned upload/float", upload_from<pinned_floats>());
    return transfer_row("upload/float", upload_from<std::vector<float>>());
}

row download_row(host_memory kind) {
    if (kind == host_memory::pinned) return transfer_row("pinned download/float", download_to<pinned_floats>());
    return transfer_row("download/float", download_to<std::vector<float>>());
}
