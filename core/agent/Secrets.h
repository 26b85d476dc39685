#pragma once

#include <QJsonValue>
#include <QStringList>

namespace paddock {

// Values that must reach neither the model nor the disk.
class Secrets {
public:
    static constexpr auto blank = "[secret]";

    // Shorter values, such as the placeholder keys of local servers, would blank out ordinary words.
    void add(const QString &value, int minimumLength = 8);
    const QStringList &values() const { return m_values; }

    QString scrub(QString text) const;
    QByteArray scrub(QByteArray bytes) const;
    QJsonValue scrub(const QJsonValue &value) const;

private:
    QStringList m_values;
};

} // namespace paddock
