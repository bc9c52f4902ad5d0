#include "base/interrupt.hpp"

#include <atomic>
#include <csignal>
#include <thread>

namespace rowcast {
namespace {

std::atomic<bool> signalled{false};

}  // namespace

void catch_interrupts() {
  signalled = false;
  struct sigaction action {};
  action.sa_handler = [](int) { signalled = true; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
}

bool interrupted() { return signalled; }

void pause_for(std::chrono::duration<double> time) {
  const std::chrono::duration<double> step{0.05};
  for (; time.count() > 0 && !signalled; time -= step) std::this_thread::sleep_for(std::min(time, step));
}

}  // namespace rowcast
