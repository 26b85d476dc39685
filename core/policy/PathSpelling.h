#pragma once

#include <QStringList>

// A rule's path can be read in two ways: with only * special, or as in .gitignore, with braces too.
// Each function gives texts in the syntax of layout::PathPatterns, still relative if the rule is.
namespace paddock {

// Only * is special.
QString plainSpelling(const QString &pattern);
// ?, [ ], \ and { , } are special as well. With `keepRoutes`, brackets like those of app/[id] are not.
// Empty when the braces make over 256 spellings.
QStringList globSpellings(const QString &pattern, bool keepRoutes);

// Whether the pattern says, by a backslash, that it is a glob.
bool hasEscapes(const QString &pattern);
// A pattern that an allow rule reads as just this path, with no backslash unless it needs one.
QString exactSpelling(const QString &path);

} // namespace paddock
