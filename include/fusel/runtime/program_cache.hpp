#pragma once

// Programs are known by their source and options, in memory and on disk alike.
//
// Generated kernels may be built several to a *shared program*, which is known by a name that no other has. Under the
// source that each of those kernels would have alone, the cache then keeps its *place*: the shared program's name, and
// the suffix of the kernel's name there. So a kernel is found again, whichever others a later plan needs with it.

#include <fusel/base/small_vector.hpp>
#include <fusel/base/text_map.hpp>
#include <fusel/codegen/program_source.hpp>
#include <fusel/runtime/counters.hpp>
#include <fusel/runtime/device_info.hpp>
#include <fusel/runtime/disk_cache.hpp>
#include <fusel/runtime/process.hpp>
#include <fusel/runtime/ptx_repairs.hpp>
#include <fusel/runtime/traits_of.hpp>

#include <cstdio>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

namespace fusel::detail {

/// The programs of one device: each source is looked for in memory, then on disk, and only then compiled.
class program_cache {
public:
    FUSEL_DETAIL_COLD program_cache(cl::Context context, cl::Device device, counters& counts)
        : context_(std::move(context)), device_(std::move(device)), counts_(counts) {
        if (device_() == nullptr) return;
        const auto config = device_property<cl_device_fp_config>(device_, CL_DEVICE_SINGLE_FP_CONFIG);
        constexpr cl_device_fp_config rounds_correctly = 1U << 7; // headers for OpenCL 1.1 have no name for it
        if ((config & rounds_correctly) != 0) options_ += " -cl-fp32-correctly-rounded-divide-sqrt";
        repairs_ptx_ = is_nvidia(device_);
    }

    /// `subject` is what a `build_error` says could not be built, and `options` are the user's for the compiler.
    FUSEL_DETAIL_COLD cl::Program program_of(const std::string& source, std::string_view name, std::string_view subject,
                                             const std::string& options) {
        if (cl::Program known = find_program(source, name, options); known() != nullptr) return known;
        const std::lock_guard lock(table_->compiling);
        // Another thread may have built it meanwhile.
        if (cl::Program known = in_memory(source, options).program; known() != nullptr) return known;
        show(name, source);
        const compiled made = compile(source, subject, options);
        counts_.kernels_built += 1;
        remember(source, options, {made.program});
        if (!made.binary.empty()) disk_.store(key_of(source, options), made.binary);
        return made.program;
    }

    /// A new kernel object of that program.
    FUSEL_DETAIL_COLD cl::Kernel make_kernel(const std::string& source, const std::string& name,
                                             std::string_view subject, const std::string& options = {}) {
        return create_kernel(program_of(source, name, subject, options), name);
    }

    /// A new kernel object: of a shared program if the kernel has a place in one, or else of its own.
    FUSEL_DETAIL_COLD cl::Kernel make_kernel(const generated_kernel& kernel) {
        if (const entry place = find_place(kernel); place.program() != nullptr)
            return create_kernel(place.program, kernel.name + place.suffix);
        const std::string& functions = kernel.user_functions;
        return make_kernel(kernel.source, kernel.name,
                           concat({"a statement", functions.empty() ? "" : " that calls ", functions}), kernel.options);
    }

    /// Builds the kernels that no cache has as shared programs, as far as they can share. `make_kernel` builds the
    /// rest.
    FUSEL_DETAIL_COLD void build_together(kernel_list kernels) {
        small_vector<const generated_kernel*> unknown;
        for (const generated_kernel* kernel : kernels) {
            const bool is_known = find_place(*kernel).program() != nullptr ||
                                  find_program(kernel->source, kernel->name, kernel->options)() != nullptr;
            if (!is_known) unknown.push_back(kernel);
        }
        if (unknown.size() < 2) return;
        const std::lock_guard lock(table_->compiling);
        for (std::size_t first = 0; first < unknown.size(); ++first) {
            const small_vector<const generated_kernel*> sharers = sharers_of_first({&unknown[first], unknown.end()});
            if (sharers.size() > 1 && !build_shared(sharers)) return;
        }
    }

    /// The name of the shared program that a built kernel lies in. It is empty if the kernel has its own program.
    FUSEL_DETAIL_COLD std::string shared_program_of(const generated_kernel& kernel) {
        return in_memory(place_of(kernel), kernel.options).shared_name;
    }

    /// From now on both have the same programs in memory, if they are of one device and OpenCL context.
    void share(const program_cache& other) {
        if (context_() == other.context_() && device_() == other.device_()) table_ = other.table_;
    }

    /// Under what the disk cache keeps a program.
    [[nodiscard]] FUSEL_DETAIL_COLD std::string key_of(const std::string& source,
                                                       const std::string& options = {}) const {
        return concat(
            {identity_of(device_), repairs_ptx_ ? ptx_repairs_version : "", options_, " ", options, "\n", source});
    }

private:
    cl::Context context_;
    cl::Device device_;
    counters& counts_;
    disk_cache disk_;
    std::string options_ = "-w"; // some drivers print their warnings
    bool show_ = switched_on("FUSEL_SHOW_KERNELS");
    bool repairs_ptx_ = false;

