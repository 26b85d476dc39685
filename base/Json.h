#pragma once

#include "base/Result.h"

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

// A record is a struct that lists its members once, for reading and writing alike. Their names are its keys;
// one with other keys writes out fields() itself.
#define PADDOCK_FIELDS(...)                                                                                  \
    void fields(auto &field)                                                                                 \
    {                                                                                                        \
        paddock::detail::visitFields(field, #__VA_ARGS__, __VA_ARGS__);                                      \
    }

template <typename T>
QJsonObject toJson(const T &record);

// Leaves its key out when it is absent, where an optional is written as null.
template <typename T>
struct Omittable : std::optional<T> {
    using std::optional<T>::optional;
};

namespace detail {
template <typename T>
constexpr bool isOptional = false;
template <typename T>
constexpr bool isOptional<Omittable<T>> = true;
template <typename T>
constexpr bool isOptional<std::optional<T>> = true;
template <typename T>
constexpr bool isList = false;
template <typename T>
constexpr bool isList<QList<T>> = true;

void visitFields(auto &field, std::string_view names, auto &...members)
{
    const auto nextName = [&] {
        const std::string_view name = names.substr(0, names.find(", "));
        names.remove_prefix(std::min(names.size(), name.size() + 2));
        return name;
    };
    (field(nextName(), members), ...);
}
} // namespace detail

template <typename T>
QJsonValue toJsonValue(const T &value)
{
    if constexpr (NamedEnum<T>) {
        return nameOf(value);
    } else if constexpr (detail::isOptional<T>) {
        constexpr bool isOmittable = std::is_same_v<T, Omittable<typename T::value_type>>;
        return value ? toJsonValue(*value)
                     : QJsonValue(isOmittable ? QJsonValue::Undefined : QJsonValue::Null);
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
    auto write = [&](std::string_view key, const auto &member) {
        object.insert(QLatin1String(key.data(), key.size()), toJsonValue(member));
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
        auto read = [&](std::string_view key, auto &member) {
            readJson(object.value(QLatin1String(key.data(), key.size())), member);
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
