#include "app/cli/Help.h"

#include "app/cli/Parser.h"

namespace paddock::cli {

namespace {

constexpr auto purpose = "Runs LLM agents in a sandbox, shows each step, and can undo any of it.";
constexpr auto exitStatuses =
    "0 finished, 1 failed, 2 wrong usage, 3 paused on an interrupt, 4 stopped at a limit, 130 cancelled.";

QString spelling(const Parameter &parameter)
{
    return isOption(parameter) ? (parameter.name + ' ' + parameter.value).trimmed()
                               : parameter.name.toUpper();
}

QString explanation(const Parameter &parameter)
{
    return parameter.choices.isEmpty() ? parameter.help
                                       : parameter.help + ": " + parameter.choices.join(", ");
}

QString synopsis(const Command &command)
{
    QString text = "paddock " + command.name;
    if (std::ranges::any_of(command.parameters, isOption))
        text += " [OPTIONS]";
    for (const Parameter &parameter : command.parameters) {
        const QString word = spelling(parameter) + (parameter.repeatable ? "..." : "");
        if (parameter.required)
            text += ' ' + word;
        else if (!isOption(parameter))
            text += " [" + word + ']';
    }
    return text;
}

QString roff(QString text)
{
    return "\\&" + text.replace('\\', "\\e").replace('-', "\\-");
}

} // namespace

QString overviewHelp(const QList<Command> &commands)
{
    QString text =
        QString("%1\n\nUsage: paddock [DIR]      Open the window on a folder\n       paddock COMMAND\n\n")
            .arg(purpose);
    for (const Command &command : commands)
        text += "  " + command.name.leftJustified(11) + command.summary + '\n';
    return text + "\n`paddock COMMAND --help` lists a command's options.\nExit status: " + exitStatuses;
}

QString commandHelp(const Command &command)
{
    QString text = command.summary + "\n\nUsage: " + synopsis(command) + '\n';
    for (const Parameter &parameter : allParameters(command))
        text += "\n  " + spelling(parameter).leftJustified(26) + ' ' + explanation(parameter);
    return text;
}

QString manualPage(const QList<Command> &commands)
{
    QStringList lines{QString(".TH PADDOCK 1 \"\" \"Paddock %1\"").arg(PADDOCK_VERSION),
                      ".SH NAME\npaddock \\- workbench for LLM agents",
                      ".SH SYNOPSIS\n.B paddock\n[DIR]\n.br\n.B paddock\nCOMMAND [OPTIONS]",
                      ".SH DESCRIPTION",
                      purpose,
                      "Without a command it opens its window on DIR. Every command that prints data takes",
                      roff("--json, for one object per line."),
                      ".SH COMMANDS"};
    for (const Command &command : commands) {
        lines << ".SS " + roff(synopsis(command)) << roff(command.summary + '.');
        for (const Parameter &parameter : command.parameters)
            lines << ".TP" << ".B " + roff(spelling(parameter)) << roff(explanation(parameter));
    }
    lines << ".SH ENVIRONMENT\n.TP\n.B PADDOCK_HOME\nHolds all data and config.json, in place of the XDG "
             "folders."
          << ".TP\n.B OPENAI_API_KEY, ANTHROPIC_API_KEY\nKeys for those providers."
          << ".SH EXIT STATUS" << exitStatuses << ".SH SEE ALSO\nThe manual in /usr/share/doc/paddock.";
    return lines.join('\n');
}

QString bashCompletion(const QList<Command> &commands)
{
    QStringList names;
    QString cases;
    for (const Command &command : commands) {
        names.append(command.name);
        QStringList options;
        for (const Parameter &parameter : allParameters(command)) {
            if (!isOption(parameter))
                continue;
            options.append(parameter.name);
            if (!parameter.choices.isEmpty())
                cases += QString("    '%1 %2 '*) words='%3' ;;\n")
                             .arg(command.name, parameter.name, parameter.choices.join(' '));
        }
        cases += QString("    '%1 '*' -'*) words='%2' ;;\n").arg(command.name, options.join(' '));
    }
    return QString(R"(_paddock() {
  local words=
  ((COMP_CWORD > 1)) || words='%1'
  case "${COMP_WORDS[1]} $3 $2" in
%2  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}
complete -o default -F _paddock paddock)")
        .arg(names.join(' '), cases);
}

} // namespace paddock::cli
