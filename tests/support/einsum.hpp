#pragma once

#include "support/fixture.hpp"

#include <map>

namespace support {

/// An array of small integers, on the host and on the devices, so that its sums of products are exact in any type.
template <class T, std::size_t Rank> struct einsum_operand {
    std::vector<std::size_t> extents;
    std::vector<int> values;
    fusel::tensor<T, Rank> on_device;

    einsum_operand(const fusel::context& ctx, const std::array<std::size_t, Rank>& size, unsigned seed)
        : extents(size.begin(), size.end()),
          values(random_values<int>(std::accumulate(size.begin(), size.end(), std::size_t{1}, std::multiplies<>()),
                                    seed, -5, 6)),
          on_device(reshape(fusel::vector<T>(ctx, std::vector<T>(values.begin(), values.end())), size)) {}
};

/// The result of subscripts that have only letters, row by row, from a loop over all their positions.
template <class T, class... Operand>
std::vector<T> host_einsum(std::string_view subscripts, const Operand&... operands) {
    const std::string result(subscripts.substr(subscripts.find("->") + 2));
    std::istringstream terms{std::string(subscripts.substr(0, subscripts.find("->")))};
    const std::vector<const std::vector<std::size_t>*> sizes{&operands.extents...};
    const std::vector<const std::vector<int>*> values{&operands.values...};
    std::vector<std::string> letters(sizes.size());
    std::map<char, std::size_t> extents;
    for (std::size_t k = 0; k < sizes.size(); ++k) {
        std::getline(terms, letters[k], ',');
        for (std::size_t axis = 0; axis < letters[k].size(); ++axis)
            if (!extents.contains(letters[k][axis]) || (*sizes[k])[axis] != 1)
                extents[letters[k][axis]] = (*sizes[k])[axis];
    }

    std::size_t positions = 1;
    for (const auto& [letter, extent] : extents) positions *= extent;
    std::vector<std::size_t> result_size;
    for (const char letter : result) result_size.push_back(extents[letter]);
    std::array<std::size_t, 256> at{};
    const auto index_in = [&](const std::string& own, const std::vector<std::size_t>& size) {
        std::size_t index = 0;
        for (std::size_t axis = 0; axis < own.size(); ++axis)
            index = index * size[axis] + at[static_cast<unsigned char>(own[axis])] % size[axis];
        return index;
    };

    std::vector<T> sums(std::accumulate(result_size.begin(), result_size.end(), std::size_t{1}, std::multiplies<>()));
    for (std::size_t position = 0; position < positions; ++position) {
        std::size_t rest = position;
        for (const auto& [letter, extent] : extents) {
            at[static_cast<unsigned char>(letter)] = rest % extent;
            rest /= extent;
        }
        int product = 1;
        for (std::size_t k = 0; k < sizes.size(); ++k) product *= (*values[k])[index_in(letters[k], *sizes[k])];
        sums[index_in(result, result_size)] += static_cast<T>(product);
    }
    return sums;
}

/// Assigns an `einsum` to a new array, compares that with the host's, and returns how many launches it took.
template <fusel::detail::subscript_text Subscripts, class... Operand>
std::size_t check_einsum(const Operand&... operands) {
    INFO(Subscripts.characters.data());
    const auto e = fusel::einsum<Subscripts>(operands.on_device...);
    using value = fusel::value_t<decltype(e)>;
    const fusel::context ctx = std::get<0>(std::tie(operands...)).on_device.context();
    fusel::vector<value> result(ctx, e.size(), value(77));
    const std::size_t before = ctx.stats().launches;
    reshape(result, e.shape()) = e;
    const std::size_t launches = ctx.stats().launches - before;
    check_elements(result, host_einsum<value>(Subscripts.characters.data(), operands...));
    return launches;
}

} // namespace support
