// What the fixture needs of the library's inner headers, so that no suite has to compile them.
#include "described_devices.hpp"
#include "fixture.hpp"
#include "runner.hpp"

#include <fusel/exec/statement_key.hpp>
#include <fusel/graph/verifier.hpp>
#include <fusel/plan/make_plan.hpp>

namespace {

// Every suite has the verifier look at each graph after each pass.
[[maybe_unused]] const auto verifier = fusel::detail::graph_checker = fusel::detail::verify;

} // namespace

namespace support {

fusel::detail::device_traits& traits(const fusel::context& ctx, std::size_t d) {
    return state_of(ctx).parts[d]->kernels->traits;
}

void share_programs(const fusel::context& taker, const fusel::context& giver) {
    const auto programs = [](const fusel::context& ctx) -> auto& {
        return state_of(ctx).parts[state_of(ctx).own_parts().first]->kernels->programs;
    };
    programs(taker).share(programs(giver));
}

fusel::detail::queues_with_contexts test_queues(std::size_t count) {
    if (fusel::detail::environment("FUSEL_TEST_CONTEXTS") != "separate")
        return fusel::detail::make_queues(devices(count));
    fusel::detail::queues_with_contexts all;
    for (const cl::Device& device : devices(count)) {
        const auto own = fusel::detail::make_queues({device});
        all.push_back(own[0]);
        all.contexts.push_back(own.contexts[0]);
    }
    return all;
}

std::vector<fusel::context> make_shared_contexts() {
    const auto queues = test_queues(3);
    const fusel::context one(std::vector{queues[0]}), three(queues, fusel::equal_weights);
    share_programs(three, one);
    return {one, three};
}

std::string kernel_source(fusel::detail::statement& s, const fusel::detail::device_traits& device) {
    described_devices devices(device, s.ctx->size());
    fusel::detail::statement_key key(s);
    make_plan(s, s.rules, key.layouts(), devices);
    return devices.kernels.back().source;
}

std::vector<std::size_t> sub_group_widths(const fusel::context& ctx) {
    return fusel::detail::sub_group_widths(ctx.device(0));
}

std::vector<cl::Device> two_cores() {
    cl::Device cpu = fusel::context(fusel::filter::cpu).device(0);
    if (cpu.getInfo<CL_DEVICE_PARTITION_MAX_SUB_DEVICES>() < 2) return {cpu, cpu};
    const std::array<cl_device_partition_property, 3> one_core_each{CL_DEVICE_PARTITION_EQUALLY, 1, 0};
    std::vector<cl::Device> cores;
    fusel::detail::check(cpu.createSubDevices(one_core_each.data(), &cores), "clCreateSubDevices");
    // PoCL 3.1 frees a sub-device while its threads may still use it, so the tests never let go of them.
    for (const cl::Device& core : cores) clRetainDevice(core());
    return {cores.at(0), cores.at(1)};
}

bool default_devices_have_double() { return fusel::detail::has_double(state_of(fusel::context())); }

} // namespace support
