#include "core/agents/StopConditions.h"

namespace paddock {

QString limitReached(const Settings &settings, const Totals &run)
{
    const qint64 tokens = run.usage.input + run.usage.output;
    if (run.steps >= settings.maxSteps)
        return QString("Stopped after %1 step%2, the limit of one run (--max-steps).")
            .arg(run.steps)
            .arg(run.steps == 1 ? "" : "s");
    if (settings.maxTokens && tokens >= *settings.maxTokens)
        return QString("Stopped after %1 tokens; the limit of one run is %2 (--max-tokens).")
            .arg(tokens)
            .arg(*settings.maxTokens);
    if (settings.maxCost && !run.costKnown)
        return "Stopped, since the cost limit cannot be kept: this model's price or usage is unknown. Give "
               "its price under \"models\" in the configuration, or use --max-tokens.";
    if (settings.maxCost && run.cost >= *settings.maxCost && (run.steps > 0 || run.cost > 0))
        return QString("Stopped after $%1; the limit of one run is $%2 (--max-cost).")
            .arg(run.cost, 0, 'f', 4)
            .arg(*settings.maxCost);
    return {};
}

std::optional<event::Interrupt> RepeatWatch::observe(const Timeline &timeline)
{
    QByteArray failure;
    for (const QString &key : timeline.stepCalls()) {
        const Call &call = *timeline.call(key);
        if (!call.result || (call.result->ok && call.result->details["exitCode"].toInt() == 0)) {
            failure.clear();
            break;
        }
        QJsonObject input = call.request.input;
        input.remove("label");
        failure += call.request.name.toUtf8() + jsonText(input);
    }
    m_repeats = failure == m_lastFailure ? m_repeats + 1 : 1;
    m_lastFailure = failure;
    if (failure.isEmpty() || m_repeats < maxRepeats)
        return std::nullopt;

    const QString name = timeline.call(timeline.stepCalls().first())->request.name;
    const QString question =
        QString("The agent has made the same failing %1 call %2 times in a row. What should it do?")
            .arg(name, QString::number(std::exchange(m_repeats, 0)));
    return event::Interrupt{.kind = InterruptKind::Question, .name = name, .input = {{"question", question}}};
}

} // namespace paddock
