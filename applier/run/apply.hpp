#pragma once

#include "replica/native_channel.hpp"
#include "replica/recorder.hpp"
#include "run/session.hpp"

namespace rowcast::run {

// Does the job. The summary is good even if this throws.
void apply(const Job& job, Summary& summary);

// One pass from the stored position to the end of the input, with lanes that connect to `endpoint`.
void apply_once(const Job& job, const Session& session, const client::Endpoint& endpoint,
                replica::Recorder& recorder, std::vector<replica::NativeChannel> rivals, Summary& summary);

}  // namespace rowcast::run
