#pragma once

#include "base/Json.h"

#include <memory>
#include <nlohmann/json_fwd.hpp>

namespace paddock {

// The JSON that crosses to the outside: nlohmann::ordered_json, so keys keep their order. Unlike that type it
// never throws, is cheap to copy, and costs nothing to compile. What is absent or of another type reads as
// empty.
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
    static Json object() { return QJsonObject(); }

    // An error names the line and column. Half a surrogate pair becomes U+FFFD.
    static Result<Json> parse(const QByteArray &text);
    QByteArray text(int indent = -1) const;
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
    explicit Json(std::shared_ptr<const nlohmann::ordered_json> value) : m_value(std::move(value)) {}
    static Json own(nlohmann::ordered_json &&value);
    static Json fromQt(const QJsonValue &value);
    static Json of(const QList<Member> &members);
    Json part(const nlohmann::ordered_json &value) const
    {
        return Json(std::shared_ptr<const nlohmann::ordered_json>(m_value, &value));
    }

    std::shared_ptr<const nlohmann::ordered_json> m_value;
};

// With the keys as in the text of an outline.
inline Json inOrder(const Json &value, const QString &outline)
{
    return outline.isEmpty() ? value : value.inOrderOf(Json::parse(outline.toUtf8()).value_or(Json()));
}

} // namespace paddock
