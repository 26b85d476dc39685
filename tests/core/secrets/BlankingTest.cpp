#include "core/text/secrets/KeptValues.h"
#include "core/text/secrets/Screen.h"
#include "core/tools/builtin/StreamScrubber.h"
#include "tests/core/secrets/Samples.h"
#include "tests/support/sandbox/Check.h"

using namespace paddock;
using namespace paddock::test;

namespace {

Secrets secretsOf(const QByteArray &content, const std::string &path = ".env")
{
    return secrets::Screen().withFiles({{path, content.toStdString()}}).secrets();
}

QString written(const QByteArray &file, const QString &content)
{
    const auto kept = secrets::contentKeepingValues({secretsOf(file), file, true}, content);
    return kept.value_or("(refused)");
}

QString editedTo(const QByteArray &file, const QString &oldText, const QString &newText, bool all = false)
{
    const auto real = secrets::editKeepingValues({secretsOf(file), file, true}, {oldText, newText}, all);
    return real ? QString(file).replace(real->oldText, real->newText) : "(refused)";
}

} // namespace

class BlankingTest : public QObject {
    Q_OBJECT

private slots:
    void filesAreShownWithoutTheirSecrets_data()
    {
        QTest::addColumn<QString>("path");
        QTest::addColumn<QString>("marked"); // each secret stands between « and »
        const auto row = [](const char *name, const QString &marked, const QString &path = ".env") {
            QTest::newRow(name) << path << marked;
        };
        row("settings",
            "NODE_ENV=development\nPORT=3000\nDEBUG=true\nDB_HOST=db1.eu-west-1.example.com\n"
            "MODEL=claude-3-5-sonnet-20241022\nAPI_URL=https://api.example.com/v1\nTOKEN_TTL=3600\n"
            "KEY_FILE=/etc/ssl/a.key\nGIT_SHA=3f2a9c1d8e7b6a5f4c3d\nAUTH_ENABLED=true\nMAX_TOKENS=4096\n"
            "APP_NAME=\"My Fine "
            "Application\"\nS3_BUCKET=my-app-uploads-2024\nAUTH_TYPE=client_credentials\n");
        row("placeholders",
            "API_KEY=your-api-key-here\nSECRET=changeme\nTOKEN=<token>\nPASSWORD=\nA_TOKEN=${B}\n"
            "B_KEY=sk-xxxxxxxx\nDB=postgres://user:pass@localhost/db\nC_SECRET=$(pass show c)\n");
        row("plain", "API_KEY=«abc123def456»\nDB_PASSWORD=«sunshine»\nPIN_PASSWORD=«4711»\n");
        row("syntax",
            "\ufeffexport A_TOKEN = «t0ken-value» # ours\r\nB_SECRET=\"«two words # 2»\"\r\n"
            "C_SECRET='«it$5\"x»' # c\r\n# OLD_KEY=«0ld-k3y-value»\r\n# password: see the wiki\r\n");
        row("lines", "SECRET=\"«first-l1ne»\n«second-l1ne»\"\nA=1\n");
        row("open quote", "A=\"oops\nB_TOKEN=«b0b0b0b0b0»\nC=\"x\"\n");
        row("any name", "STRIPE=«sk_live_abcdefghijklmnop»\nTHING=«a8F3kL9qW2xZ7pR4»\n");
        row("urls", "DATABASE_URL=postgres://app:«p@ss%21w0rd»@db:5432/app\nR=redis://:«sunshine»@r\n"
                    "HOOK=https://hooks.example.com/services/«a8F3kL9qW2xZ7pR4»\n"
                    "C=Server=db;Password=«hunter2!»;Port=1\n");
        row("as people type them", "A=postgres://app:«Xy7/kq[9z»@db/app\nB_DSN=app:«sunshine»@tcp(db:3306)/"
                                   "app\nMAILPASS=«moonlight»\n"
                                   "DB_PASSWORD_PROD=«starlight»\nMYSQL_PWD=«daylight»\n_auth="
                                   "«dXNlcjpw»\nSECRET_KEY=«k2$(x9_f=)w!7h@p0q#z»\n");
        row("yaml", "password: |\n  «Blocky5ecretVal»\ntokens:\n- «lisTy5ecretVal»\nhosts:\n  - alpha\n",
            "secrets.yaml");
        row("keys of data",
            "STORAGE_KEY=user-preferences\nS3_KEY=uploads/2024/"
            "report.csv\nPRIMARY_KEY=id\nPASSWORD_HASHER=argon2id\nORA=scott/«Tig3rTig3r»@host:1521/x\n");
        row("no key", "nice_long_identifier_list\n", "id_list");
        row("old line ends", "A=1\rDB_PASSWORD=«sunshine»\rB=2\r");
        row("about secrets", "GOOGLE_APPLICATION_CREDENTIALS_FILE=config/"
                             "gcp.json\nTOKEN_ENCODING=cl100k_base\nAUTH_MODE=oauth2-proxy\n"
                             "AUTH_USER_LOADER=accounts.loaders.UserLoader\nSMTP_AUTH=login\nA=docker://"
                             "node:20@sha256:abc\nB=http://localhost:3000/@me\n");
        row("npmrc", "registry=https://r.example.com/\n//r.example.com:4873/:_authToken=«npm_a8F3kL9qW2»\n",
            ".npmrc");
        row("netrc", "machine example.com login me password «sunshine»\n", "a/.netrc");
        row("pypirc", "[pypi]\nusername = __token__\npassword = «pypi-AgEIcHlwaS5vcmc»\n", ".pypirc");
        row("pgpass", "db:5432:app:me:«sunshine»\n", ".pgpass");
        row("git", "https://«ghp_a8F3kL9qW2xZ7pR4»@example.com\nhttps://me:«sunshine»@example.com\n",
            ".git-credentials");
        row("token", "«3f2a9c1d8e7b6a5f4c3d»\n", "config/master.key");
        const QByteArrayList lines = keyLines(1);
        row("key", pem({"«" + lines.join("»\n«") + "»"}), "id_rsa");
        row("certificate", pem(lines, "CERTIFICATE"), "a.pem");
        row("account",
            "{\"type\": \"service_account\", \"private_key\": \"" +
                pem({"«" + lines.join("»\n«") + "»"}).replace("\n", "\\n") +
                "\", \"client_secret\": \"«s3cr3t-value»\"}",
            "service-account.json");
    }

