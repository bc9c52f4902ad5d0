#pragma once

namespace rowcast {

// From here on SIGINT and SIGTERM only set the flag below. A second signal ends the process at once.
void catch_interrupts();
[[nodiscard]] bool interrupted();

}  // namespace rowcast
