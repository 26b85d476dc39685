#include "core/config/ConfigFile.h"

#include "base/System.h"
#include "core/config/CommentedJson.h"
#include "core/policy/Policy.h"
#include "core/text/SavedText.h"
#include "core/text/Validation.h"

#include <QDir>
#include <QLockFile>

namespace paddock {

namespace {

constexpr qint64 maxConfigBytes = 4 << 20;

QStringList sectionNames()
{
    QStringList names;
    for (const QFileInfo &file : QDir(":/schema").entryInfoList())
        names << file.completeBaseName();
    return names;
}

// Gives meaning to the schemas' "format": makes each "path" and "file" absolute, and checks each "rule".
struct FormatPass {
    QString folder;
    QString projectFolder;
    QStringList errors;
    QStringList warnings;

    QJsonValue apply(const QJsonObject &schema, QJsonValue value, const QString &key)
    {
        for (const char *keyword : {"allOf", "anyOf", "oneOf"}) {
            for (const QJsonValue branch : schema[keyword].toArray())
                value = apply(branch.toObject(), value, key);
        }
        if (value.isString())
            return applyToText(schema["format"].toString(), value.toString(), key);
        if (value.isArray() && schema.contains("items")) {
            QJsonArray items = value.toArray();
            for (qsizetype index = 0; index < items.size(); ++index)
                items[index] =
                    apply(schema["items"].toObject(), items[index], QString("%1[%2]").arg(key).arg(index));
            return items;
        }
        if (!value.isObject() || schema.isEmpty())
            return value;
        QJsonObject object = value.toObject();
        for (auto member = object.begin(); member != object.end(); ++member) {
            const QJsonValue own = schema["properties"][member.key()];
            *member = apply((own.isUndefined() ? schema["additionalProperties"] : own).toObject(), *member,
                            key + '.' + member.key());
        }
        return object;
    }

    QString applyToText(const QString &format, const QString &text, const QString &key)
    {
        if (format == "rule") {
            if (const auto checked = checkRule(text); !checked)
                errors << QString("`%1`: %2").arg(key, checked.error().message);
        }
        if (format != "path" && format != "file")
            return text;
        const bool inHome = text == "~" || text.startsWith("~/");
        const QString path =
            QDir::cleanPath(inHome ? QDir::homePath() + text.mid(1) : QDir(folder).absoluteFilePath(text));
        if (format == "file" && !projectFolder.isEmpty() && !path.startsWith(projectFolder + '/'))
            errors << QString("`%1` names a file outside .paddock/, which trust would not cover. "
                              "Move it there.")
                          .arg(key);
        else if (format == "file" && !QFileInfo(path).isFile())
            warnings << QString("`%1` names %2, which is not a file.").arg(key, path);
        return path;
    }
};

Result<Json> readAsWritten(const Paths &paths)
{
    const auto bytes = loadFile(paths.configFile());
    if (bytes)
        return parseConfig(paths.configFile(), *bytes);
    if (bytes.error().kind == Error::Kind::NotFound)
        return Json::object();
    return fail(bytes.error());
}

} // namespace

QJsonObject sectionSchema(const QString &key)
{
    if (key.contains('/'))
        return {};
    return loadFile(":/schema/" + key + ".json").and_then(parseJson).value_or(QJsonValue()).toObject();
}

QJsonObject configSchema()
{
    QJsonObject properties{{"$schema", QJsonObject{{"type", "string"}}}};
    for (const QString &name : sectionNames()) {
        QJsonObject schema = sectionSchema(name);
        schema.remove("$schema");
        properties[name] = schema;
    }
    return {{"$schema", "http://json-schema.org/draft-07/schema#"},
            {"title", "Paddock configuration"},
            {"type", "object"},
            {"properties", properties},
            {"additionalProperties", false}};
}

Result<Json> parseConfig(const QString &file, const QByteArray &bytes)
{
    if (bytes.size() > maxConfigBytes)
        return fail(file + " is larger than 4 MiB, the limit for a configuration file.", Error::Kind::Usage);
    const SavedText saved(file, bytes);
    if (!saved.complaint.isEmpty())
        return fail(saved.complaint, Error::Kind::Usage);
    const QByteArray plain = plainJson(saved.text.toUtf8());
    if (plain.trimmed().isEmpty())
        return Json::object();
    auto parsed = Json::parse(plain);
    if (!parsed)
        return fail(QString("%1 is not valid JSON: %2.").arg(file, parsed.error().message),
                    Error::Kind::Usage);
    if (!parsed->isObject())
        return fail(file + R"( must hold a JSON object, such as {"mode": "ask"}.)", Error::Kind::Usage);
    return parsed;
}

Result<CheckedConfig> checkConfig(const QString &file, const QJsonObject &values,
                                  const QString &projectFolder)
{
    CheckedConfig checked;
    FormatPass formats{QFileInfo(file).absolutePath(), projectFolder};
    QStringList errors;
    for (auto member = values.begin(); member != values.end(); ++member) {
        const QString key = member.key();
        if (key == "$schema")
            continue;
        const QJsonObject schema = sectionSchema(key);
        if (schema.isEmpty()) {
            const QString hint = didYouMean(key, sectionNames());
            checked.warnings << QString("%1: `%2` is not a known key.%3")
                                    .arg(file, key.left(100),
                                         hint.isEmpty() ? " `paddock config schema` lists them." : hint);
            continue;
        }
        for (const Problem &problem : findProblems(schema, *member, key))
            (problem.unknownKey ? checked.warnings : errors) << file + ": " + problem.text;
        checked.values[key] = formats.apply(schema, *member, key);
    }
    for (const QString &error : std::as_const(formats.errors))
        errors << file + ": " + error;
    for (const QString &warning : std::as_const(formats.warnings))
        checked.warnings << file + ": " + warning;
    if (!errors.isEmpty()) // a misspelt key often explains a missing one
        return fail((errors + checked.warnings).join('\n'), Error::Kind::Usage);
    return checked;
}

Result<QJsonObject> readUserConfig(const Paths &paths)
{
    return readAsWritten(paths).map([](const Json &values) { return values.toQt().toObject(); });
}

Result<> changeUserConfig(const Paths &paths, const QJsonObject &changes)
{
    QDir().mkpath(paths.config);
    QLockFile lock(paths.configFile() + ".lock");
    if (!lock.tryLock(1000))
        return fail(QString("Cannot lock %1. Check that its folder is writable, and try again.")
                        .arg(paths.configFile()));
    auto values = readAsWritten(paths);
    if (!values)
        return fail(values.error());

    QJsonObject added;
    for (auto change = changes.begin(); change != changes.end(); ++change) {
        added.insert(change.key(), change->isNull() ? QJsonValue::Undefined : QJsonValue(*change));
        values->set(change.key(), Json(added.value(change.key())).inOrderOf((*values)[change.key()]));
    }
    if (const auto checked = checkConfig(paths.configFile(), added); !checked)
        return fail(checked.error());
    const QByteArray before = loadFile(paths.configFile()).value_or(QByteArray());
    QByteArray text = rewrittenJson(SavedText({}, before).text.toUtf8(), *values);
    return saveFile(paths.configFile(), before.contains("\r\n") ? text.replace('\n', "\r\n") : text);
}

} // namespace paddock