    void filesAreShownWithoutTheirSecrets()
    {
        QFETCH(QString, path);
        QFETCH(QString, marked);
        const QString real = QString(marked).remove("«").remove("»");
        QCOMPARE(secretsOf(real.toUtf8(), path.toStdString()).scrub(real),
                 marked.replace(QRegularExpression("«[^»]*»"), "[secret]"));
    }

    void wordsAndCodeStay()
    {
        const Secrets secrets =
            secretsOf("DB_PASSWORD=sunshine\nSORT_KEY=created_at\nJWT_SECRET=development\n"
                      "DB_USER=acme-storefront\nDB_PASS=acme-storefront\n");
        for (const QString &text :
             QStringList{"sunshine, created_at and development in acme-storefront", "DB_PASSWORD=sunshines",
                         "f\"pg://{user}:{pw}@{host}\"", "`pg://${u}:${p}@h`", "\"pg://%s:%s@h\"",
                         "pg://$USER:$PASS@h", "http://localhost:8080?to=a@b.c", "ssh://git@example.com:22/a",
                         "https://example.com/@me:x@y", "^\\w+://[^:]+:[^@]+@",
                         "parse(\"-----BEGIN PRIVATE KEY-----\", privateKeyFromText);"})
            QCOMPARE(secrets.scrub(text), text);
    }

    void aValueIsKnownHoweverItIsPrinted()
    {
        const Secrets secrets =
            secretsOf("DB_PASSWORD=sunshine\nAPI_KEY=sk-live-12345\nGCP_CREDENTIALS=config/gcp.json\n");
        for (const QString &form : QStringList{"declare -x DB_PASSWORD=\"%1\"", "export DB_PASSWORD='%1'",
                                               "  DB_PASSWORD: %1", "host=db password=%1"})
            QCOMPARE(secrets.scrub(form.arg("sunshine")), form.arg("[secret]"));
        QCOMPARE(secrets.scrub(QString("sk-live-12345 config/gcp.json")), "[secret] config/gcp.json");
    }

    void ofADeniedFileOnlyCommonLinesStay()
    {
        const auto screen = secrets::Screen().withRules({"/w", {"/w/a", "/w/dist"}});
        const std::string common = "NODE_ENV=development\nPORT=3000\nimport os\nreturn None;\n";
        const Secrets secrets = screen
                                    .withFiles({{"a", common + "CLIENT=Initech\n  We buy in May.\n"},
                                                {"dist/b", "A line of the source\n"}})
                                    .secrets();
        QCOMPARE(secrets.scrub(QString::fromStdString(
                     common + "+CLIENT=Initech\nWe buy in May.\nA line of the source")),
                 QString::fromStdString(common + "+[secret]\n[secret]\nA line of the source"));
    }

    void partsOfASecretAreBlanked()
    {
        const QByteArray key(apiKey);
        const Secrets secrets = secretsOf("API_KEY=" + key);
        QCOMPARE(secrets.scrub(QByteArray("a " + key.last(16) + " b")), "a [secret] b");
        QVERIFY(!secrets.scrub(key.first(22)).contains("9fQ2"));
        QCOMPARE(secretsOf(pem(keyLines(1)), "a.pem").scrub(keyLines(1)[2].first(40)), "[secret]");
        const QByteArray cut = pem(keyLines(2)).first(120);
        QCOMPARE(secrets.scrub(cut), "-----BEGIN PRIVATE KEY-----\n[secret]\n[secret]");
    }

