// Plans for devices and data that are only described.
#include "support/described_devices.hpp"
#include "support/fixture.hpp"

#include <fusel/graph/verifier.hpp>
#include <fusel/plan/describe.hpp>
#include <fusel/plan/make_plan.hpp>
#include <fusel/plan/scan.hpp>
#include <fusel/plan/sequences.hpp>
#include <fusel/plan/sort.hpp>

#include <fstream>
#include <map>
#include <set>

namespace {

constexpr fusel::detail::device_traits described_h100{.groups_progress = true,
                                                      .has_ptx = true,
                                                      .has_grid_barrier = true,
                                                      .compute_units = 132,
                                                      .max_group = 1024,
                                                      .local_bytes = 49152,
                                                      .argument_bytes = 4352};

class described_statement {
public:
    using action = fusel::detail::step::action;

    described_devices devices;
    fusel::detail::plan steps;

    explicit described_statement(const fusel::detail::device_traits& device = described_h100, std::size_t parts = 1)
        : devices(device, parts) {}

    template <class T = float> auto vector(std::size_t n) {
        return fusel::detail::tree_over<T>(memory(sizeof(T), n, 1));
    }

    auto matrix(std::size_t rows, std::size_t cols) {
        fusel::detail::storage data = memory(sizeof(float), rows, cols);
        data.grid = {rows, cols, cols};
        return make_terminal(
            fusel::detail::matrix_leaf<float, false>{fusel::detail::variable(std::move(data)).share()});
    }

    template <class Target, class Source> void plan(const Target& target, const Source& source) {
        fusel::detail::statement s;
        add_store(s, target, source);
        plan(s);
    }

    void plan(fusel::detail::statement& s) {
        std::vector<fusel::detail::array_layout> layouts;
        for (const fusel::detail::storage* data : s.arrays)
            layouts.push_back({data->element_bytes, data->offsets,
                               static_cast<fusel::detail::buffer_id>(layouts.size() * devices.size), data->grid,
                               devices.size == 1 ? 0 : fusel::detail::no_part, true});
        steps = make_plan(s, s.rules, layouts, devices);
        UNSCOPED_INFO(describe(steps, layouts.size(), devices.size));
        check_lifetimes(layouts.size() * devices.size);
    }

    [[nodiscard]] std::size_t count(action kind) const {
        return static_cast<std::size_t>(
            std::count_if(steps.steps.begin(), steps.steps.end(), [&](const auto& s) { return s.kind == kind; }));
    }

    /// The bytes of the sources of the different kernels so far that contain some text, and their number.
    [[nodiscard]] std::pair<std::size_t, std::size_t> sources_with(std::string_view text) const {
        std::set<std::string> sources;
        for (const auto& kernel : devices.kernels)
            if (kernel.source.find(text) != std::string::npos) sources.insert(kernel.source);
        std::size_t bytes = 0;
        for (const std::string& source : sources) bytes += source.size();
        return {bytes, sources.size()};
    }

    /// The most bytes that temporaries take at once.
    [[nodiscard]] std::size_t peak() const {
        std::size_t now = 0, most = 0;
        for (const auto& s : steps.steps) {
            if (s.kind == action::acquire) most = std::max(most, now += s.bytes);
            if (s.kind == action::release) now -= s.bytes;
        }
        return most;
    }

private:
    [[nodiscard]] fusel::detail::storage memory(std::size_t element, std::size_t lines, std::size_t length) const {
        fusel::detail::storage data;
        data.element_bytes = element;
        data.offsets = devices.split(lines, length);
        for (std::size_t& offset : data.offsets) offset *= length;
        return data;
    }