    struct entry {
        cl::Program program{};
        std::string shared_name{}, suffix{}; ///< if this is a kernel's place
    };
    /// A build takes long, so it holds neither of the mutexes that a look-up needs.
    struct table {
        std::mutex mutex; ///< of the entries
        std::mutex loading, compiling;
        text_map<entry> entries;
    };
    std::shared_ptr<table> table_{new table};

    struct compiled { // NOLINT(*-exception-escape): only if the driver fails to release a program
        cl::Program program;
        std::string binary{}; ///< empty unless the disk cache should get it
    };

    static std::string place_of(const generated_kernel& kernel) { return "the place of\n" + kernel.source; }

    FUSEL_DETAIL_COLD entry in_memory(const std::string& text, const std::string& options) {
        const std::lock_guard lock(table_->mutex);
        return table_->entries[concat({options, "\n", text})];
    }

    /// Returns false if another thread was quicker.
    FUSEL_DETAIL_COLD bool remember(const std::string& text, const std::string& options, const entry& found) {
        const std::lock_guard lock(table_->mutex);
        entry& kept = table_->entries[concat({options, "\n", text})];
        if (kept.program() != nullptr) return false;
        kept = found;
        return true;
    }

    FUSEL_DETAIL_COLD void show(std::string_view name, const std::string& source) const {
        if (const auto observer = process::get().kernel_observer.load()) observer(source);
        if (!show_) return;
        std::fputs(concat({"// ", label_of(name, source), " for ", describe(device_), "\n", source, "\n"}).c_str(),
                   stderr);
    }

    /// A program from memory or from disk, by its source or by the name of a shared one. None if neither has it.
    FUSEL_DETAIL_COLD cl::Program load(const std::string& text, const std::string& options) {
        if (cl::Program known = in_memory(text, options).program; known() != nullptr) return known;
        return from_binary(disk_.load(key_of(text, options)));
    }

    /// The program with this source, if a cache has it.
    FUSEL_DETAIL_COLD cl::Program find_program(const std::string& source, std::string_view name,
                                               const std::string& options) {
        if (cl::Program known = in_memory(source, options).program; known() != nullptr) return known;
        const std::lock_guard lock(table_->loading);
        cl::Program stored = load(source, options);
        if (stored() != nullptr && remember(source, options, {stored})) {
            counts_.disk_cache_hits += 1;
            show(name, source);
        }
        return stored;
    }

    /// The kernel's place in a shared program, if a cache has both.
    FUSEL_DETAIL_COLD entry find_place(const generated_kernel& kernel) {
        if (entry known = in_memory(place_of(kernel), kernel.options); known.program() != nullptr) return known;
        const std::string stored = disk_.load(key_of(place_of(kernel), kernel.options));
        if (stored.empty()) return {};
        std::string_view suffix = stored;
        const std::string shared_name(take_until(suffix, '\n'));

        const std::lock_guard lock(table_->loading);
        entry place{load(shared_name, kernel.options), shared_name, std::string(suffix)};
        if (place.program() == nullptr) return {};
        remember(shared_name, kernel.options, {place.program});
        if (remember(place_of(kernel), kernel.options, place)) {
            counts_.disk_cache_hits += 1;
            show(kernel.name, kernel.source);
        }
        return place;
    }

    /// Those of the kernels that are still not built and can share a program with the first. Each source is there once.
    FUSEL_DETAIL_COLD small_vector<const generated_kernel*> sharers_of_first(kernel_list kernels) {
        small_vector<const generated_kernel*> sharers;
        for (const generated_kernel* kernel : kernels) {
            if (!can_share_program(*kernels[0], *kernel)) continue;
            bool is_covered = in_memory(place_of(*kernel), kernel->options).program() != nullptr ||
                              in_memory(kernel->source, kernel->options).program() != nullptr;
            for (const generated_kernel* listed : sharers) is_covered = is_covered || listed->source == kernel->source;
            if (!is_covered) sharers.push_back(kernel);
        }
        return sharers;
    }

    /// Returns false if the compiler refuses the program. Building each kernel alone then shows which is at fault.
    FUSEL_DETAIL_COLD bool build_shared(kernel_list kernels) {
        const std::string& options = kernels[0]->options;
        const std::string source = shared_source(kernels);
        compiled made;
        try {
            made = compile(source, "a shared program", options);
        } catch (const build_error&) {
            return false;
        }
        counts_.kernels_built += kernels.size();
        const std::string shared_name = concat({label_of("shared program", source), " ", unique_tag()});
        remember(shared_name, options, {made.program});
        for (std::size_t k = 0; k < kernels.size(); ++k) {
            show(kernels[k]->name, kernels[k]->source);
            remember(place_of(*kernels[k]), options, {made.program, shared_name, suffix_of(k)});
            if (made.binary.empty()) continue;
            disk_.store_without_evicting(key_of(place_of(*kernels[k]), options),
                                         concat({shared_name, "\n", suffix_of(k)}));
        }
        if (!made.binary.empty()) disk_.store(key_of(shared_name, options), made.binary);
        return true;
    }

