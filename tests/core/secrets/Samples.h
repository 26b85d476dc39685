#pragma once

#include <QCryptographicHash>

namespace paddock::test {

constexpr auto apiKey = "sk-live-9fQ2xT7bLm4Zr8Vw1KpD6sHc";

// Bytes that look random, and are the same in each run.
inline QByteArray noise(int seed, int size)
{
    QByteArray bytes;
    while (bytes.size() < size)
        bytes += QCryptographicHash::hash(QByteArray::number(seed) + bytes, QCryptographicHash::Sha256);
    return bytes.first(size);
}

inline QByteArrayList keyLines(int seed)
{
    const QByteArray body = noise(seed, 200).toBase64();
    QByteArrayList lines;
    for (qsizetype at = 0; at < body.size(); at += 64)
        lines.append(body.mid(at, 64));
    return lines;
}

inline QByteArray pem(const QByteArrayList &lines, const QByteArray &kind = "PRIVATE KEY")
{
    return "-----BEGIN " + kind + "-----\n" + lines.join('\n') + "\n-----END " + kind + "-----\n";
}

} // namespace paddock::test
