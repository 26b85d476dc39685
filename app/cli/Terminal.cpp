#include "app/cli/Terminal.h"

#include "app/cli/Output.h"
#include "core/text/SavedText.h"

#include <QScopeGuard>
#include <QSocketNotifier>
#include <termios.h>
#include <unistd.h>

namespace paddock::cli {

namespace {

Task<std::optional<QJsonObject>> readEditedInput(QJsonObject input, Cancel cancel)
{
    const bool isCommand = input.contains("command");
    const auto text = co_await readTerminalLine(isCommand ? "New command: " : "New input, as JSON: ", cancel);
    if (!text || text->isEmpty())
        co_return std::nullopt;
    if (isCommand) {
        input["command"] = *text;
        co_return input;
    }
    const auto parsed = parseJson(text->toUtf8());
    if (parsed && parsed->isObject())
        co_return parsed->toObject();
    printWarning("That is not a JSON object.");
    co_return std::nullopt;
}

QString choicesFor(const event::Interrupt &interrupt, const QStringList &rules)
{
    QString choices =
        interrupt.kind == InterruptKind::UnknownOutcome ? "[y] run again, [n] go on without" : "[y]es, [n]o";
    if (interrupt.isEditable())
        choices += ", [e]dit";
    if (!rules.isEmpty())
        choices += ", [a]lways allow " + rules.join(" and ") + ", also for this [p]roject";
    return QString("%1 [%2]: %3, [l]ater? ").arg(interrupt.name, interrupt.id, choices);
}

} // namespace

bool hasTerminal()
{
    return isatty(STDIN_FILENO) && isatty(STDERR_FILENO);
}

Task<QByteArray> readSomeInput(Cancel cancel)
{
    const Deferred<bool> readable;
    QSocketNotifier input(STDIN_FILENO, QSocketNotifier::Read);
    QObject::connect(&input, &QSocketNotifier::activated, [&] {
        input.setEnabled(false);
        readable.resolve(true);
    });
    const std::stop_callback onCancel(cancel, [readable] { readable.resolve(false); });

    QByteArray bytes(64 * 1024, Qt::Uninitialized);
    const ssize_t size = co_await readable ? read(STDIN_FILENO, bytes.data(), bytes.size()) : 0;
    co_return bytes.first(std::max<ssize_t>(size, 0));
}

Task<Result<QString>> readAllInput(Cancel cancel)
{
    QByteArray bytes;
    for (QByteArray more; !(more = co_await readSomeInput(cancel)).isEmpty();)
        bytes += more;
    if (cancel.stop_requested())
        co_return cancelled();
    const SavedText input("Standard input", bytes);
    co_return input.complaint.isEmpty() ? Result<QString>(input.text)
                                        : fail(input.complaint, Error::Kind::Usage);
}

Task<std::optional<QString>> readTerminalLine(QString question, Cancel cancel, bool hidden)
{
    termios before{};
    tcgetattr(STDIN_FILENO, &before);
    termios during = before;
    if (hidden)
        during.c_lflag = (during.c_lflag & ~ECHO) | ECHONL;
    tcsetattr(STDIN_FILENO, TCSANOW, &during);
    const auto restore = qScopeGuard([&] { tcsetattr(STDIN_FILENO, TCSANOW, &before); });
    printQuestion(question);

    const QByteArray line = co_await readSomeInput(cancel);
    if (line.isEmpty()) {
        printQuestion("\n");
        co_return std::nullopt;
    }
    co_return QString::fromLocal8Bit(line).trimmed();
}

Task<std::optional<event::Answer>> askOnTerminal(event::Interrupt interrupt, Cancel cancel)
{
    // What was typed before the question showed is no answer to it.
    tcflush(STDIN_FILENO, TCIFLUSH);
    if (interrupt.kind == InterruptKind::Question) {
        const auto text = co_await readTerminalLine("Your answer (nothing to leave it for later): ", cancel,
                                                    !interrupt.contextKey.isEmpty());
        if (!text || text->isEmpty())
            co_return std::nullopt;
        co_return event::Answer{interrupt.id, Decision::Reply, {}, *text};
    }

    const QStringList rules = interrupt.kind == InterruptKind::Network
                                  ? interrupt.hosts()
                                  : fromJson<QStringList>(interrupt.preview["rules"]);
    while (const auto typed = co_await readTerminalLine(choicesFor(interrupt, rules), cancel)) {
        const auto chose = [&](const QString &word) {
            return !typed->isEmpty() && word.startsWith(*typed, Qt::CaseInsensitive);
        };
        if (chose("later"))
            break;
        if (chose("yes") || (chose("always") && !rules.isEmpty()))
            co_return event::Answer{
                .interrupt = interrupt.id, .decision = Decision::Approve, .always = chose("always")};
        if (chose("project") && !rules.isEmpty())
            co_return event::Answer{
                .interrupt = interrupt.id, .decision = Decision::Approve, .always = true, .forProject = true};
        if (chose("no")) {
            const auto reason = co_await readTerminalLine("Reason for the agent (optional): ", cancel);
            co_return event::Answer{interrupt.id, Decision::Deny, {}, reason.value_or(QString())};
        }
        if (chose("edit") && interrupt.isEditable()) {
            if (const auto input = co_await readEditedInput(interrupt.input, cancel))
                co_return event::Answer{interrupt.id, Decision::Approve, input};
        }
    }
    co_return std::nullopt;
}

} // namespace paddock::cli