    FUSEL_DETAIL_COLD static cl::Kernel create_kernel(const cl::Program& program, const std::string& name) {
        cl_int status = CL_SUCCESS;
        cl::Kernel kernel(clCreateKernel(program(), name.c_str(), &status));
        if (status == CL_INVALID_KERNEL_NAME) fail<invalid_argument>({"the source has no kernel named '", name, "'"});
        check(status, "clCreateKernel");
        return kernel;
    }

    FUSEL_DETAIL_COLD compiled compile(const std::string& source, std::string_view subject,
                                       const std::string& options) {
        // PoCL packs a binary from the program's folder in its own cache, and crashes if another process works there.
        // An option that no other build has gives this one a folder to itself.
        const bool stores = disk_.prepare();
        const bool needs_own_folder = stores && is_pocl(device_);
        compiled made{from_source(source, subject,
                                  needs_own_folder ? concat({options, " -DFUSEL_BUILD_", unique_tag()}) : options)};
        if (stores || repairs_ptx_) made.binary = binary_of(made.program);
        if (repairs_ptx_) repair(made.program, made.binary, subject, options);
        if (!stores) made.binary.clear();
        return made;
    }

    /// NVIDIA's binary is PTX. Where that needs a repair, the program is built again from the repaired text.
    FUSEL_DETAIL_COLD void repair(cl::Program& program, std::string& ptx, std::string_view subject,
                                  const std::string& options) {
        const std::string_view text = std::string_view(ptx).substr(0, ptx.find('\0'));
        std::string repaired = repaired_ptx(text);
        if (!text.empty() && repaired == text) return;
        program = from_binary(repaired, options);
        if (program() == nullptr)
            throw build_error(concat({"cannot build ", subject, " for ", describe(device_), ":"}),
                              "the driver gives no PTX, or refuses it after the repair of its negations", repaired);
        ptx = std::move(repaired);
    }

    cl_int build(const cl::Program& program, const std::string& options = {}) {
        const std::string all = concat(
            {contains(options, "-cl-std=") ? "" : "-cl-std=CL1.2 ", options_, options.empty() ? "" : " ", options});
        return clBuildProgram(program(), 1, &device_(), all.c_str(), nullptr, nullptr);
    }

    /// PoCL may fail while another process builds the same source, as ranks do. So a failure must repeat to count.
    FUSEL_DETAIL_COLD cl::Program from_source(const std::string& source, std::string_view subject,
                                              const std::string& options, int tries = 3) {
        const char* text = source.c_str();
        cl_int status = CL_SUCCESS;
        cl::Program program(clCreateProgramWithSource(context_(), 1, &text, nullptr, &status));
        check(status, "clCreateProgramWithSource");
        status = build(program, options);
        if (status == CL_BUILD_PROGRAM_FAILURE && tries > 1) return from_source(source, subject, options, tries - 1);
        if (status == CL_BUILD_PROGRAM_FAILURE)
            throw build_error(concat({"cannot build ", subject, " for ", describe(device_), ":"}),
                              query_text(clGetProgramBuildInfo, program(), device_(), cl_uint{CL_PROGRAM_BUILD_LOG}),
                              source);
        check(status, "clBuildProgram");
        return program;
    }

    /// No program if the driver refuses the binary.
    FUSEL_DETAIL_COLD cl::Program from_binary(const std::string& binary, const std::string& options = {}) {
        if (binary.empty()) return {};
        const std::size_t size = binary.size();
        const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
        const cl::Program program(
            clCreateProgramWithBinary(context_(), 1, &device_(), &size, &bytes, nullptr, nullptr));
        return program() != nullptr && build(program, options) == CL_SUCCESS ? program : cl::Program();
    }

    /// Empty if the driver gives none.
    FUSEL_DETAIL_COLD std::string binary_of(const cl::Program& program) {
        // A caller's own context may hold more devices than the one that the program was built for.
        const std::size_t count = query<cl_uint>(clGetProgramInfo, program(), CL_PROGRAM_NUM_DEVICES);
        small_vector<cl_device_id> devices(count);
        std::vector<std::size_t> sizes(count);
        small_vector<char*> places(count);
        const auto get = [&](cl_program_info name, auto& list) {
            return clGetProgramInfo(program(), name, count * sizeof(void*), static_cast<void*>(list.data()), nullptr) ==
                   CL_SUCCESS;
        };
        if (!get(CL_PROGRAM_DEVICES, devices) || !get(CL_PROGRAM_BINARY_SIZES, sizes)) return {};
        std::vector<std::string> binaries(count);
        for (std::size_t k = 0; k < count; ++k) {
            binaries[k].resize(sizes[k]);
            places[k] = binaries[k].data();
        }
        if (!get(CL_PROGRAM_BINARIES, places)) return {};
        for (std::size_t k = 0; k < count; ++k)
            if (count == 1 || devices[k] == device_()) return std::move(binaries[k]);
        return {};
    }
};

} // namespace fusel::detail
