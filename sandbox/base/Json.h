#pragma once

#include "sandbox/base/Result.h"

#include <QJsonArray>
#include <QJsonObject>
#include <array>
#include <optional>

namespace paddock {

// Any JSON value, scalars too. An error names the line and column.
Result<QJsonValue> parseJson(const QByteArray &text);
QByteArray jsonText(const QJsonValue &value);
QByteArray indentedJsonText(const QJsonValue &value);

// An enum has names when `constexpr auto enumNames(TheEnum)` lists them in order.
template <typename E>
concept NamedEnum = requires(E value) { enumNames(value); };

template <NamedEnum E>
QString nameOf(E value)
{
    return QString::fromLatin1(enumNames(value).at(static_cast<size_t>(value)));
}

template <NamedEnum E>
std::optional<E> enumFromName(const QString &name)
{
    constexpr auto names = enumNames(E{});
    for (size_t index = 0; index < names.size(); ++index) {
        if (name == QLatin1String(names[index]))
            return static_cast<E>(index);
    }
    return std::nullopt;
}

// A record is a struct that names its members once, for reading and writing alike:
//     void fields(auto &field) { field("text", text); field("images", images); }
template <typename T>
QJsonObject toJson(const T &record);

namespace detail {
template <typename T>
constexpr bool isOptional = false;
template <typename T>
constexpr bool isOptional<std::optional<T>> = true;
template <typename T>
constexpr bool isList = false;
template <typename T>
constexpr bool isList<QList<T>> = true;
} // namespace detail

template <typename T>
QJsonValue toJsonValue(const T &value)
{
    if constexpr (NamedEnum<T>) {
        return nameOf(value);
    } else if constexpr (detail::isOptional<T>) {
        return value ? toJsonValue(*value) : QJsonValue();
    } else if constexpr (detail::isList<T>) {
        QJsonArray array;
        for (const auto &item : value)
            array.append(toJsonValue(item));
        return array;
    } else if constexpr (std::is_same_v<T, QByteArray>) {
        return QString::fromLatin1(value.toBase64());
    } else if constexpr (std::is_convertible_v<T, QJsonValue>) {
        return value;
    } else {
        return toJson(value);
    }
}

template <typename T>
QJsonObject toJson(const T &record)
{
    QJsonObject object;
    auto write = [&](const char *key, const auto &member) {
        object.insert(QLatin1String(key), toJsonValue(member));
    };
    const_cast<T &>(record).fields(write);
    return object;
}

// Overwrites what the JSON holds and leaves the rest, so a missing key keeps its default.
template <typename T>
void readJson(const QJsonValue &json, T &target)
{
    if (json.isUndefined())
        return;
    if constexpr (NamedEnum<T>) {
        target = enumFromName<T>(json.toString()).value_or(target);
    } else if constexpr (detail::isOptional<T>) {
        if (json.isNull())
            target.reset();
        else
            readJson(json, target ? *target : target.emplace());
    } else if constexpr (detail::isList<T>) {
        target.clear();
        for (const QJsonValue item : json.toArray())
            readJson(item, target.emplace_back());
    } else if constexpr (std::is_same_v<T, QString>) {
        target = json.toString();
    } else if constexpr (std::is_same_v<T, QByteArray>) {
        target = QByteArray::fromBase64(json.toString().toLatin1());
    } else if constexpr (std::is_same_v<T, bool>) {
        target = json.toBool(target);
    } else if constexpr (std::is_integral_v<T>) {
        target = static_cast<T>(json.toInteger(target));
    } else if constexpr (std::is_floating_point_v<T>) {
        target = json.toDouble(target);
    } else if constexpr (std::is_same_v<T, QJsonObject>) {
        target = json.toObject();
    } else if constexpr (std::is_same_v<T, QJsonArray>) {
        target = json.toArray();
    } else if constexpr (std::is_same_v<T, QJsonValue>) {
        target = json;
    } else {
        const QJsonObject object = json.toObject();
        auto read = [&](const char *key, auto &member) {
            readJson(object.value(QLatin1String(key)), member);
        };
        target.fields(read);
    }
}

template <typename T>
T fromJson(const QJsonValue &json)
{
    T value{};
    readJson(json, value);
    return value;
}

} // namespace paddock
