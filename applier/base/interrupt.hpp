#pragma once

#include <chrono>

namespace rowcast {

// From here on SIGINT and SIGTERM only set the flag below, which starts out clear. A second signal ends the
// process at once.
void catch_interrupts();
[[nodiscard]] bool interrupted();

// Sleeps, but no longer than until a signal comes.
void pause_for(std::chrono::duration<double> time);

}  // namespace rowcast
