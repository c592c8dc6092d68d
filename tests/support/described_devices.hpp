#pragma once

#include <fusel/plan/steps.hpp>

#include <list>
#include <vector>

namespace support {

/// Devices that exist only as traits. They share evenly, and their kernels are generated but never built.
class described_devices final : public fusel::detail::planned_devices {
public:
    std::list<fusel::detail::generated_kernel> kernels;

    explicit described_devices(const fusel::detail::device_traits& device, std::size_t count = 1) : device_(device) {
        size = count;
    }

    [[nodiscard]] const fusel::detail::device_traits& traits(std::size_t /*d*/) const override { return device_; }
    [[nodiscard]] int rank(std::size_t /*d*/) const override { return 0; }

    [[nodiscard]] std::vector<std::size_t> split(std::size_t n, std::size_t /*length*/) const override {
        std::vector<std::size_t> cuts(size + 1);
        for (std::size_t d = 0; d <= size; ++d) cuts[d] = n * d / size;
        return cuts;
    }

    const fusel::detail::generated_kernel& kernel(std::size_t /*d*/, const fusel::detail::graph& code,
                                                  fusel::detail::variant form,
                                                  fusel::detail::generator generate) override {
        return kernels.emplace_back(generate(code, form, device_));
    }

private:
    fusel::detail::device_traits device_;
};

} // namespace support
