#include "support/fixture.hpp"

#include <functional>

namespace {
namespace detail = fusel::detail;

/// Hides a view's type, so that views can be nested at run time.
struct hidden_leaf {
    using value_type = int;
    static constexpr detail::properties traits{.rank = 1};
    static constexpr bool writable = true;

    std::function<void(detail::extent&)> measure;
    std::function<detail::value_id(detail::statement&, detail::frame)> record;
    std::function<detail::place(detail::statement&, detail::frame)> locate;
};

/// A view, and the host's model of it: its values, and for a target the index of each in the vector.
struct modelled {
    hidden_leaf leaf;
    std::vector<int> values;

    template <class E> modelled(E&& view, std::vector<int> model) : values(std::move(model)) {
        const auto e = detail::as_tree(std::forward<E>(view));
        leaf.measure = [e](detail::extent& known) { detail::measure(e, known); };
        leaf.record = [e](detail::statement& s, detail::frame f) { return detail::record<int>(e, s, f); };
        if constexpr (decltype(e)::writable)
            leaf.locate = [e](detail::statement& s, detail::frame f) { return leaf_in(e).locate(s, f); };
    }

    [[nodiscard]] auto view() const { return detail::make_terminal(leaf); }
    [[nodiscard]] int size() const { return static_cast<int>(values.size()); }
};

/// One seed picks the kinds of view, and so the kernels; another picks sizes, offsets and weights.
class nest_maker {
public:
    std::string description;
    fusel::context ctx;

    nest_maker(unsigned kinds, unsigned numbers, std::size_t parts) : kinds_(kinds), numbers_(numbers) {
        auto weights = tabulate(parts, [&](std::size_t) { return static_cast<double>(number(0, 3)); });
        weights[number(0, static_cast<int>(parts) - 1)] += 1;
        static const fusel::context lender = new_context(3); // making a queue is slow on some drivers
        ctx = fusel::context(tabulate(parts, [](std::size_t d) { return lender.queue(d); }), weights);
    }

    int number(int low, int high) { return low + static_cast<int>(numbers_() % static_cast<unsigned>(high - low + 1)); }
    unsigned kind(unsigned count) { return static_cast<unsigned>(kinds_() % count); }

    modelled nest(modelled m, unsigned depth, bool writable) {
        for (; depth > 0; --depth) m = wrap(m, kind(writable ? 4 : 8));
        return m;
    }

    modelled sliced(const modelled& m, int count, int step) {
        const int start = number(0, m.size() - (count - 1) * step - 1);
        note("slice", start, step);
        return {slice(m.view(), start, start + (count - 1) * step + 1, step),
                tabulate(count, [&](int i) { return m.values[start + i * step]; })};
    }

private:
    std::mt19937 kinds_, numbers_;

    void note(const std::string& name, int a = 0, int b = 0) {
        description += " " + name + "(" + std::to_string(a) + ", " + std::to_string(b) + ")";
    }

    modelled wrap(const modelled& m, unsigned which) {
        const int n = m.size();
        switch (which) {
        case 0: return sliced(m, number((n + 1) / 2, n), 1);
        case 1: return sliced(m, (n + 2) / 3, number(2, 3));
        case 2: note("reverse"); return {reverse(m.view()), {m.values.rbegin(), m.values.rend()}};
        case 3: return permuted(m);
        case 4:
            note("formula");
            return {m.view() * 2 - reverse(m.view()),
                    tabulate(n, [&](int i) { return m.values[i] * 2 - m.values[n - 1 - i]; })};
        default: return shifted(m, which - 5);
        }
    }

    modelled permuted(const modelled& m) {
        note("permute");
        auto order = tabulate(m.size(), [](int i) { return i; });
        std::shuffle(order.begin(), order.end(), numbers_);
        return {permute(m.view(), fusel::vector<int>(ctx, order)),
                tabulate(m.size(), [&](int i) { return m.values[order[i]]; })};
    }

    modelled shifted(const modelled& m, unsigned edge) {
        const int n = m.size(), k = number(0, 1) == 0 ? number(-3, 3) : number(-n - 2, n + 2);
        note("shift", k, static_cast<int>(edge));
        const auto model = tabulate(n, [&](int i) {
            if (edge == 0) return i + k >= 0 && i + k < n ? m.values[i + k] : -7;
            return m.values[edge == 1 ? std::clamp(i + k, 0, n - 1) : ((i + k) % n + n) % n];
        });
        if (edge == 0) return {shift(m.view(), k, fusel::boundary::value(-7)), model};
        return {shift(m.view(), k, edge == 1 ? fusel::boundary::clamp : fusel::boundary::periodic), model};
    }
};

void check_random_statement(unsigned kinds, unsigned numbers, std::size_t parts) {
    nest_maker maker(kinds, numbers, parts);
    const int n = maker.number(1, numbers % 2 == 0 ? 100 : 20000);
    auto expected = random_values<int>(n, numbers);
    const auto other = random_values<int>(maker.number(1, 2 * n), numbers + 1);
    fusel::vector<int> x(maker.ctx, expected), y(maker.ctx, other);

    modelled target = maker.nest({x, tabulate(n, [](int i) { return i; })}, maker.kind(3), true);
    maker.description += " =";
    modelled source =
        maker.nest(maker.kind(3) == 0 ? modelled(y, other) : modelled(x, expected), 1 + maker.kind(3), false);
    if (source.size() > target.size()) source = maker.sliced(source, target.size(), 1);
    if (target.size() > source.size()) target = maker.sliced(target, source.size(), 1);

    INFO("seeds " << kinds << " and " << numbers << ", " << parts << " parts:" << maker.description);
    fusel::scalar<std::int64_t> total(maker.ctx);
    if (maker.kind(3) == 0) {
        fusel::tie(target.view(), total) = std::tuple(source.view(), fusel::lazy::sum(source.view()));
        CHECK(total.get() == std::accumulate(source.values.begin(), source.values.end(), std::int64_t{0}));
    } else {
        target.view() = source.view();
    }
    for (int i = 0; i < target.size(); ++i) expected[target.values[i]] = source.values[i];
    check_elements(x, expected);
}
} // namespace

TEST_CASE("random nests of views, with random sizes, weights and overlaps, agree with a host model") {
    const std::string asked = detail::environment("FUSEL_TEST_NESTS");
    const unsigned nests = asked.empty() ? 20 : std::stoul(asked);
    const std::size_t parts = one_then_three();
    for (unsigned kinds = 0; kinds < nests; ++kinds)
        for (unsigned round = 0; round < 4; ++round) check_random_statement(kinds, 4 * kinds + round, parts);
}
