#pragma once

#include "core/policy/Policy.h"
#include "core/policy/Rule.h"

namespace paddock {

// The rules that stand for one tool, or for what a command does through a redirection.
QList<Rule> rulesNaming(const QList<Rule> &rules, const QString &toolName);

// Action::Deny when a rule matches any part of the call's command, and Action::Ask when one might.
std::optional<Verdict> denialOfCommand(const QList<Rule> &deny, const SandboxInfo &sandbox,
                                       const QJsonObject &input);

// Action::Allow when rules cover every part; otherwise Action::Ask, with the rules that are missing.
Verdict allowanceOfCommand(const QList<Rule> &allow, const SandboxInfo &sandbox, const QJsonObject &input);

// The deny rule that keeps a path from being read, or from being written.
std::optional<Verdict> denialOfPath(const QList<Rule> &deny, const SandboxInfo &sandbox, const QString &path,
                                    bool writes);

Verdict deniedBy(const Rule &rule);

} // namespace paddock
