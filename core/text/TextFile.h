#pragma once

#include "base/Result.h"

#include <QByteArray>

namespace paddock {

constexpr auto notUtf8 =
    "It is not UTF-8, and no encoding is guessed. Use iconv to read it, or to convert it if the user agrees.";

// These two need only a file's beginning.
bool isBinary(QByteArrayView bytes);
bool isWide(QByteArrayView bytes); // UTF-16 or UTF-32

// A last line without a line end counts too.
qint64 countLines(const QByteArray &bytes);

// The bytes that put `content` in place of `previous`, with its encoding, BOM and line ends.
Result<QByteArray> overwritten(const QByteArray &previous, QString content);

// Where the text would hold the needle, but for a character that looks the same or cannot be seen.
std::optional<QString> lookAlikeIn(const QString &text, const QString &needle);

constexpr qint64 maxEditedBytes = 32 << 20;

struct EditedFile {
    QByteArray bytes;
    int replacements = 0;
};

// Replaces literal text, whatever its line ends. All other bytes stay as they are.
Result<EditedFile> edited(const QByteArray &bytes, const QString &oldText, const QString &newText, bool all);

} // namespace paddock