    /// Each temporary is held while it is used, and none is read or released before what was sent to it has arrived.
    void check_lifetimes(std::size_t first_temporary) const {
        enum class state : std::uint8_t { absent, held, awaited };
        std::map<std::uint64_t, state> all;
        const auto usable = [&](std::uint64_t id) {
            return id < first_temporary || id == fusel::detail::no_buffer || all[id] == state::held;
        };
        bool sound = true;
        for (const auto& s : steps.steps) {
            if (s.kind == action::acquire) all[s.at.buffer] = state::held;
            sound = sound && usable(s.at.buffer);
            for (const auto& argument : steps.arguments_of(s))
                sound =
                    sound && (argument.from != fusel::detail::bound_argument::source::buffer || usable(argument.bits));
            if (s.kind == action::release) all[s.at.buffer] = state::absent;
            if (s.kind == action::send && s.at.part != s.to.part) all[s.to.buffer] = state::awaited;
            for (auto& [id, now] : all)
                if (s.kind == action::complete && now == state::awaited) now = state::held;
        }
        CHECK(sound);
        CHECK(count(action::acquire) == count(action::release));
    }
};

using planned = described_statement::action;

template <class E> auto softmax_of(const E& a, std::size_t k = 1) {
    const auto e = exp(a - max(a, fusel::axis(k), fusel::keepdims));
    return e / sum(e, fusel::axis(k), fusel::keepdims);
}

/// `step(step(... e))`, with `depth` steps, whose type does not grow with the depth.
template <class E, class Step> auto nested(const E& e, int depth, Step step) {
    namespace detail = fusel::detail;
    const auto rule = [=](detail::statement& s, detail::node_id value) {
        const detail::shape size = s.shape_of(value);
        for (int k = 0; k < depth; ++k) {
            // While the step's expression is being made, it is checked in statements of its own.
            const auto known = [&s, value, size](detail::statement& user) {
                return &user == &s ? value : user.broadcast(user.constant(detail::type::f32, {}), size);
            };
            value = lower(step(detail::compose<float, fusel::rank_of<E>>(known)), s);
        }
        return value;
    };
    return detail::compose<float, fusel::rank_of<E>>(rule, e);
}

} // namespace

