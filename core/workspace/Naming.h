#pragma once

#include "core/workspace/SnapshotFiles.h"
#include "sandbox/snapshots/Trees.h"

// Between the store's bytes and the texts of events and views.

namespace paddock::undo {

using snapshots::Hash;
using snapshots::Store;

QString rootText(const Hash &root);
Hash rootHash(const QString &text);                          // throws unless it is a hash or empty
Hash storedRoot(Store &store, const QString &text);          // also throws unless the store has it
Hash filesOf(Store &store, const event::Snapshot &snapshot); // the same, and an empty root is no empty tree

// A path as a person gives it, made relative to the workspace; empty for the workspace itself.
QString pathInWorkspace(const QString &given, const QString &workspace);

// A byte that is not UTF-8 becomes a lone surrogate, so that every name survives the round trip.
QString pathText(std::string_view bytes);
std::string pathBytes(const QString &text);

SnapshotEntry describeEntry(std::string_view path, const snapshots::Entry &entry);
QList<SnapshotChange> listChanges(Store &store, const Hash &before, const Hash &after,
                                  snapshots::GitFolders git = snapshots::GitFolders::PassOver);

// Also without the folders that held nothing else.
Hash withoutFile(Store &store, Hash root, std::string path);

QStringList listMoves(Store &store, const Hash &before, const Hash &after); // of git's references

// "a, b, c and 4 more"
QString fewOf(const QStringList &names);
QString fewOf(const std::vector<std::string> &paths);
QString fewOf(const QList<SnapshotChange> &changes);

} // namespace paddock::undo
