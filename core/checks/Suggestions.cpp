#include "core/checks/Suggestions.h"

#include "base/Json.h"
#include "base/System.h"
#include "core/text/Text.h"

#include <QDir>
#include <QRegularExpression>

namespace paddock {

namespace {

QString textOf(const QDir &project, const QString &name)
{
    constexpr qint64 maxBytes = 1 << 20;
    const QFileInfo file(project.filePath(name));
    return file.isFile() && file.size() <= maxBytes
               ? decodeText(loadFile(file.filePath()).value_or(QByteArray())).text
               : QString();
}

QString forNode(const QDir &project)
{
    const QString script = parseJson(textOf(project, "package.json").toUtf8())
                               .value_or(QJsonValue())["scripts"]["test"]
                               .toString();
    if (script.isEmpty() || script.contains("no test specified"))
        return {};
    return project.exists("pnpm-lock.yaml")                            ? "pnpm test"
           : project.exists("yarn.lock")                               ? "yarn test"
           : project.exists("bun.lock") || project.exists("bun.lockb") ? "bun run test"
                                                                       : "npm test";
}

QString forPython(const QDir &project)
{
    const QString python = project.exists(".venv/bin")  ? ".venv/bin/python"
                           : project.exists("venv/bin") ? "venv/bin/python"
                                                        : "python3";
    const auto mentionsPytest = [&](const char *name) { return textOf(project, name).contains("pytest"); };
    if (project.exists("pytest.ini") || project.exists("conftest.py") ||
        project.exists("tests/conftest.py") ||
        std::ranges::any_of(
            std::array{"pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt"},
            mentionsPytest))
        return python + " -m pytest";
    for (const QString folder : {"tests", "test", "."}) {
        if (!QDir(project.filePath(folder)).entryList({"test*.py"}).isEmpty())
            return python + " -m unittest" +
                   (folder == "." || project.exists(folder + "/__init__.py") ? "" : " discover -s " + folder);
    }
    return {};
}

} // namespace

QStringList suggestChecks(const QString &folder)
{
    const QDir project(folder);
    QStringList found;
    for (const auto &[file, program] : {std::pair{"Makefile", "make "}, {"justfile", "just "}}) {
        static const QRegularExpression target(R"((?m)^(test|check)\s*:(?!=))");
        if (const auto match = target.match(textOf(project, file)); match.hasMatch())
            found << program + match.captured(1);
    }
    found << forNode(project) << forPython(project);
    for (const auto &[file, command] :
         {std::pair{"Cargo.toml", "cargo test"},
          {"go.mod", "go test ./..."},
          {"build/CTestTestfile.cmake", "cmake --build build && ctest --test-dir build --output-on-failure"},
          {"gradlew", "./gradlew test"},
          {"pom.xml", "mvn test"},
          {"mix.exs", "mix test"},
          {".rspec", "bundle exec rspec"}}) {
        if (project.exists(file))
            found << command;
    }
    found.removeAll(QString());
    return found;
}

} // namespace paddock