    void aStreamIsBlankedLikeItsWhole()
    {
        QByteArray file = "DB_PASSWORD=sunshine\n";
        QByteArray stream =
            "DB_PASSWORD=sunshines DB_PASSWORD=sunshine\ngit://me:hunter2@h/x " + pem(keyLines(3));
        for (int seed = 0; seed < 300; ++seed) {
            const QByteArray value = "sk-" + noise(seed, 18).toBase64();
            file += "K" + QByteArray::number(seed) + "_TOKEN=" + value + '\n';
            stream += value + " and " + value.last(20) + ':';
        }
        const Secrets secrets = secretsOf(file);
        const QByteArray whole = secrets.scrub(stream);
        QVERIFY(whole.startsWith("DB_PASSWORD=sunshines DB_PASSWORD=[secret]\ngit://me:[secret]@h/x"));
        QVERIFY(!whole.contains("sk-"));
        for (const qsizetype piece : {1, 2, 7, 64, 1000}) {
            StreamScrubber scrubber(secrets);
            QByteArray out;
            for (qsizetype at = 0; at < stream.size(); at += piece)
                out += scrubber.add(stream.mid(at, piece));
            QCOMPARE(out + scrubber.finish(), whole);
        }
    }

    void writeKeepsValuesOrRefuses()
    {
        const QByteArray file = "A_TOKEN=aaa111bbb\nB_PASSWORD=sunshine\n";
        QCOMPARE(written(file, "N=1\nB_PASSWORD=[secret]\nexport A_TOKEN=\"[secret]\" # x\n"),
                 "N=1\nB_PASSWORD=sunshine\nexport A_TOKEN=\"aaa111bbb\" # x\n");
        QCOMPARE(written(file, "A_TOKEN=[secret]\nB_PASSWORD=new\n"), "A_TOKEN=aaa111bbb\nB_PASSWORD=new\n");
        QCOMPARE(written(file, "C_TOKEN=[secret]\n"), "(refused)");
        QCOMPARE(written(file, "B_PASSWORD  =  [secret]\n"), "(refused)");
        QCOMPARE(written("A_TOKEN='a1 $b2 #c3'\n", "A_TOKEN=[secret]\n"), "(refused)");
        QCOMPARE(written("URL=pg://me:hunter2@a/db\n", "URL=pg://me:[secret]@b/db\n"),
                 "URL=pg://me:hunter2@b/db\n");

        QVERIFY(!secrets::contentKeepingValues({.text = "key: abc\n"}, "key: [secret]\n"));

        const QByteArray key = pem(keyLines(1));
        const QString seen = secretsOf(key).scrub(key);
        QCOMPARE(written(key, "# ours\n" + seen), "# ours\n" + key);
        QCOMPARE(written(key + pem(keyLines(2)), seen), "(refused)");
        const QByteArray twins = "[one]\ntoken=aaa111bbb\n[two]\ntoken=ccc222ddd\n";
        QCOMPARE(written(twins, "[one]\ntoken=[secret]\n[two]\ntoken=[secret]\nx=1\n"), twins + "x=1\n");
        QCOMPARE(written(twins, "[two]\ntoken=[secret]\n[one]\ntoken=[secret]\n"), "(refused)");
    }

    void editKeepsValuesOrRefuses()
    {
        const QByteArray file = "[one]\ntoken=app111bbb\n[two]\ntoken=ccc222ddd\nname=app\n";
        QCOMPARE(editedTo(file, "[one]\ntoken=[secret]\n", ""), "[two]\ntoken=ccc222ddd\nname=app\n");
        QCOMPARE(editedTo(file, "token=[secret]\nname", "key=[secret]\nname"),
                 "[one]\ntoken=app111bbb\n[two]\nkey=ccc222ddd\nname=app\n");
        QCOMPARE(editedTo(file, "token=[secret]", "key=[secret]"), "(refused)");
        QCOMPARE(editedTo(file, "token=[secret]", "key=[secret]", true), "(refused)");
        QCOMPARE(editedTo("DB_PASSWORD=sunshine\n", "DB_PASSWORD=", "NOTE="), "(refused)");
        QCOMPARE(editedTo(file, "app", "svc", true), "(refused)");
        QCOMPARE(editedTo(file, "name=app", "name=[secret]"), "(refused)");
        QCOMPARE(editedTo(file, "ccc222ddd", "[secret]"), "(refused)");
    }
};

QTEST_GUILESS_MAIN(BlankingTest)
#include "BlankingTest.moc"
