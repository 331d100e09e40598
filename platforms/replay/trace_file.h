// Traffic traces in CSV. docs/reference/traces.md is their format.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "platforms/config/platform.h"
#include "platforms/replay/traced_message.h"

namespace apevp {

inline constexpr std::size_t kLargestTraceFile = std::size_t{1} << 30;
inline constexpr std::size_t kMostTracedMessages = 30'000'000;
inline constexpr std::uint64_t kLargestTracedMessage = std::uint64_t{1} << 32;

/// At least one message, in order of time and then of the file's rows.
/// Throws an InputError that starts with `path:LINE`.
std::vector<TracedMessage> read_trace(const std::string& path, const TopologyParams& topology);
/// The same for a file's contents.
std::vector<TracedMessage> parse_trace(std::string contents, const std::string& path,
                                       const TopologyParams& topology);

/// Gives the file to `append` piece by piece. The rows go by time and then by source, so the order
/// in which the nodes' messages were gathered does not show.
void write_trace(std::vector<TracedMessage> messages,
                 const std::function<void(std::string_view)>& append);

}  // namespace apevp
