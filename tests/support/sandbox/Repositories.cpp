#include "tests/support/sandbox/Repositories.h"

#include <algorithm>

#define MAKE "make() { git init -q $1; echo old > $1/file; git -C $1 add -A; git -C $1 commit -qm first; }; "
#define SCRIPT "script() { mkdir -p $(dirname $1); printf '#!/bin/sh\\n%s\\n' \"$2\" > $1; chmod +x $1; }; "
#define SUBMODULE "git -c protocol.file.allow=always submodule -q add "

namespace paddock::test {

const QList<RepositoryShape> &repositoryShapes()
{
    static const QList<RepositoryShape> shapes{
        {"none", "true"},
        {"plain", MAKE "make work"},
        {"several", MAKE "make work/app; make work/lib"},
        {"submodule", MAKE "make up; make work; cd work; " SUBMODULE "../up lib; git commit -qm lib"},
        {"empty submodule", MAKE "make up; make work; cd work; " SUBMODULE "../up lib; git commit -qm lib; "
                                 "git submodule -q deinit lib; rm -rf .git/modules"},
        {"in a submodule", MAKE "make up; make top; cd top; " SUBMODULE "../up lib; git commit -qm lib",
         "top/lib"},
        {"worktree", MAKE "make top; git -C top worktree add -q ../tree", "tree"},
        {"subfolder", MAKE "mkdir -p top/web; echo old > top/web/file; make top", "top/web"},
        {"separate",
         "git init -q --separate-git-dir store work; git -C work add -A; git -C work commit -qm first"},
        {"symlinked", MAKE
         "make work; mv work/.git work/store; ln -s store work/.git; echo /store > work/.git/info/exclude"},
        {"husky", MAKE SCRIPT
         "script work/.husky/_/post-checkout 'sh .husky/post-checkout'; "
         "script work/.husky/post-checkout true; make work; git -C work config core.hooksPath .husky/_"},
        {"hooks folder", MAKE SCRIPT
         "script work/tools/hooks/pre-commit true; make work; git -C work config core.hooksPath tools/hooks"},
        {"global hooks", MAKE "make work; git config --global core.hooksPath tools/hooks"},
        {"linked hook", MAKE SCRIPT
         "script work/tools/check true; make work; ln -s ../../tools/check work/.git/hooks/pre-commit"},
        {"calling hook",
         MAKE SCRIPT "script work/tools/check true; make work; script work/.git/hooks/pre-commit 'exec "
                     "\"$(git rev-parse --show-toplevel)\"/tools/check'"},
        {"calling scripts",
         MAKE SCRIPT "script work/tools/inner.sh true; script work/tools/check 'sh tools/inner.sh'; make "
                     "work; script work/.git/hooks/pre-commit ./tools/check"},
        {"include", MAKE "touch work/shared.conf; make work; git -C work config include.path ../shared.conf"},
        {"later include", MAKE "make work; git -C work config includeIf.onbranch:topic.path ../shared.conf"},
        {"filter",
         MAKE SCRIPT "script work/tools/check cat; make work; git -C work config filter.f.clean tools/check; "
                     "echo 'file filter=f' > work/.gitattributes"},
    };
    return shapes;
}

const RepositoryShape &repositoryShape(const QString &name)
{
    return *std::ranges::find_if(repositoryShapes(),
                                 [&](const RepositoryShape &shape) { return shape.name == name; });
}

} // namespace paddock::test
