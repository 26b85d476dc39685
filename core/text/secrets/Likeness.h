#pragma once

#include <QByteArray>

// Tells secrets from settings, placeholders and ordinary words by how they look.
namespace paddock::secrets {

bool isWordByte(char byte);
// Digits, small letters and capitals follow each other as they do in no word.
bool looksRandom(QByteArrayView text);
// The runs of letters and digits in it that look generated.
QByteArrayList generatedParts(const QByteArray &text);
// "changeme", "<your key>", "${TOKEN}", "true" and the like.
bool isPlaceholder(const QByteArray &value);
// Unlikely to occur by chance, so that it can be blanked wherever it appears.
bool isDistinctive(QByteArrayView value);
// False for text too plain to hold a secret, or a name with its value.
bool mayHoldSecret(const QString &text);

enum class NameHint {
    Secret,  // DB_PASSWORD
    Perhaps, // SORT_KEY, TOKEN_FOR_CI
    None,
    Public, // GIT_SHA
};
NameHint hintOf(const QByteArray &name);

} // namespace paddock::secrets
