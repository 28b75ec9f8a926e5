#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace opvet {

/// A file or other named input that cannot be used. The command turns it into an invalid Report about `subject`.
class InputError : public std::invalid_argument {
 public:
  InputError(std::string subject, std::string cause)
      : std::invalid_argument(subject + ": " + cause), subject(std::move(subject)), cause(std::move(cause)) {}

  std::string subject;
  std::string cause;
};

}  // namespace opvet
