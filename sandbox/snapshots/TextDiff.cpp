#include "sandbox/snapshots/TextDiff.h"

#include "sandbox/snapshots/Libgit2.h"

#include <memory>

namespace paddock {

namespace {

using Patch = std::unique_ptr<git_patch, decltype(&git_patch_free)>;

Patch patchOf(const QByteArray &before, const QByteArray &after, int contextLines, uint32_t flags = 0)
{
    git_diff_options options;
    LIBGIT2(git_diff_options_init)(&options, GIT_DIFF_OPTIONS_VERSION);
    options.context_lines = contextLines;
    options.flags = flags | GIT_DIFF_INDENT_HEURISTIC;
    git_patch *patch = nullptr;
    LIBGIT2(git_patch_from_buffers)(&patch, before.constData(), before.size(), "file", after.constData(),
                                    after.size(), "file", &options);
    return {patch, LIBGIT2(git_patch_free)};
}

// The patch's text from the first line that starts with one of the two markers.
QByteArray textFrom(const Patch &patch, const char *hunkMarker, const char *binaryMarker)
{
    git_buf buffer{};
    if (!patch || LIBGIT2(git_patch_to_buf)(&buffer, patch.get()) != 0)
        return {};
    const QByteArray text(buffer.ptr, static_cast<qsizetype>(buffer.size));
    LIBGIT2(git_buf_dispose)(&buffer);
    const bool binary = LIBGIT2(git_patch_get_delta)(patch.get())->flags & GIT_DIFF_FLAG_BINARY;
    const qsizetype start = text.indexOf(binary ? binaryMarker : hunkMarker);
    return start < 0 ? QByteArray() : text.mid(start + 1);
}

std::optional<DiffLine::Kind> kindOfLine(char origin)
{
    switch (origin) {
    case GIT_DIFF_LINE_CONTEXT:
        return DiffLine::Kind::Context;
    case GIT_DIFF_LINE_ADDITION:
        return DiffLine::Kind::Added;
    case GIT_DIFF_LINE_DELETION:
        return DiffLine::Kind::Removed;
    default:
        return std::nullopt; // "no newline at end of file", which the line's text already shows
    }
}

DiffHunk hunkOf(const Patch &patch, size_t index)
{
    const git_diff_hunk *source = nullptr;
    size_t lineCount = 0;
    LIBGIT2(git_patch_get_hunk)(&source, &lineCount, patch.get(), index);
    DiffHunk hunk{source->old_start, source->old_lines, source->new_start, source->new_lines,
                  QByteArray(source->header, static_cast<qsizetype>(source->header_len)).trimmed()};
    for (size_t place = 0; place < lineCount; ++place) {
        const git_diff_line *line = nullptr;
        LIBGIT2(git_patch_get_line_in_hunk)(&line, patch.get(), index, place);
        if (const auto kind = kindOfLine(line->origin))
            hunk.lines.append({*kind, line->old_lineno, line->new_lineno,
                               QByteArray(line->content, static_cast<qsizetype>(line->content_len))});
    }
    return hunk;
}

git_merge_file_input mergeInput(const QByteArray &bytes)
{
    git_merge_file_input input;
    LIBGIT2(git_merge_file_input_init)(&input, GIT_MERGE_FILE_INPUT_VERSION);
    input.ptr = bytes.constData();
    input.size = bytes.size();
    return input;
}

} // namespace

TextDiff diffText(const QByteArray &before, const QByteArray &after, int contextLines)
{
    const Patch patch = patchOf(before, after, contextLines);
    if (!patch || LIBGIT2(git_patch_get_delta)(patch.get())->flags & GIT_DIFF_FLAG_BINARY)
        return {.binary = true};
    size_t added = 0;
    size_t removed = 0;
    LIBGIT2(git_patch_line_stats)(nullptr, &added, &removed, patch.get());
    TextDiff diff{.added = static_cast<int>(added), .removed = static_cast<int>(removed)};
    for (size_t index = 0; index < LIBGIT2(git_patch_num_hunks)(patch.get()); ++index)
        diff.hunks.append(hunkOf(patch, index));
    return diff;
}

QByteArray unifiedDiff(const QString &path, const std::optional<QByteArray> &before,
                       const std::optional<QByteArray> &after)
{
    if (before == after)
        return {};
    const QByteArray oldName = before ? "a/" + path.toUtf8() : "/dev/null";
    const QByteArray newName = after ? "b/" + path.toUtf8() : "/dev/null";
    const QByteArray body =
        textFrom(patchOf(before.value_or(""), after.value_or(""), 3), "\n@@ ", "\nBinary files ");
    if (body.startsWith("Binary"))
        return "Binary files " + oldName + " and " + newName + " differ\n";
    return "--- " + oldName + "\n+++ " + newName + '\n' + body;
}

QByteArray patchBody(const QByteArray &before, const QByteArray &after)
{
    return textFrom(patchOf(before, after, 3, GIT_DIFF_SHOW_BINARY), "\n@@ ", "\nGIT binary patch\n");
}

QByteArray gitBlobId(const QByteArray &bytes)
{
    git_oid id{};
    LIBGIT2(git_odb_hash)(&id, bytes.constData(), bytes.size(), GIT_OBJECT_BLOB);
    return LIBGIT2(git_oid_tostr_s)(&id);
}

Result<QByteArray> withoutHunk(const QByteArray &after, const DiffHunk &hunk)
{
    QByteArray oldSide;
    QByteArray newSide;
    for (const DiffLine &line : hunk.lines) {
        if (line.kind != DiffLine::Kind::Added)
            oldSide += line.text;
        if (line.kind != DiffLine::Kind::Removed)
            newSide += line.text;
    }
    qsizetype start = 0;
    const int linesBefore = hunk.newCount == 0 ? hunk.newStart : hunk.newStart - 1;
    for (int line = 0; line < linesBefore; ++line) {
        const qsizetype end = after.indexOf('\n', start);
        start = end < 0 ? after.size() : end + 1;
    }
    if (after.mid(start, newSide.size()) != newSide)
        return fail("That change is not part of this version of the file. Open its diff again.");
    return QByteArray(after).replace(start, newSide.size(), oldSide);
}

std::optional<MergedText> mergeText(const QByteArray &base, const QByteArray &ours, const QByteArray &theirs,
                                    const char *ourLabel, const char *theirLabel)
{
    if (base.contains('\0') || ours.contains('\0') || theirs.contains('\0'))
        return std::nullopt;
    git_merge_file_options options;
    LIBGIT2(git_merge_file_options_init)(&options, GIT_MERGE_FILE_OPTIONS_VERSION);
    options.our_label = ourLabel;
    options.their_label = theirLabel;
    const std::array inputs{mergeInput(base), mergeInput(ours), mergeInput(theirs)};
    git_merge_file_result result{};
    if (LIBGIT2(git_merge_file)(&result, &inputs[0], &inputs[1], &inputs[2], &options) != 0)
        return std::nullopt;
    MergedText merged{result.automergeable != 0, QByteArray(result.ptr, static_cast<qsizetype>(result.len))};
    LIBGIT2(git_merge_file_result_free)(&result);
    return merged;
}

} // namespace paddock