TEST_CASE("the source of nested stencils and filters grows in proportion to their number", "[quick]") {
    described_statement s;
    const auto three_points = [](const auto& u) { return shift(u, -1) + u + shift(u, 1); };
    const auto weights = s.matrix(3, 3);
    s.plan(s.vector(1 << 20), nested(s.vector(1 << 20), 6, three_points));
    s.plan(s.matrix(999, 999), nested(s.matrix(999, 999), 3, [&](const auto& u) { return correlate(u, weights); }));
    CHECK(s.sources_with("").first <= 300'000);

    s.plan(s.vector(1 << 20), nested(s.vector(1 << 20), 600, three_points));
    CHECK(s.count(planned::launch) <= 300);
    CHECK(s.sources_with("").first <= 400'000);
    CHECK(s.peak() <= 2 * sizeof(float) << 20);
}

TEST_CASE("a heavy formula is computed once, however many kernels need it", "[quick]") {
    for (const std::size_t rows : {100U, 100'000U}) {
        described_statement all, columns;
        const auto by_sum = [](const auto& e) { return e / fusel::lazy::sum(e); };
        all.plan(all.vector(rows), nested(tgamma(all.vector(rows)), 32, by_sum));
        CHECK(all.sources_with("tgamma").second == 1);

        const auto by_columns = [](const auto& e) { return e / sum(e, fusel::axis(0), fusel::keepdims); };
        columns.plan(columns.matrix(rows, 8), nested(tgamma(columns.matrix(rows, 8)), 32, by_columns));
        CHECK(columns.sources_with("tgamma").second == 1);
    }
}

TEST_CASE("a heavy formula is stored before it is broadcast, and a light one is not", "[quick]") {
    described_statement s;
    const auto a = s.matrix(4096, 4096);
    s.plan(a, a * expand_dims(tgamma(s.vector(4096)), fusel::axis(0)));
    CHECK(s.count(planned::launch) == 2);
    s.plan(a, a * expand_dims(s.vector(4096) + 1, fusel::axis(0)));
    CHECK(s.count(planned::launch) == 1);
}

TEST_CASE("a scan writes its target itself, and a sort works in place", "[quick]") {
    described_statement s;
    const auto x = s.vector(1 << 20);
    s.plan(x, fusel::lazy::inclusive_scan(2 * x));
    CHECK(s.steps.steps.size() == 1);
    s.plan(x, fusel::lazy::sort(x));
    CHECK(s.peak() < 2 * sizeof(float) << 20);
}

TEST_CASE("the verifier refuses a graph that breaks a rule", "[quick]") {
    described_statement s;
    fusel::detail::statement broken;
    add_store(broken, s.vector(10), s.vector(10) + 1);
    verify(broken, "lowering");
    broken.nodes[broken.outputs[0].node].in[1] = broken.outputs[0].node;
    CHECK_THROWS_AS(verify(broken, "a mistake"), std::logic_error);
}

TEST_CASE("a softmax is one kernel a part, with no temporary", "[quick]") {
    for (const bool gpu : {true, false}) {
        for (const std::size_t length : {3U, 100U, 5000U, 131072U}) {
            described_statement s({.gpu_schedule = gpu}, 3);
            s.plan(s.matrix(300, length), softmax_of(s.matrix(300, length)));
            CHECK(s.count(planned::launch) == 3);
            CHECK(s.peak() == 0);
        }
    }
}

TEST_CASE("a layer norm is one kernel, however long its rows are", "[quick]") {
    for (const std::size_t length : {32U, 1024U, 5000U}) {
        described_statement s;
        const auto x = s.matrix(100000, length);
        const fusel::axis rows(1);
        s.plan(s.matrix(100000, length),
               (x - mean(x, rows, fusel::keepdims)) * rsqrt(var(x, rows, fusel::keepdims) + 1e-5));
        CHECK(s.count(planned::launch) == 1);
    }
}

TEST_CASE("a softmax of a product computes the product once", "[quick]") {
    described_statement s;
    const auto a = s.matrix(4096, 64), b = s.matrix(64, 1024);
    s.plan(s.matrix(4096, 1024), softmax_of(prod(a, b)));
    CHECK(s.count(planned::launch) == 2);
}

TEST_CASE("a few long rows are shared among work-groups, and each reduction still runs once", "[quick]") {
    described_statement s;
    s.plan(s.matrix(2, 1 << 24), softmax_of(s.matrix(2, 1 << 24)));
    CHECK(s.count(planned::launch) == 5);
    CHECK(s.peak() < 100000);
}

TEST_CASE("sibling reductions share a pass", "[quick]") {
    described_statement s;
    const auto a = s.matrix(1 << 22, 32);
    const fusel::axis down(0);
    s.plan(a, (a - min(a, down, fusel::keepdims)) / (max(a, down, fusel::keepdims) - min(a, down, fusel::keepdims)));
    CHECK(s.count(planned::launch) == 3); // chunks, their merger, and the store
    s.plan(a, (a - fusel::lazy::min(a)) / fusel::lazy::max(a));
    CHECK(s.count(planned::launch) == 2);
}

TEST_CASE("a short reduction inside another is a loop", "[quick]") {
    described_statement s;
    const auto apart =
        expand_dims(s.matrix(1 << 20, 16), fusel::axis(1)) - expand_dims(s.matrix(64, 16), fusel::axis(0));
    s.plan(s.vector<std::size_t>(1 << 20), argmin(sum(apart * apart, fusel::axis(2)), fusel::axis(1)));
    CHECK(s.steps.steps.size() == 1);
    s.plan(s.matrix(500, 600), max(reshape(s.matrix(1000, 1200), 500, 2, 600, 2), fusel::axes(1, 3)));
    CHECK(s.steps.steps.size() == 1);
}

TEST_CASE("what two passes need is computed once, and temporaries end with their last reader", "[quick]") {
    described_statement s;
    const auto a = s.matrix(512, 512), c = s.matrix(512, 512);
    const auto rows = sum(a, fusel::axis(1), fusel::keepdims);
    s.plan(c, a / rows - fusel::lazy::max(rows));
    CHECK(std::none_of(s.devices.kernels.begin(), s.devices.kernels.end(),
                       [](const auto& k) { return k.name == "fusel_rows"; }));
    CHECK(s.count(planned::launch) == 3);
    s.plan(c, prod(a, prod(a, prod(a, prod(a, prod(a, a))))));
    CHECK(s.count(planned::launch) == 5);
    CHECK(s.peak() == sizeof(float) * 2 * 512 * 512);
}

TEST_CASE("a stencil on three parts fetches its halos, and runs the rest meanwhile", "[quick]") {
    described_statement s(described_h100, 3);
    const auto x = s.vector(3000);
    s.plan(x, shift(x, -1) + shift(x, 1));
    CHECK(s.count(planned::send) == 4);
    CHECK(s.count(planned::complete) == 1);
    CHECK(s.count(planned::adopt) == 3);
    const auto first = [&](planned kind) {
        return std::find_if(s.steps.steps.begin(), s.steps.steps.end(),
                            [&](const auto& next) { return next.kind == kind; });
    };
    CHECK(first(planned::launch) < first(planned::complete));
}

TEST_CASE("each part sends the partial results of all its launches as one parcel", "[quick]") {
    described_statement s(described_h100, 3);
    const auto x = s.vector(3000), y = s.vector(3000);
    s.plan(y, x * fusel::lazy::sum(shift(x, -1) * shift(x, 1)));
    // Each term is computed where its left element lies, so only the first two parts fetch a halo.
    const std::size_t halos = 2, partial_results = 2, copies_of_the_sum = 2;
    CHECK(s.count(planned::send) == halos + partial_results + copies_of_the_sum);
}

TEST_CASE("a stencil that two kernels need is stored if that saves an exchange", "[quick]") {
    const auto plan_on = [](described_statement& s) {
        const auto x = s.vector(3000), y = s.vector(3000);
        const auto stencil = shift(x, -1) + shift(x, 1);
        s.plan(y, stencil / fusel::lazy::sum(stencil));
    };
    described_statement whole, split(described_h100, 3);
    plan_on(whole);
    CHECK(whole.peak() < 3000 * sizeof(float));
    plan_on(split);
    const std::size_t halos = 4, partial_results = 2, copies_of_the_sum = 2;
    CHECK(split.count(planned::send) == halos + partial_results + copies_of_the_sum);
    CHECK(split.peak() >= 3000 * sizeof(float));
}

TEST_CASE("the pieces of a stencil are not stored, since each would need an exchange", "[quick]") {
    described_statement s(described_h100, 3);
    const auto x = s.vector(3000), y = s.vector(3000);
    const auto forward = shift(x, 1) - x;
    const auto backward = x - shift(x, -1);
    s.plan(y, (forward + backward) / fusel::lazy::sum(forward * backward));
    CHECK(s.peak() < 3000 * sizeof(float));

    const auto tail = slice(x, 1, 3000);
    s.plan(slice(y, 1, 3000), tail / fusel::lazy::sum(tail));
    CHECK(s.peak() < 2999 * sizeof(float));
}

TEST_CASE("the kernels of NVIDIA's and AMD's GPUs are written to files", "[.vendors]") {
    namespace detail = fusel::detail;
    const bool is_amd = GENERATE(false, true);
    described_statement s(is_amd ? detail::device_traits{.compute_units = 104,
                                                         .local_bytes = 65536,
                                                         .sub_group_width = 32,
                                                         .has_shuffles = true,
                                                         .has_ballots = true}
                                 : described_h100);
    const auto x = s.vector<double>(1 << 24), y = s.vector<double>(1 << 24);
    const auto places = s.vector<std::int64_t>(1 << 24);
    detail::statement norms, scan, sort;
    for (int k = 0; k < 8; ++k) add_host_value(norms, fusel::lazy::norm_2(x + k));
    add_store(scan, y, fusel::lazy::cumulative_sum(x));
    add_store(sort, places, fusel::lazy::argsort(x));
    for (detail::statement* each : {&norms, &scan, &sort}) s.plan(*each);
    s.plan(s.matrix(999, 5000), softmax_of(s.matrix(999, 5000)));
    s.plan(s.matrix(999, 999), prod(s.matrix(999, 999), s.matrix(999, 999)));
    const auto small = s.vector<double>(is_amd ? 100 : 32000);
    const auto two_more = [&](const auto& e) { return small - fusel::lazy::max(small + fusel::lazy::min(e)); };
    s.plan(small, two_more(two_more(two_more(two_more(small))))); // enough launches for a sequence
    CHECK(detail::sequence_finder(s.steps, s.devices).run().size() == 1);
    for (const auto& kernel : s.devices.kernels)
        std::ofstream(kernel.name + std::to_string(std::hash<std::string>{}(kernel.source)) + (is_amd ? ".amd" : ".cl"))
            << kernel.source;
}
