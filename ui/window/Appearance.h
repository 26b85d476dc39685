#pragma once

class QSettings;

namespace paddock {

class Frame;

// Applies the remembered theme and text size.
void restoreAppearance(const QSettings &state);
// The settings page and the commands that change them.
void installAppearance(Frame &frame, QSettings &state);

} // namespace paddock
