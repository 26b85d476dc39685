#include "ui/theme/CallSummary.h"

#include "base/System.h"
#include "core/text/Text.h"

#include <QDateTime>
#include <QLocale>

namespace paddock {

namespace {

constexpr int maxTargetLength = 200;

// Its first text, or else all of it.
QString gistOf(QJsonObject input)
{
    for (auto entry = input.constBegin(); entry != input.constEnd(); ++entry) {
        if (entry->isString() && entry.key() != "label")
            return entry->toString();
    }
    input.remove("label");
    return input.isEmpty() ? QString() : QString::fromUtf8(jsonText(input));
}

QString oneLine(const QString &text)
{
    const QString line = revealHidden(headOf(text, maxTargetLength).simplified());
    return text.size() > maxTargetLength ? line + "…" : line;
}

bool isHidden(char32_t character)
{
    switch (QChar::category(character)) {
    case QChar::Other_Control:
        return character != '\n' && character != '\t';
    case QChar::Separator_Space:
        return character != ' ';
    case QChar::Other_Format:
    case QChar::Other_Surrogate:
    case QChar::Other_PrivateUse:
    case QChar::Other_NotAssigned:
    case QChar::Separator_Line:
    case QChar::Separator_Paragraph:
        return true;
    default:
        break;
    }
    // Fillers and variation selectors count as letters or marks, yet draw nothing.
    static constexpr std::array<std::pair<char32_t, char32_t>, 10> blanks{{{0x034f, 0x034f},
                                                                           {0x115f, 0x1160},
                                                                           {0x17b4, 0x17b5},
                                                                           {0x180b, 0x180f},
                                                                           {0x2800, 0x2800},
                                                                           {0x3164, 0x3164},
                                                                           {0xfe00, 0xfe0f},
                                                                           {0xffa0, 0xffa0},
                                                                           {0xfffc, 0xfffc},
                                                                           {0xe0100, 0xe01ef}}};
    return character >= blanks.front().first && std::ranges::any_of(blanks, [&](const auto &range) {
               return character >= range.first && character <= range.second;
           });
}

} // namespace

CallSummary summarizeCall(const QString &tool, const CallShape &shape, const QJsonObject &input)
{
    using enum CallKind;
    // The verb and icon of each kind.
    constexpr std::array<std::pair<const char *, const char *>, enumNames(Other).size()> looks{
        {{"", "tool"},
         {"Read", "file-text"},
         {"Write", "file-add"},
         {"Edit", "edit"},
         {"Search", "search"},
         {"List", "folder"},
         {"Run", "terminal"},
         {"Process", "process"},
         {"Skill", "skill"},
         {"Ask", "question"},
         {"Script", "code"},
         {"Patch", "diff"},
         {"Fetch", "globe"},
         {"Helper", "chat"},
         {"Plan", "check"}}};
    const auto [verb, icon] = looks.at(size_t(shape.kind));
    const QString target = input.value(shape.subject).toString();
    CallSummary summary{shape.kind == Other ? oneLine(tool) : verb,
                        oneLine(target.isEmpty() ? gistOf(input) : target), icon,
                        oneLine(input.value("label").toString())};
    if (shape.kind == List) {
        summary.target = target.isEmpty() ? "." : summary.target;
    } else if (shape.kind == Read || shape.kind == Write || shape.kind == Edit) {
        summary.path = target;
        summary.line = input.value("startLine").toInt();
    } else if (shape.kind == Patch) {
        static const QRegularExpression section(R"(^\*\*\* \w+ File: *(.*\S))",
                                                QRegularExpression::MultilineOption);
        QStringList paths;
        for (const auto &match : section.globalMatch(target))
            paths.append(match.captured(1));
        summary.target = oneLine(paths.join(", "));
    } else if (shape.kind == Plan) {
        const QStringList steps = checklistOf(shape, input);
        const QStringList open = steps.filter(QRegularExpression("^[^✓]"));
        summary.target = oneLine(QString("%1 of %2 done").arg(steps.size() - open.size()).arg(steps.size()));
        summary.label = oneLine(open.value(0).mid(2));
    } else if ((shape.kind == Script || shape.kind == Agent) && !summary.label.isEmpty()) {
        summary.target = std::exchange(summary.label, {});
    }
    return summary;
}

QStringList checklistOf(const CallShape &plan, const QJsonObject &input)
{
    QStringList lines;
    for (const QJsonValue step : input[plan.subject].toArray()) {
        const char *const mark = step["status"] == "completed"     ? "✓ "
                                 : step["status"] == "in_progress" ? "→ "
                                                                   : "· ";
        lines.append(mark + step[plan.text].toString().simplified());
    }
    return lines;
}

CallSummary summarizeCall(const Call &call)
{
    CallSummary summary = summarizeCall(call.request.name, call.request.shape(), call.input());
    if (call.request.shape().kind == CallKind::Question) {
        summary.target.remove('`').remove("**");
        constexpr qsizetype longest = 50; // which leaves room for the answer
        if (call.answer && call.answer->decision == Decision::Reply)
            summary.target = headOf(summary.target, longest) +
                             (summary.target.size() > longest ? "… → " : " → ") + oneLine(call.answer->text);
    }
    return summary;
}

QString lineCounts(qint64 added, qint64 removed)
{
    return QString("+%L1 −%L2").arg(added).arg(removed);
}

bool waitsForNetwork(const Timeline &timeline, const Call &call)
{
    return !call.result &&
           std::ranges::any_of(timeline.pendingInterrupts(), [&](const event::Interrupt &asked) {
               return asked.kind == InterruptKind::Network && asked.key == call.request.key;
           });
}

bool wasStopped(const QString &errorOfResponse)
{
    return errorOfResponse == cancelled().value().message;
}

StatusLook statusLook(CallStatus status)
{
    static const std::array<StatusLook, enumNames(CallStatus{}).size()> looks{{
        {"Queued", "queued", Color::Faint},
        {"Waiting", "waiting", Color::Warning},
        {"Running", "running", Color::Accent},
        {"Done", "check", Color::Success},
        {"Failed", "failed", Color::Danger},
        {"Denied", "denied", Color::Danger},
        {"Stopped", "cancelled", Color::Muted},
        {"Outcome unknown", "question", Color::Warning},
    }};
    return looks.at(static_cast<size_t>(status));
}

StatusLook statusLook(const Call &call)
{
    if (call.isUndone)
        return {"Undone", "undo", Color::Muted};
    const int exitCode = call.result ? call.result->details.value("exitCode").toInt() : 0;
    if (call.status() == CallStatus::Done && exitCode != 0)
        return {QString("Exit %1").arg(exitCode), "warning", Color::Warning};
    return statusLook(call.status());
}

QString formatDuration(qint64 milliseconds)
{
    const qint64 seconds = milliseconds / 1000;
    if (seconds < 1)
        return QString("%1 ms").arg(milliseconds);
    if (seconds < 60)
        return QString("%1 s").arg(milliseconds / 1000.0, 0, 'f', seconds < 10 ? 1 : 0);
    if (seconds < 3600)
        return QString("%1 min %2 s").arg(seconds / 60).arg(seconds % 60);
    return QString("%1 h %2 min").arg(seconds / 3600).arg(seconds / 60 % 60);
}

QString formatCount(qint64 count)
{
    if (count < 1000)
        return QString::number(count);
    const bool millions = count >= 999'500;
    const double scaled = count / (millions ? 1e6 : 1e3);
    return QString::number(scaled, 'f', scaled < 9.95 ? 1 : 0) + (millions ? 'M' : 'k');
}

QString formatAge(qint64 time)
{
    const qint64 minutes = (now() - time) / 60'000;
    if (minutes < 1)
        return "now";
    if (minutes < 60)
        return QString("%1 min").arg(minutes);
    if (minutes / 60 < 24)
        return QString("%1 h").arg(minutes / 60);
    const QDate date = QDateTime::fromMSecsSinceEpoch(time).date();
    return QLocale().toString(date, date.addYears(1) > QDate::currentDate() ? "d MMM" : "MMM yyyy");
}

QString countOf(qint64 count, const QString &noun)
{
    return QString("%L1 %2%3").arg(count).arg(noun, count == 1 ? "" : "s");
}

QString revealHidden(const QString &text)
{
    QString shown;
    shown.reserve(text.size());
    for (const char32_t character : text.toUcs4()) {
        if (isHidden(character))
            shown += "⟨U+" + QString::number(character, 16).toUpper().rightJustified(4, '0') + "⟩";
        else
            shown += QStringView(QChar::fromUcs4(character));
    }
    return shown;
}

} // namespace paddock
