#include "core/config/ConfigFile.h"
#include "core/config/Project.h"
#include "core/text/SchemaMatcher.h"
#include "core/text/Validation.h"
#include "core/tools/Tool.h"
#include "tests/support/sandbox/Check.h"

#include <QStringEncoder>

using namespace paddock;
using namespace paddock::test;

namespace {

struct Places {
    Folder home;
    Folder project;
    Paths paths{home.path(), home.path()};

    Result<Config> load(const QString &extra = {}) const
    {
        return Config::load(paths, project.path(), extra);
    }
    void trust() const { must(trustProject(paths, must(readProject(paths, project.path())))); }

    Result<Config> with(const QByteArray &text) const
    {
        home.write("config.json", text);
        return load();
    }
};

QString problemsOf(const QByteArray &schema, const QByteArray &value)
{
    return errorOf(validate(json(schema), must(parseJson(value))));
}

} // namespace

class ConfigTest : public QObject {
    Q_OBJECT

private slots:
    void validationSaysWhatToChange()
    {
        const QByteArray schema = R"({"type": "object", "required": ["path"], "additionalProperties": false,
            "properties": {"path": {"type": "string", "minLength": 1}, "line": {"type": "integer", "minimum": 1},
                           "kind": {"enum": ["a", "b"]}, "tags": {"items": {"$ref": "#/$defs/tag"}},
                           "either": {"anyOf": [{"type": "string"}, {"type": "array", "maxItems": 1}]}},
            "$defs": {"tag": {"type": "string", "pattern": "^[a-z]+$"}}})";
        QCOMPARE(problemsOf(schema, R"({"path": "a", "line": 5000000000, "tags": ["x"]})"), "(no error)");
        QCOMPARE(problemsOf(schema, R"({"file_path": "a"})"),
                 "`path` is required: give a string. `file_path` is not a known key. Did you mean \"path\"?");
        QCOMPARE(problemsOf(schema, R"({"path": 1, "line": "2"})"),
                 "`line` must be an integer, not a string. `path` must be a string, not a number.");
        QCOMPARE(problemsOf(schema, R"({"path": "a", "line": 1.5})"), "`line` must be an integer.");
        QCOMPARE(problemsOf(schema, R"({"path": "a", "line": 0})"), "`line` must be at least 1.");
        QCOMPARE(problemsOf(schema, R"({"path": "a", "kind": "c"})"), R"(`kind` must be one of "a", "b".)");
        QCOMPARE(problemsOf(schema, R"({"path": "a", "tags": ["x", "Y"]})"),
                 R"(`tags[1]` must match the pattern "^[a-z]+$".)");
        QCOMPARE(problemsOf(schema, R"({"path": "a", "either": 1})"),
                 "`either` must be a string or an array, not a number.");
        QCOMPARE(problemsOf(schema, R"({"path": "a", "either": [1, 2]})"),
                 "`either` must have at most 1 item(s).");
        QVERIFY(
            validate(json(schema), QJsonObject{{"path", "a"}, {"tags", QJsonArray{QString(500'000, 'a')}}}));
    }

    void validationToleratesAnySchema()
    {
        for (const QByteArray odd :
             {R"({"$ref": "urn:remote:schema"})", R"({"$ref": "#"})", R"({"$ref": "#/properties/a"})",
              R"({"$ref": "#/nowhere"})", R"({"$ref": 3})", R"({"type": "text"})", R"({"pattern": "*"})",
              R"({"required": true})", "7", R"({"minimum": 0, "exclusiveMinimum": true})",
              R"({"description": {}})", R"({"format": "date"})", R"({"not": {"$ref": "urn:x"}})",
              R"({"enum": []})", R"({"oneOf": [{"format": "date"}, {"format": "email"}]})",
              R"({"oneOf": [{"$ref": "urn:x"}, {"$ref": "urn:y"}]})"}) {
            const QByteArray schema = R"({"required": ["b"], "properties": {"a": )" + odd + "}}";
            QCOMPARE(problemsOf(schema, R"({"a": "text", "b": 1})"), "(no error)");
            QCOMPARE(problemsOf(schema, R"({"a": "text"})"), "`b` is required.");
        }
        QJsonObject doubling{{"$ref", "#/d0"}};
        for (int level = 0; level < 40; ++level) {
            const QJsonObject next{{"$ref", QString("#/d%1").arg(level + 1)}};
            doubling[QString("d%1").arg(level)] = QJsonObject{{"allOf", QJsonArray{next, next}}};
        }
        QVERIFY(validate(doubling, 1));
    }

    void wireNamesFitEveryProtocol()
    {
        QCOMPARE(wireName("sandbox.runScript"), "sandbox_runScript");
        QCOMPARE(wireName(QString(80, 'a')).size(), 64);
        QVERIFY(wireName(QString(80, 'a')) != wireName(QString(81, 'a')));
    }

    void laterFilesAndOptionsWin()
    {
        const Places places;
        places.home.write("config.json",
                          R"({"mode": "auto", "maxSteps": 5, "deny": ["Write"], "tools": ["Read", "Grep"],
            "mounts": [{"path": "data"}], "model": {"name": "m", "baseUrl": "a", "keyVariable": "A"},
            "agents": {"one": {"mode": "read-only", "model": "small"}, "two": {"prompt": "old", "maxSteps": 2}}})");
        places.project.write(
            "extra/more.json",
            R"({"maxSteps": 7, "deny": ["Edit"], "tools": ["List"], "skills": ["../s", "~/s"],
                                                    "agents": {"two": {"prompt": "new"}}})");
        const Config config = must(places.load(places.project.path("extra/more.json")));
        QCOMPARE(config.warnings(), QStringList());
        QCOMPARE(config.section("deny"), QJsonArray({"Write", "Edit"}));
        QCOMPARE(config.section("skills"), QJsonArray({places.project.path("s"), QDir::homePath() + "/s"}));
        QCOMPARE(config.agent("two"), json(R"({"prompt": "new"})"));
        QCOMPARE(config.sourceOf("agents", "one"), places.paths.configFile());

        Settings settings =
            must(config.settingsFor(json(R"({"defaults": {"network": "ask", "mode": "ask"}})")));
        QCOMPARE(settings.network, Network::Ask);
        QCOMPARE(settings.mode, Mode::Auto);
        QCOMPARE(settings.maxSteps, 7);
        QCOMPARE(settings.tools, QStringList{"List"});
        QCOMPARE(settings.mounts.first().path, places.home.path("data"));

        settings = must(config.settingsFor(json(R"({"agent": "one", "maxSteps": 9})")));
        QCOMPARE(settings.mode, Mode::ReadOnly);
        QCOMPARE(settings.maxSteps, 9);
        QCOMPARE(settings.model, (ModelChoice{.name = "small", .baseUrl = "a", .keyVariable = "A"}));
        QVERIFY_CONTAINS(errorOf(config.settingsFor({{"agent", "onr"}})), "Did you mean \"one\"?");
        QVERIFY_CONTAINS(errorOf(config.settingsFor({{"deny", QJsonArray{"Bash(rm"}}})),
                         "The rule \"Bash(rm\"");
    }

    void errorsNameFileKeyAndFix()
    {
        const Places places;
        const QString file = places.paths.configFile();
        QCOMPARE(errorOf(places.with(R"({"network": "yes"})")),
                 file + R"(: `network` must be one of "off", "ask", "on".)");
        QVERIFY_CONTAINS(errorOf(places.with(R"({"agents": {"a": {"deny": ["rm -rf"]}}})")),
                         file + ": `agents.a.deny[0]`: The rule");
        QVERIFY_CONTAINS(errorOf(places.with("{\n\"mode\": \"ask\",\n:}")), "line 3");
        QVERIFY_CONTAINS(errorOf(places.with("[]")), "must hold a JSON object");
        QVERIFY_CONTAINS(errorOf(places.with(QByteArray(100'000, '['))), "is not valid JSON");
        QCOMPARE(must(places.with(R"({"max_steps": 3, "agents": {"a": {"promt": ""}}})")).warnings(),
                 QStringList({file + ": `agents.a.promt` is not a known key. Did you mean \"prompt\"?",
                              file + ": `max_steps` is not a known key. Did you mean \"maxSteps\"?"}));
        QVERIFY_CONTAINS(must(places.with(R"({"hooks": ["gone.ts"]})")).warnings().value(0),
                         "gone.ts, which is not a file");
        QVERIFY_CONTAINS(must(places.with(R"({"context": {"a": {"secrets": true}}})")).warnings().value(0),
                         "Did you mean \"secret\"?");
        QVERIFY_CONTAINS(errorOf(places.load("/no/such.json")), "/no/such.json does not exist");
    }

    void readsFilesAsPeopleSaveThem()
    {
        const Places places;
        const QString text = "{\r\n\t\"instructions\": \"café\"\r\n}\r\n\r\n";
        for (const auto encoding : {QStringConverter::Utf8, QStringConverter::Utf16LE}) {
            QStringEncoder encoder(encoding, QStringConverter::Flag::WriteBom);
            QCOMPARE(must(places.with(encoder(text))).section("instructions"), "café");
        }
        QVERIFY(places.with(" \n"));
    }

    void aProjectCountsOnlyAsTrusted()
    {
        const Places places;
        QCOMPARE(must(places.load()).trust(), Trust::NoProject);
        places.project.write(".paddock/config.json", R"({"mode": "allow-all"})");
        places.project.write(".paddock/sub/.prompt", "first");
        QVERIFY(must(places.load()).values().isEmpty());
        QVERIFY_CONTAINS(must(places.load()).warnings().join(' '), "paddock trust");

        places.trust();
        const Config trusted = must(places.load());
        QCOMPARE(trusted.section("mode"), "allow-all");

        places.project.write(".paddock/sub/.prompt", "second");
        QCOMPARE(must(trusted.readFile(places.project.path(".paddock/sub/.prompt"))), "first");
        QCOMPARE(must(places.load()).trust(), Trust::Changed);
        QVERIFY(must(places.load()).values().isEmpty());

        places.trust();
        must(distrustProject(places.paths, places.project.path()));
        QCOMPARE(must(places.load()).trust(), Trust::Untrusted);
    }

    void aChangedProjectKeepsItsRestrictions()
    {
        const Places places;
        places.home.write("config.json", jsonText(QJsonObject{{"mode", "auto"}}));
        const QJsonObject restrictions{{"deny", QJsonArray{"Write"}}, {"mode", "ask"}};
        QJsonObject project = restrictions;
        project["allow"] = QJsonArray{"Bash"};
        places.project.write(".paddock/config.json", jsonText(project));
        QCOMPARE(must(places.load()).values(), QJsonObject({{"mode", "auto"}}));

        places.trust();
        places.project.write(".paddock/config.json", "{}");
        QCOMPARE(must(places.load()).values(), restrictions);
        QVERIFY_CONTAINS(must(places.load()).warnings().first(), "`deny` and `mode` still holds");
        QVERIFY(QFile::link("config.json", places.project.path(".paddock/link")));
        QCOMPARE(must(places.load()).values(), restrictions);
        QCOMPARE(must(places.with(jsonText(QJsonObject{{"mode", "read-only"}}))).section("mode"),
                 "read-only");
        QVERIFY(QDir(places.project.path(".paddock")).removeRecursively());
        QCOMPARE(must(places.load()).values()["deny"], restrictions["deny"]);

        must(distrustProject(places.paths, places.project.path()));
        QVERIFY(!must(places.load()).values().contains("deny"));
    }

    void aRecordOfOnlyTheDigestKeepsThePresentDenyRules()
    {
        const Places places;
        places.project.write(".paddock/config.json", "{}");
        places.trust();
        QDir records(places.home.path("trusted"));
        QVERIFY(records.remove(records.entryList({"*.json"}).value(0)));
        QCOMPARE(must(places.load()).trust(), Trust::Trusted);
        const QJsonObject changed{{"deny", QJsonArray{"Write"}}};
        places.project.write(".paddock/config.json", jsonText(changed));
        QCOMPARE(must(places.load()).values(), changed);
    }

    void aProvidersKeyDoesNotFollowToAnotherAddress()
    {
        const Config config = must(Places().with(R"({"model": {"name": "gpt-5", "keyVariable": "A"}})"));
        QCOMPARE(must(config.settingsFor({{"model", "gpt-4.1"}})).model.keyVariable, "A");
        for (const QJsonObject &moved :
             {QJsonObject{{"baseUrl", "http://localhost:1/v1"}}, QJsonObject{{"provider", "anthropic"}},
              QJsonObject{{"name", "claude-x"}}})
            QCOMPARE(must(config.settingsFor({{"model", moved}})).model.keyVariable, "");
    }

    void trustCoversAllThatAProjectRuns()
    {
        const Places places;
        places.project.write(".paddock/config.json", "not even JSON");
        QVERIFY(places.load());
        places.project.write(".paddock/config.json",
                             R"({"customTools": {"T": {"description": "d", "function": "../t.ts"}}})");
        places.trust();
        QVERIFY_CONTAINS(errorOf(places.load()), "`customTools.T.function` names a file outside .paddock/");
        QVERIFY(QFile::link("../t.ts", places.project.path(".paddock/t.ts")));
        QVERIFY_CONTAINS(must(places.load()).warnings().join(' '), "t.ts is a link");
        QVERIFY(must(places.load()).values().isEmpty());
    }

    void changingOneKeyKeepsTheRest()
    {
        const Places places;
        places.home.write("config.json", R"({"future": [1], "skills": ["rel"], "mode": "auto"})");
        must(changeUserConfig(places.paths, {{"maxSteps", 3}, {"mode", QJsonValue()}}));
        const QJsonObject expected = json(R"({"future": [1], "skills": ["rel"], "maxSteps": 3})");
        QCOMPARE(must(readUserConfig(places.paths)), expected);
        QVERIFY(!changeUserConfig(places.paths, {{"maxSteps", 0}}));
        QCOMPARE(must(readUserConfig(places.paths)), expected);

        places.home.write("config.json", "{broken");
        QVERIFY(!changeUserConfig(places.paths, {{"maxSteps", 3}}));
        QCOMPARE(places.home.read("config.json"), "{broken");
    }

    void everyKeyIsDescribedAndChecked()
    {
        const QJsonObject properties = configSchema()["properties"].toObject();
        for (const QString &key : properties.keys()) {
            QVERIFY2(key == "$schema" || properties[key]["description"].isString(), qPrintable(key));
            QVERIFY2(!checkableSchema(properties[key].toObject()).isEmpty(), qPrintable(key));
            QVERIFY2(!jsonText(properties[key]).contains("patternProperties"), qPrintable(key));
        }
    }
};

QTEST_GUILESS_MAIN(ConfigTest)
#include "ConfigTest.moc"
