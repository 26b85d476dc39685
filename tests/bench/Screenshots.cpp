// Does the tasks of docs/guide.md in the real window, and saves its pictures in $PADDOCK_SCREENSHOTS.

#include "tests/support/core/MockForge.h"
#include "tests/support/sandbox/FolderDump.h"
#include "tests/support/sandbox/TemporaryVariable.h"
#include "tests/support/ui/WindowRig.h"

#include <QApplication>
#include <QComboBox>
#include <QDockWidget>
#include <QLabel>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QTest>
#include <QTextBlock>

using namespace paddock;
using namespace paddock::test;

namespace {

constexpr auto cart = R"py("""What a customer pays, in cents."""

SHIPPING = 495


def subtotal(items):
    return sum(item.price * item.quantity for item in items)


def total(items):
    return subtotal(items) + SHIPPING
)py";

constexpr auto cartTest = R"py(import unittest
from types import SimpleNamespace as Item

from cart import total


class CartTest(unittest.TestCase):
    def test_shipping_is_added(self):
        self.assertEqual(total([Item(price=1000, quantity=2)]), 2495)

    def test_an_empty_cart_is_free(self):
        self.assertEqual(total([]), 0)
)py";

QString keyOfCall(const WindowRig &rig, const QString &tool)
{
    const QList<Call> &calls = rig.workbench().timeline().calls();
    return std::ranges::find(calls, tool, [](const Call &call) { return call.request.name; })->request.key;
}

void waitForText(const WindowRig &rig, const QString &view, const QString &text)
{
    waitUntil(
        [&] { return rig.isShown(view) && rig.find<QPlainTextEdit>(view)->toPlainText().contains(text); });
}

MockReply newTotal(const QString &code)
{
    return {.calls = {{"Edit", QJsonObject{{"path", "cart.py"},
                                           {"oldString", "    return subtotal(items) + SHIPPING"},
                                           {"newString", code}}}}};
}

struct Shop : WindowRig {
    explicit Shop(const QJsonObject &config) : WindowRig(config)
    {
        project.write("shop/cart.py", cart);
        project.write("shop/test_cart.py", cartTest);
        project.write("shop/Makefile", "test:\n\tpython3 -m unittest\n");
        project.write("shop/.gitignore", "__pycache__\n");
        runShell(folder, "git init -qb main; git config user.name Ada; git config user.email ada@example.com;"
                         "git add -A; git commit -qm 'Add the cart'");
    }
    void newTask(bool inCopy)
    {
        QJsonObject model = mock.choice();
        model.insert("name", "qwen3");
        newConversation({{"workspace", folder}, {"model", model}, {"copy", inCopy}});
    }

    const QString folder = project.path("shop");
};

void firstRun()
{
    WindowRig rig({{"model", QJsonValue()}});
    Workbench &workbench = rig.workbench();
    rig.resize(1440, 900);
    workbench.frame().showDock("output");
    // Room for the last lines of the failing test, but not for its traceback, which names a temporary folder.
    rig.window().resizeDocks({rig.find<QDockWidget>("outputDock")}, {164}, Qt::Vertical);
    rig.click("startDemo");
    while (rig.waitForEnd().reason == EndReason::Paused) {
        if (workbench.timeline().pendingInterrupts().first().name == "Edit") {
            workbench.select(Selection::call(keyOfCall(rig, "Bash")));
            rig.trigger("followTail");
            rig.screenshot("window");
            workbench.select({});
        }
        rig.click("approve");
    }

    rig.waitForPageText("all five tests pass");
    rig.resize(1280, 800);
    rig.click("undoRun");
    waitUntil([&] { return rig.isShown("undoDialog") && rig.find("confirmAction")->isEnabled(); });
    rig.screenshot("undo");
    rig.click("confirmAction");
    waitUntil([&] { return !rig.isShown("undoDialog"); });
}

void ownAgent()
{
    // The start page only looks for the programs, so these are never run.
    const Folder programs;
    runShell(programs.path(), "touch claude codex; chmod +x claude codex");
    const TemporaryVariable path("PATH", programs.path() + ':' + qEnvironmentVariable("PATH"));
    Shop rig({{"model", QJsonValue()}});
    rig.newConversation({{"workspace", rig.folder}});
    rig.resize(1100, 560);
    rig.screenshot("own-agent");
}

void reviewAndPullRequest()
{
    Shop rig({{"mode", "auto"}});
    MockForge forge;
    forge.adopt(rig.folder);
    rig.newTask(false);
    rig.mock.call("Read", R"({"path": "cart.py"})");
    rig.mock.reply(newTotal("    amount = subtotal(items)\n    if not items or amount > 5000:\n"
                            "        return amount\n    return amount + SHIPPING"));
    rig.mock.call("Bash", R"({"command": "make test"})");
    rig.mock.say("Orders over $50 now ship free, and the tests pass.");
    rig.run("Ship orders from $50 for free");

    rig.resize(1200, 640);
    rig.trigger("toggleRight");
    rig.click("reviewRun");
    waitForText(rig, "diffAfter", "amount > 5000");
    const auto *diff = rig.find<QPlainTextEdit>("diffAfter");
    const QPoint number(6, diff->cursorRect(diff->document()->find("amount > 5000")).center().y());
    QTest::mouseClick(diff->childAt(number), Qt::LeftButton, {}, number);
    rig.type("commentText", "An order of exactly $50 should ship free too.");
    rig.screenshot("review");
    rig.click("addComment");
    rig.mock.call("Edit", R"({"path": "cart.py", "oldString": "> 5000", "newString": ">= 5000"})");
    rig.mock.say("An order of exactly $50 now ships free.");
    rig.click("send");
    rig.waitForEnd();

    rig.mock.say("Ship orders from $50 for free\n\nAn empty cart no longer pays for shipping either.");
    rig.click("commitRun");
    waitForText(rig, "commitMessage", "An empty cart");
    rig.find<QLineEdit>("commitBranch")->setText("free-shipping");
    rig.click("commit");
    waitUntil([&] { return rig.find<QLabel>("pushDestination")->text().contains("free-shipping"); });
    rig.click("push");
    rig.click("openPullRequest");
    rig.find("pullRequestTitle");
    rig.screenshot("pull-request");
}

void parallelTasks()
{
    Shop rig({{"mode", "edits"}});
    rig.resize(1280, 780);
    rig.newTask(true);
    rig.mock.call("Write",
                  QJsonObject{{"path", "USAGE.md"}, {"content", "# Usage\n\nCall `total(items)`.\n"}});
    rig.mock.say("USAGE.md describes the cart.");
    rig.run("Document the cart");
    rig.newTask(true);
    rig.mock.call("Bash", QJsonObject{{"command", "python3 -m cProfile cart.py"}});
    rig.run("Profile the checkout");

    rig.newTask(false);
    QStringList tries{"    return subtotal(items)", "    return subtotal(items) + (SHIPPING if items else 0)",
                      "    if not items:\n        return 0\n    return subtotal(items) + SHIPPING"};
    rig.mock.otherwise([&](const MockRequest &request) {
        return request.toolResults().isEmpty() ? newTotal(tries.takeFirst()) : MockReply{"Done."};
    });
    rig.type("prompt", "Make an empty cart free");
    rig.click("attemptButton");
    waitUntil([&] { return rig.find<QComboBox>("checkCommand")->currentText() == "make test"; });
    rig.click("confirmAction");
    waitUntil([&] { return rig.find<QLabel>("attemptsSummary")->text() == "2 passed, 1 failed the check"; });
    rig.screenshot("parallel");
}

} // namespace

int main(int argc, char **argv)
{
    const QApplication application(argc, argv);
    firstRun();
    ownAgent();
    reviewAndPullRequest();
    parallelTasks();
}
