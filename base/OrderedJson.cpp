#include "base/OrderedJson.h"

#include <QStringConverter>
#include <nlohmann/json.hpp>

namespace paddock {

namespace {

using Value = nlohmann::json;

// Long text goes in pieces, so that no second copy of it is held.
constexpr qsizetype pieceLength = 64 << 10;

void writeString(QByteArray &text, std::string_view string)
{
    text += '"';
    while (!string.empty()) {
        size_t length = std::min<size_t>(string.size(), pieceLength);
        while (length < string.size() && (string[length] & 0xC0) == 0x80)
            ++length;
        const std::string quoted =
            Value(string.substr(0, length)).dump(-1, ' ', false, Value::error_handler_t::replace);
        text += QByteArrayView(quoted).sliced(1).chopped(1);
        string.remove_prefix(length);
    }
    text += '"';
}

std::string utf8(QStringView text)
{
    std::string bytes;
    bytes.reserve(text.size());
    QStringEncoder encoder(QStringEncoder::Utf8, QStringEncoder::Flag::Stateless);
    while (!text.isEmpty()) {
        qsizetype length = std::min(text.size(), pieceLength);
        length += length < text.size() && text[length].isLowSurrogate() ? 1 : 0;
        bytes += QByteArray(encoder(text.first(length))).toStdString();
        text = text.sliced(length);
    }
    return bytes;
}

} // namespace

struct Json::Node {
    Value scalar; // or an empty array or object
    QList<Json> items;
    QList<Member> members;
};

// Takes the parser's events.
struct Json::Builder {
    static constexpr size_t maxDepth = 1024;
    std::vector<Node> open = std::vector<Node>(1);

    bool add(Node node)
    {
        Node &outer = open.back();
        (outer.scalar.is_object() ? outer.members.last().second : outer.items.emplace_back()) =
            own(std::move(node));
        return true;
    }
    bool null() { return add({}); }
    bool boolean(bool value) { return add({value}); }
    bool number_integer(int64_t value) { return add({value}); }
    bool number_unsigned(uint64_t value) { return add({value}); }
    bool number_float(double value, const std::string &) { return add({value}); }
    bool string(std::string &value) { return add({std::move(value)}); }
    bool key(std::string &name)
    {
        return open.back().members.append({QString::fromStdString(name), {}}), true;
    }
    bool start_object(size_t) { return open.push_back({Value::object()}), open.size() <= maxDepth; }
    bool start_array(size_t) { return open.push_back({Value::array()}), open.size() <= maxDepth; }
    bool end_array() { return end_object(); }
    bool end_object()
    {
        Node last = std::move(open.back());
        open.pop_back();
        return add(std::move(last));
    }
    static bool binary(Value::binary_t &) { return false; }
    static bool parse_error(size_t, const std::string &, const Value::exception &) { return false; }
};

Json::Json(std::initializer_list<Member> members) : Json(of(members)) {}

Json::Json(const QList<Json> &items)
{
    Node array{Value::array(), items};
    std::ranges::replace_if(array.items, &Json::isAbsent, own({}));
    *this = own(std::move(array));
}

Json::Json(const QString &text) : Json(own({utf8(text)})) {}

Json Json::own(Node &&node)
{
    Json json;
    json.m_value = std::make_shared<const Node>(std::move(node));
    return json;
}

Json Json::of(QList<Member> members)
{
    members.removeIf([](const Member &member) { return member.second.isAbsent(); });
    return own({Value::object(), {}, std::move(members)});
}

Json Json::fromQt(const QJsonValue &value)
{
    Node node;
    switch (value.type()) {
    case QJsonValue::Undefined:
        return {};
    case QJsonValue::String:
        return value.toString();
    case QJsonValue::Bool:
        return own({value.toBool()});
    case QJsonValue::Double:
        return value == value.toInteger() ? own({value.toInteger()}) : own({Value::parse(jsonText(value))});
    case QJsonValue::Array:
        node.scalar = Value::array();
        for (const QJsonValue item : value.toArray())
            node.items.append(fromQt(item));
        break;
    case QJsonValue::Object: {
        node.scalar = Value::object();
        const QJsonObject object = value.toObject();
        for (auto member = object.begin(); member != object.end(); ++member)
            node.members.append({member.key(), fromQt(member.value())});
        break;
    }
    default:
        break;
    }
    return own(std::move(node));
}

// Models and people write line breaks in strings, which Qt takes. Its errors also quote nothing of the text.
Result<Json> Json::parse(const QByteArray &text)
{
    if (Builder builder; Value::sax_parse(text.begin(), text.end(), &builder) && !text.contains('\0'))
        return builder.open[0].items[0];
    return parseJson(text).map(fromQt);
}

void Json::write(QByteArray &text, int indent, int depth) const
{
    if (isString())
        return writeString(text, m_value->scalar.get_ref<const std::string &>());
    const qsizetype count = m_value ? m_value->items.size() + m_value->members.size() : 0;
    if (count == 0) {
        text += m_value ? m_value->scalar.dump().c_str() : "null";
        return;
    }
    const auto startLine = [&](int level) {
        if (indent >= 0)
            text.append('\n').append(qsizetype(indent) * level, ' ');
    };
    for (qsizetype index = 0; index < count; ++index) {
        text += index > 0 ? ',' : isObject() ? '{' : '[';
        startLine(depth + 1);
        if (isObject()) {
            writeString(text, utf8(m_value->members[index].first));
            text += indent >= 0 ? ": " : ":";
        }
        (isObject() ? m_value->members[index].second : m_value->items[index]).write(text, indent, depth + 1);
    }
    startLine(depth);
    text += isObject() ? '}' : ']';
}

QByteArray Json::text(int indent) const
{
    QByteArray text;
    write(text, indent, 0);
    return text;
}

Json Json::asText() const
{
    return own({text().toStdString()});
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
bool Json::isNull() const { return m_value && m_value->scalar.is_null(); }
bool Json::isObject() const { return m_value && m_value->scalar.is_object(); }
bool Json::isArray() const { return m_value && m_value->scalar.is_array(); }
bool Json::isString() const { return m_value && m_value->scalar.is_string(); }
bool Json::isNumber() const { return m_value && m_value->scalar.is_number(); }
double Json::toDouble(double otherwise) const { return isNumber() ? m_value->scalar.get<double>() : otherwise; }
QList<Json> Json::items() const { return m_value ? m_value->items : QList<Json>(); }
QList<Json::Member> Json::members() const { return m_value ? m_value->members : QList<Member>(); }
Json Json::operator[](qsizetype index) const { return items().value(index); }
// clang-format on

QString Json::toString(const QString &otherwise) const
{
    // Unlike fromUtf8(), this keeps a byte order mark at the start.
    return isString() ? QStringDecoder(QStringDecoder::Utf8, QStringDecoder::Flag::ConvertInitialBom)(
                            QByteArrayView(m_value->scalar.get_ref<const std::string &>()))
                      : otherwise;
}

Json Json::operator[](QAnyStringView key) const
{
    const QList<Member> all = members();
    const auto found =
        std::find_if(all.rbegin(), all.rend(), [key](const Member &member) { return member.first == key; });
    return found == all.rend() ? Json() : found->second;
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
    return m_value == other.m_value ||
           (m_value && other.m_value && m_value->scalar == other.m_value->scalar &&
            items() == other.items() && members() == other.members());
}

} // namespace paddock
