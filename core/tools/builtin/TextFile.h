#pragma once

#include "sandbox/base/Result.h"

#include <QByteArray>
#include <optional>

namespace paddock {

// How a text file is stored, so that a change can keep it that way.
struct TextFormat {
    // Latin1 stands for any file whose high bytes never form UTF-8: each byte survives a round trip.
    enum class Encoding { Utf8, Latin1, Utf16Le, Utf16Be };

    Encoding encoding = Encoding::Utf8;
    QByteArray bom;

    // Absent for a binary file. The bytes may be only the file's beginning.
    static std::optional<TextFormat> of(QByteArrayView bytes);
    static Encoding narrowEncodingOf(QByteArrayView bytes);

    bool isWide() const { return encoding == Encoding::Utf16Le || encoding == Encoding::Utf16Be; }
    bool canHold(const QString &text) const;
    // Both work on what follows the BOM.
    QString decode(QByteArrayView body) const;
    QByteArray encode(const QString &text) const;
};

// The text of a whole file; absent for a binary one.
std::optional<QString> textOf(const QByteArray &bytes);

// A last line without a line end counts too.
qint64 countLines(const QByteArray &bytes);

// The bytes that put `content` in place of `previous`, with its encoding, BOM and line ends.
Result<QByteArray> overwritten(const QByteArray &previous, QString content);

constexpr qint64 maxEditedBytes = 32 << 20;

struct EditedFile {
    QByteArray bytes;
    int replacements = 0;
};

// Replaces literal text, whatever its line ends. All other bytes stay as they are.
Result<EditedFile> edited(const QByteArray &bytes, const QString &oldText, const QString &newText, bool all);

} // namespace paddock
