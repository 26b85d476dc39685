#include "core/exchange/Export.h"

#include "base/System.h"
#include "core/exchange/AtifExport.h"
#include "core/exchange/CallTarget.h"
#include "core/exchange/PaddockJson.h"
#include "core/exchange/Stretches.h"
#include "core/text/Markdown.h"

#include <QDateTime>
#include <QDir>
#include <QRegularExpression>
#include <QSaveFile>

namespace paddock {

namespace {

// The parts that a conversation is written in.
class Page {
public:
    virtual ~Page() = default;
    virtual void heading(const QString &text) = 0;
    virtual void prompt(const QString &text) = 0;
    virtual void prose(const QString &markdown) = 0;
    virtual void note(const QString &text) = 0;
    virtual void code(const QString &text, const QString &language) = 0;
    virtual void image(const Image &image) = 0;
    virtual void openFold(const QString &title, const QString &status) = 0;
    virtual void closeFold() = 0;
    // What stands before the body, and after it.
    virtual std::pair<QString, QString> frame(const QString &title, const QString &subtitle) const = 0;

    QString takeBody() { return std::exchange(m_body, {}); }

protected:
    QString m_body;
};

class MarkdownPage : public Page {
    static QString escaped(QString text)
    {
        static const QRegularExpression special(R"((?=[\\`*_\[\]<>&#|~]))");
        return text.replace(special, "\\");
    }
    static QString quoted(QString text)
    {
        return "> " + text.replace('\r', "").replace('\n', "\n> ") + "\n\n";
    }

    void heading(const QString &text) override { m_body += "## " + escaped(text.simplified()) + "\n\n"; }
    void prompt(const QString &text) override { m_body += quoted(text); }
    void note(const QString &text) override { m_body += quoted(escaped(text)); }
    void image(const Image &) override { m_body += "(image)\n\n"; }
    void openFold(const QString &title, const QString &status) override
    {
        m_body +=
            "**" + escaped(title.simplified()) + (status.isEmpty() ? "" : " (" + status + ')') + "**\n\n";
    }
    void closeFold() override {}

    // A quote ends whatever the text leaves open, such as the fence of a response that was cut off.
    void prose(const QString &markdown) override
    {
        const bool isClosed = markdownToHtmlBlocks(markdown + "\n\nnext").endsWith("<p>next</p>\n");
        m_body += isClosed ? markdown + "\n\n" : quoted(markdown);
    }

    void code(const QString &text, const QString &language) override
    {
        m_body += fenced(text, language) + "\n\n";
    }

    std::pair<QString, QString> frame(const QString &title, const QString &subtitle) const override
    {
        return {"# " + escaped(title.simplified()) + "\n\n" + subtitle + "\n\n", {}};
    }
};

class HtmlPage : public Page {
    void element(const QString &tag, const QString &style, const QString &text)
    {
        m_body += QString("<%1 class=\"%2\">%3</%1>\n").arg(tag, style, text.toHtmlEscaped());
    }

    void heading(const QString &text) override { element("h2", "speaker", text); }
    void prompt(const QString &text) override { element("div", "prompt", text); }
    void prose(const QString &markdown) override { m_body += markdownToHtml(markdown); }
    void note(const QString &text) override { element("div", "note", text); }
    void closeFold() override { m_body += "</details>\n"; }

    void code(const QString &text, const QString &language) override
    {
        static const QRegularExpression added(R"((?m)^(\+.*))");
        static const QRegularExpression removed(R"((?m)^(-.*))");
        QString html = text.toHtmlEscaped();
        if (language == "diff")
            html.replace(added, R"(<ins>\1</ins>)").replace(removed, R"(<del>\1</del>)");
        m_body += "<pre>\n" + html + "</pre>\n"; // a browser drops the first line end
    }

    void openFold(const QString &title, const QString &status) override
    {
        m_body += "<details><summary>";
        element("span", "title", title);
        element("span", status == nameOf(CallStatus::Done) ? "status" : "status failed", status);
        m_body += "</summary>\n";
    }

    void image(const Image &image) override
    {
        static const QRegularExpression raster("\\Aimage/(png|jpeg|gif|webp)\\z");
        if (image.mediaType.contains(raster))
            m_body += "<img alt=\"image\" src=\"data:" + image.mediaType + ";base64," +
                      image.bytes.toBase64() + "\">\n";
    }

