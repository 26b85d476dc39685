#pragma once

#include "base/Result.h"
#include "core/text/Secrets.h"

// The model saw a file with blanks in it. These put the file's own values back into what it then writes
// there, or say why they cannot. No value comes from anywhere else.
namespace paddock::secrets {

struct SeenFile {
    Secrets secrets;
    QString text;
    bool isForSecrets = false; // the blank is never meant as a word here
};

Result<QString> contentKeepingValues(const SeenFile &file, const QString &content);

struct Replacement {
    QString oldText;
    QString newText;
};
Result<Replacement> editKeepingValues(const SeenFile &file, const Replacement &edit, bool all);

} // namespace paddock::secrets
