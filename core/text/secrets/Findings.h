#pragma once

#include "core/text/secrets/Needles.h"
#include "sandbox/layout/SecretNames.h"

// What to blank, given a file's content.
namespace paddock::secrets {

struct Finding {
    QByteArray value; // by which a revealed file exempts it
    std::vector<Needle> needles;
};

QList<Finding> secretsIn(layout::SecretFile kind, const QByteArray &file);
// For a file that may not be read at all: its lines, but for those that any file could have.
QList<Finding> linesOf(const QByteArray &file);

} // namespace paddock::secrets
