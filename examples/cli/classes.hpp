// The classes of a target, for either kind of classifier.
#pragma once

#include <set>
#include <string>

#include "shared/report.hpp"
#include "terminal.hpp"

namespace cli {

/// Those of the rows with weight. Fails if there is only one, or if they look like measurements,
/// for which it names the `other_flags`.
std::set<double> checked_classes(const Data& data, const Schema& schema,
                                 const std::string& other_flags);

/// The last rows cannot be drawn class by class.
void note_unseen_classes(const Data& data, const Data& held, const Schema& schema,
                         Terminal& terminal);

}  // namespace cli
