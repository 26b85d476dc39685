#include "base/OrderedJson.h"

#include <QRegularExpression>
#include <QStringConverter>
#include <nlohmann/json.hpp>

namespace paddock {

namespace {

using Value = nlohmann::ordered_json;
using Members = std::vector<std::pair<std::string, Value>>;

// The library looks for each key among those before it, which takes minutes for an object of a million.
Value objectOf(Members members)
{
    Value object = Value::object();
    auto &list = object.get_ref<Value::object_t &>();
    list.reserve(members.size());
    for (auto &[key, value] : members)
        list.emplace_back(std::move(key), std::move(value));
    return object;
}

// Takes the parser's events, so as to use objectOf() and to bound the depth.
struct Builder {
    static constexpr size_t maxDepth = 1024;
    std::vector<Members> open{{}};

    bool add(Value value)
    {
        if (open.back().empty() || !open.back().back().second.is_discarded())
            open.back().emplace_back();
        open.back().back().second = std::move(value);
        return true;
    }
    bool null() { return add(nullptr); }
    bool boolean(bool value) { return add(value); }
    bool number_integer(int64_t value) { return add(value); }
    bool number_unsigned(uint64_t value) { return add(value); }
    bool number_float(double value, const std::string &) { return add(value); }
    bool string(std::string &value) { return add(std::move(value)); }
    bool key(std::string &name) { return open.back().emplace_back(name, Value::value_t::discarded), true; }
    bool start_object(size_t) { return open.emplace_back(), open.size() <= maxDepth; }
    bool start_array(size_t size) { return start_object(size); }
    bool end_object() { return add(objectOf(close())); }
    bool end_array()
    {
        Value array = Value::array();
        for (auto &item : close())
            array.push_back(std::move(item.second));
        return add(std::move(array));
    }
    static bool binary(Value::binary_t &) { return false; }
    static bool parse_error(size_t, const std::string &, const Value::exception &) { return false; }

    Members close()
    {
        Members last = std::move(open.back());
        open.pop_back();
        return last;
    }
};

std::optional<Value> strictlyParsed(const QByteArray &text)
{
    Builder builder;
    if (!Value::sax_parse(text.begin(), text.end(), &builder) || text.contains('\0'))
        return std::nullopt;
    return std::move(builder.open[0][0].second);
}

std::string utf8(const QString &text)
{
    return QByteArray(QStringEncoder(QStringEncoder::Utf8, QStringEncoder::Flag::Stateless)(text))
        .toStdString();
}

} // namespace

Json::Json(std::initializer_list<Member> members) : Json(of(members)) {}

Json::Json(const QList<Json> &items)
{
    Value array = Value::array();
    for (const Json &item : items)
        array.push_back(item.m_value ? *item.m_value : Value());
    *this = own(std::move(array));
}

Json Json::own(Value &&value)
{
    return Json(std::make_shared<const Value>(std::move(value)));
}

Json Json::of(const QList<Member> &members)
{
    Members present;
    for (const auto &[key, value] : members) {
        if (value.m_value)
            present.emplace_back(utf8(key), *value.m_value);
    }
    return own(objectOf(std::move(present)));
}

Json Json::fromQt(const QJsonValue &value)
{
    if (value.isString())
        return own(utf8(value.toString()));
    if (value.isBool())
        return own(value.toBool());
    if (value.isUndefined() || value.isNull())
        return value.isNull() ? own(nullptr) : Json();
    if (value == value.toInteger())
        return own(value.toInteger());
    static const QRegularExpression loneSurrogate(R"((\\\\)(*SKIP)(*FAIL)|\\ud[89a-f]..)");
    QByteArray text = jsonText(value);
    if (text.contains("\\ud"))
        text = QString::fromUtf8(text).replace(loneSurrogate, QString(QChar::ReplacementCharacter)).toUtf8();
    auto parsed = strictlyParsed(text);
    return parsed ? own(std::move(*parsed)) : Json();
}

// Models and people write line breaks in strings, which Qt takes. Its errors also quote nothing of the text.
Result<Json> Json::parse(const QByteArray &text)
{
    auto parsed = strictlyParsed(text);
    return parsed ? own(std::move(*parsed)) : parseJson(text).map(fromQt);
}

QByteArray Json::text(int indent) const
{
    return m_value
               ? QByteArray::fromStdString(m_value->dump(indent, ' ', false, Value::error_handler_t::replace))
               : "null";
}

QJsonValue Json::toQt() const
{
    return m_value ? parseJson(text()).value_or(QJsonValue()) : QJsonValue::Undefined;
}

Json Json::outline() const
{
    QList<Member> keys = members();
    for (auto &[key, value] : keys)
        value = value.outline();
    return isObject() ? of(keys) : isArray() ? Json(QList{(*this)[0].outline()}) : Json(0);
}

Json Json::inOrderOf(const Json &outline) const
{
    QList<Json> all = items();
    for (Json &item : all)
        item = item.inOrderOf(outline[0]);
    if (!isObject())
        return isArray() ? all : *this;
    QMap<QString, Json> rest;
    for (const auto &[key, value] : members())
        rest[key] = value;
    QList<Member> ordered;
    for (const auto &[key, inner] : outline.members() + members())
        ordered.append({key, rest.take(key).inOrderOf(inner)});
    return of(ordered);
}

// clang-format off
bool Json::isNull() const { return m_value && m_value->is_null(); }
bool Json::isObject() const { return m_value && m_value->is_object(); }
bool Json::isArray() const { return m_value && m_value->is_array(); }
bool Json::isString() const { return m_value && m_value->is_string(); }
bool Json::isNumber() const { return m_value && m_value->is_number(); }
double Json::toDouble(double otherwise) const { return isNumber() ? m_value->get<double>() : otherwise; }
// clang-format on

QString Json::toString(const QString &otherwise) const
{
    // Unlike fromUtf8(), this keeps a byte order mark at the start.
    return isString() ? QStringDecoder(QStringDecoder::Utf8, QStringDecoder::Flag::ConvertInitialBom)(
                            QByteArrayView(m_value->get_ref<const std::string &>()))
                      : otherwise;
}

Json Json::operator[](QAnyStringView key) const
{
    if (!isObject())
        return {};
    const auto &list = m_value->get_ref<const Value::object_t &>();
    const auto found =
        std::find_if(list.rbegin(), list.rend(), [name = key.toString().toStdString()](const auto &member) {
            return member.first == name;
        });
    return found == list.rend() ? Json() : part(found->second);
}

Json Json::operator[](qsizetype index) const
{
    return isArray() && size_t(index) < m_value->size() ? part((*m_value)[index]) : Json();
}

QList<Json> Json::items() const
{
    QList<Json> all;
    for (size_t index = 0; isArray() && index < m_value->size(); ++index)
        all.append(part((*m_value)[index]));
    return all;
}

QList<Json::Member> Json::members() const
{
    QList<Member> all;
    if (isObject()) {
        for (const auto &[key, value] : m_value->get_ref<const Value::object_t &>())
            all.append({QString::fromStdString(key), part(value)});
    }
    return all;
}

Json &Json::set(const QString &key, const Json &value)
{
    QList<Member> all = members();
    if (!contains(key))
        all.append({key, {}});
    for (Member &member : all)
        member.second = member.first == key ? value : member.second;
    return *this = of(all);
}

bool Json::operator==(const Json &other) const
{
    return m_value == other.m_value || (m_value && other.m_value && *m_value == *other.m_value);
}

} // namespace paddock
