#pragma once

#include "core/text/secrets/Sightings.h"

// Secrets that show what they are, wherever they come from.
namespace paddock::secrets {

void findUrlPasswords(QByteArrayView bytes, Sightings &seen);
// Each line of a PEM or OpenSSH private key, also inside a JSON string or a diff.
void findKeyLines(QByteArrayView bytes, Sightings &seen);
void findShapes(QByteArrayView bytes, const QSet<QByteArray> &revealed, Sightings &seen);

} // namespace paddock::secrets
