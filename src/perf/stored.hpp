#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "opvet/report.hpp"
#include "perf/baseline.hpp"

namespace opvet::perf {

/// Changes a baseline file under its lock. `change` returns the Report's summary. An absent file starts empty if it
/// `may_be_absent`, and is an InputError otherwise.
Report edit_baseline(const std::filesystem::path& path, bool may_be_absent,
                     const std::function<std::string(Baseline&)>& change);

}  // namespace opvet::perf
