#pragma once

#include "flaky/trials.hpp"

namespace opvet::flaky {

/// What the other tests do to the victim.
enum class Effect { breaks, mends };

/// Takes tests out of `conditions` until each that is left is needed for the effect. `conditions` always holds the
/// smallest set so far, also after a Stop. Returns false if the effect turned out not to be there.
///
/// A test is taken out only on evidence that the effect remains without it. A run that shows nothing is thus never a
/// wrong turn; at worst it keeps some tests for one more halving.
bool shrink(Trials& trials, Conditions& conditions, Effect effect);

}  // namespace opvet::flaky
