#pragma once

#include "base/Json.h"

#include <memory>

namespace paddock {

// The JSON that crosses to the outside. Keys keep their order, it never throws, and a value shares its parts
// with all that it was made from. What is absent or of another type reads as empty.
class Json {
public:
    using Member = std::pair<QString, Json>;

    Json() = default; // absent
    Json(std::initializer_list<Member> members);
    Json(const QList<Json> &items);
    template <std::convertible_to<QJsonValue> T>
    Json(const T &value) : Json(fromQt(value))
    {
    }
    Json(const QString &text);
    static Json object() { return QJsonObject(); }

    // An error names the line and column. Half a surrogate pair becomes U+FFFD.
    static Result<Json> parse(const QByteArray &text);
    QByteArray text(int indent = -1) const;
    void appendTo(QByteArray &text) const { write(text, -1, 0); }
    Json asText() const; // a string that holds it
    QJsonValue toQt() const;

    // The keys alone, without any value, for what is kept in Qt's types: those sort them.
    Json outline() const;
    Json inOrderOf(const Json &outline) const;

    bool isAbsent() const { return !m_value; }
    bool isNull() const;
    bool isObject() const;
    bool isArray() const;
    bool isString() const;
    bool isNumber() const;
    QString toString(const QString &otherwise = {}) const;
    double toDouble(double otherwise = 0) const;
    qint64 toInteger(qint64 otherwise = 0) const { return QJsonValue(toDouble(0.5)).toInteger(otherwise); }
    bool toBool() const { return *this == true; }

    Json operator[](QAnyStringView key) const;
    Json operator[](qsizetype index) const;
    bool contains(QAnyStringView key) const { return !(*this)[key].isAbsent(); }
    QList<Json> items() const;
    QList<Member> members() const;
    // A key keeps its place, a new one goes last, and an absent value removes it.
    Json &set(const QString &key, const Json &value);

    bool operator==(const Json &other) const; // the order counts

private:
    struct Node;
    struct Builder;

    static Json own(Node &&node);
    static Json fromQt(const QJsonValue &value);
    static Json of(QList<Member> members);
    void write(QByteArray &text, int indent, int depth) const;

    std::shared_ptr<const Node> m_value;
};

// With the keys as in the text of an outline.
inline Json inOrder(const Json &value, const QString &outline)
{
    return outline.isEmpty() ? value : value.inOrderOf(Json::parse(outline.toUtf8()).value_or(Json()));
}

} // namespace paddock
