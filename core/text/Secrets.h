#pragma once

#include <QJsonValue>
#include <QSet>
#include <QStringList>
#include <memory>
#include <optional>

namespace paddock {

namespace secrets {

class Needles;

struct Span {
    qsizetype begin = 0;
    qsizetype end = 0;
};

struct Scan {
    QList<Span> spans;     // what to blank, in order and apart
    qsizetype settled = 0; // the bytes from here on depend on what follows them, and have no spans yet
};

} // namespace secrets

// Values that must reach neither the model nor the disk. Copies are cheap, and any thread may use its own.
class Secrets {
public:
    static constexpr auto blank = "[secret]";

    // Shorter values, such as the placeholder keys of local servers, would blank out ordinary words.
    void add(const QString &value, int minimumLength = 8);
    void add(std::shared_ptr<const secrets::Needles> found);
    // Also blanks passwords in URLs and private keys, wherever they appear, but for the revealed ones.
    void addShapes(const QSet<QByteArray> &revealed) { m_revealedShapes = revealed; }
    bool isEmpty() const { return !m_given && m_found.isEmpty() && !m_revealedShapes; }

    secrets::Scan scan(QByteArrayView bytes, bool continues = false) const;
    static QByteArray blanked(QByteArrayView bytes, const QList<secrets::Span> &spans);

    QString scrub(const QString &text) const;
    QByteArray scrub(const QByteArray &bytes) const;
    QJsonValue scrub(const QJsonValue &value) const;

private:
    QStringList m_values;
    std::shared_ptr<const secrets::Needles> m_given;
    QList<std::shared_ptr<const secrets::Needles>> m_found;
    std::optional<QSet<QByteArray>> m_revealedShapes;
};

} // namespace paddock
