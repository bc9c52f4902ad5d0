#pragma once

#include <stdexcept>
#include <string>

namespace rowcast {

// An error for the operator: what happened, and what to do next.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& what, std::string advice = {})
      : std::runtime_error{what}, advice_{std::move(advice)} {}
  [[nodiscard]] const std::string& advice() const { return advice_; }

 private:
  std::string advice_;
};

// The schemas or the data say no: exit 1.
class Stop : public Error {
 public:
  using Error::Error;
};

// The job could not be done: exit 2.
class Failure : public Error {
 public:
  using Error::Error;
};

}  // namespace rowcast
