#pragma once

#include <fusel/runtime/opencl.hpp>

#include <string>
#include <string_view>

namespace fusel::detail {

FUSEL_DETAIL_COLD inline std::string_view status_name(cl_int status) {
    // In the order of their values, from -1 and from -30 downward.
    constexpr std::string_view failures =
        "DEVICE_NOT_FOUND DEVICE_NOT_AVAILABLE COMPILER_NOT_AVAILABLE MEM_OBJECT_ALLOCATION_FAILURE OUT_OF_RESOURCES "
        "OUT_OF_HOST_MEMORY PROFILING_INFO_NOT_AVAILABLE MEM_COPY_OVERLAP IMAGE_FORMAT_MISMATCH "
        "IMAGE_FORMAT_NOT_SUPPORTED BUILD_PROGRAM_FAILURE MAP_FAILURE MISALIGNED_SUB_BUFFER_OFFSET "
        "EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST COMPILE_PROGRAM_FAILURE LINKER_NOT_AVAILABLE LINK_PROGRAM_FAILURE "
        "DEVICE_PARTITION_FAILED KERNEL_ARG_INFO_NOT_AVAILABLE";
    constexpr std::string_view invalid =
        "VALUE DEVICE_TYPE PLATFORM DEVICE CONTEXT QUEUE_PROPERTIES COMMAND_QUEUE HOST_PTR MEM_OBJECT "
        "IMAGE_FORMAT_DESCRIPTOR IMAGE_SIZE SAMPLER BINARY BUILD_OPTIONS PROGRAM PROGRAM_EXECUTABLE KERNEL_NAME "
        "KERNEL_DEFINITION KERNEL ARG_INDEX ARG_VALUE ARG_SIZE KERNEL_ARGS WORK_DIMENSION WORK_GROUP_SIZE "
        "WORK_ITEM_SIZE GLOBAL_OFFSET EVENT_WAIT_LIST EVENT OPERATION GL_OBJECT BUFFER_SIZE MIP_LEVEL GLOBAL_WORK_SIZE "
        "PROPERTY IMAGE_DESCRIPTOR COMPILER_OPTIONS LINKER_OPTIONS DEVICE_PARTITION_COUNT";
    std::string_view names = status <= CL_INVALID_VALUE ? invalid : failures, name;
    for (cl_int code = status <= CL_INVALID_VALUE ? CL_INVALID_VALUE : -1; code >= status; --code)
        name = take_until(names, ' ');
    return name;
}

FUSEL_DETAIL_COLD FUSEL_DETAIL_API void fail_call(cl_int status, std::string_view call) {
    const std::string_view name = status_name(status), prefix = status <= CL_INVALID_VALUE ? "CL_INVALID_" : "CL_";
    const std::string cause =
        concat({call, " failed with ", name.empty() ? "a vendor's own error" : prefix, name, " (", status, ")"});
    if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY) throw out_of_memory(cause);
    throw device_error(cause, status);
}

} // namespace fusel::detail
