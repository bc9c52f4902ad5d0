#pragma once

#include "log/reader.hpp"

namespace rowcast::log {

// Sets the range's start to the place in the source's log that a logical backup names: a file of mysqldump or
// mariadb-dump, or mydumper's folder or metadata. Throws Failure.
void start_from_dump(const std::string& path, Range& range);

}  // namespace rowcast::log