    std::pair<QString, QString> frame(const QString &title, const QString &subtitle) const override
    {
        const QString page = loadFile(":/exchange/page.html").value();
        return {page.section("%3", 0, 0).arg(title.toHtmlEscaped(), subtitle), page.section("%3", 1)};
    }
};

QString statusOf(const Call &call)
{
    const int exitCode = call.result ? call.result->details["exitCode"].toInt() : 0;
    return call.status() == CallStatus::Done && exitCode != 0 ? QString("exit code %1").arg(exitCode)
                                                              : nameOf(call.status());
}

// Text of several lines, such as a script, cannot be read inside JSON.
void writeInput(Page &page, const QJsonObject &input)
{
    QJsonObject brief = input;
    QStringList longKeys = input.keys();
    longKeys.removeIf([&](const QString &key) { return !input[key].toString().contains('\n'); });
    for (const QString &key : std::as_const(longKeys))
        brief.remove(key);
    if (!brief.isEmpty())
        page.code(indentedJsonText(brief), "json");
    for (const QString &key : std::as_const(longKeys)) {
        page.note(key + ':');
        page.code(input[key].toString(), "text");
    }
}

void writeCall(Page &page, const Timeline &timeline, const Call &call)
{
    page.openFold(call.request.name + ' ' + callTarget(call.input()), statusOf(call));
    if (!call.request.malformed.isEmpty())
        page.code(call.request.malformed, "text");
    writeInput(page, call.input());
    if (call.started && !call.started->allowedBy.isEmpty())
        page.note("Allowed by " + call.started->allowedBy + '.');
    for (const QString &child : call.children)
        writeCall(page, timeline, *timeline.call(child));
    if (call.result) {
        if (!call.result->output.isEmpty())
            page.code(call.result->output, "text");
        if (const QString diff = call.result->details["diff"].toString(); !diff.isEmpty())
            page.code(diff, "diff");
        for (const Image &image : call.result->images)
            page.image(image);
    }
    page.closeFold();
}

void writeFoldedProse(Page &page, const QString &title, const QString &text)
{
    if (text.isEmpty())
        return;
    page.openFold(title, {});
    page.note(text);
    page.closeFold();
}

void writeEvent(Page &page, const Timeline &timeline, const Event &event, bool &modelHasTheFloor)
{
    if (event.is<event::Prompt>()) {
        const auto prompt = event.as<event::Prompt>();
        modelHasTheFloor = false;
        page.heading("User");
        page.prompt(prompt.text);
        for (const Image &image : prompt.images)
            page.image(image);
    } else if (event.is<event::Assistant>()) {
        const auto response = event.as<event::Assistant>();
        if (!std::exchange(modelHasTheFloor, true))
            page.heading(response.model.isEmpty() ? "Assistant" : "Assistant (" + response.model + ')');
        writeFoldedProse(page, "Reasoning", response.reasoning);
        if (!response.text.isEmpty())
            page.prose(response.text);
        if (!response.error.isEmpty())
            page.note(response.error);
        for (const ToolCall &call : response.toolCalls)
            writeCall(page, timeline, *timeline.call(call.key));
    } else if (event.is<event::Compaction>()) {
        writeFoldedProse(page, "The history was compacted", event.as<event::Compaction>().summary);
    } else if (event.is<event::Checked>()) {
        const auto checked = event.as<event::Checked>();
        page.note((QString("The check %1: %2 ").arg(checked.ok ? "passed" : "failed", checked.command) +
                   checked.testsNote())
                      .trimmed());
        writeFoldedProse(page, "Its output", fenced(checked.output));
    } else if (event.is<event::Attempts>()) {
        const auto attempts = event.as<event::Attempts>();
        page.note(
            QString("Attempted in %1 forks: %2").arg(attempts.threads.size()).arg(attempts.prompt.text));
    } else if (event.is<event::Notice>()) {
        page.note(event.as<event::Notice>().forPerson());
    } else if (event.is<event::End>() && !event.as<event::End>().message.isEmpty()) {
        page.note(event.as<event::End>().message);
    }
}

Result<> writePage(Page &&page, Journal &journal, const Thread &thread, const Secrets &secrets,
                   const ByteSink &write)
{
    Totals totals;
    qsizetype calls = 0;
    Result<> counted =
        forEachStretch(journal, thread, {}, [&](const QList<Event> &, const Timeline &timeline) {
            totals.add(timeline.totals());
            calls += timeline.calls().size();
        });
    if (!counted)
        return counted;
    const qint64 tokens = totals.usage.input + totals.usage.output;
    const QString subtitle =
        QString("%1 · steps: %2 · calls: %3 · tokens: %4 · cost: %5")
            .arg(QDateTime::fromMSecsSinceEpoch(thread.createdAt).toString("yyyy-MM-dd hh:mm"))
            .arg(totals.steps)
            .arg(calls)
            .arg(tokens > 0 ? QString::number(tokens) : "unknown")
            .arg(totals.costKnown ? '$' + QString::number(totals.cost, 'f', 4) : "unknown");
    const auto [opening, closing] =
        page.frame(thread.title.isEmpty() ? "Conversation" : thread.title, subtitle);
    write(opening.toUtf8());
    bool modelHasTheFloor = false;
    return forEachStretch(journal, thread, secrets,
                          [&](const QList<Event> &events, const Timeline &timeline) {
                              for (const Event &event : events)
                                  writeEvent(page, timeline, event, modelHasTheFloor);
                              write(page.takeBody().toUtf8());
                          })
        .map([&] { write(closing.toUtf8()); });
}

} // namespace

Result<> exportThread(Journal &journal, const QString &threadId, ExportFormat format, const Secrets &secrets,
                      const ByteSink &write)
{
    return journal.thread(threadId).and_then([&](Thread thread) {
        thread.title = secrets.scrub(thread.title);
        if (format == ExportFormat::Json || format == ExportFormat::Atif)
            return (format == ExportFormat::Json ? exportJson : exportAtif)(journal, thread, secrets, write);
        return format == ExportFormat::Html ? writePage(HtmlPage(), journal, thread, secrets, write)
                                            : writePage(MarkdownPage(), journal, thread, secrets, write);
    });
}

Result<> exportToFile(Journal &journal, const QString &threadId, ExportFormat format, const Secrets &secrets,
                      const QString &path)
{
    QDir().mkpath(QFileInfo(path).path());
    QSaveFile file(path);
    const auto failure = [&]() -> Result<> {
        return fail(QString("Cannot write %1: %2.").arg(path, file.errorString()));
    };
    if (!file.open(QIODevice::WriteOnly))
        return failure();
    return exportThread(journal, threadId, format, secrets,
                        [&](const QByteArray &bytes) { file.write(bytes); })
        .and_then([&] { return file.commit() ? success() : failure(); });
}

} // namespace paddock
