// paddock-script MEMORY_BYTES: a sealed JavaScript engine that speaks lines of JSON on its standard streams.
// The first line is the source of a function (resources/core/script), which is given the `host` functions
// below and returns the handlers that take all later lines.

#include "core/script/helper/Budget.h"
#include "core/script/helper/Seal.h"

#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <optional>
#include <quickjs/quickjs.h>
#include <string>
#include <unistd.h>

namespace {

std::string textOf(JSContext *context, JSValueConst value)
{
    size_t size = 0;
    const char *characters = JS_ToCStringLen(context, &size, value);
    std::string text = characters ? std::string(characters, size) : std::string();
    JS_FreeCString(context, characters);
    return text;
}

JSValue evaluate(JSContext *context, JSValueConst source, const std::string &name)
{
    const std::string code = textOf(context, source);
    return JS_Eval(context, code.c_str(), code.size(), name.c_str(), JS_EVAL_FLAG_STRICT);
}

JSValue makeHost(JSContext *context)
{
    const JSValue host = JS_NewObject(context);
    const auto add = [&](const char *name, int arity, JSCFunction *function) {
        JS_SetPropertyStr(context, host, name, JS_NewCFunction(context, function, name, arity));
    };
    add("send", 1, [](JSContext *caller, JSValueConst, int, JSValueConst *arguments) {
        paddock::sendLine(textOf(caller, arguments[0]));
        return JS_UNDEFINED;
    });
    add("evaluate", 2, [](JSContext *caller, JSValueConst, int, JSValueConst *arguments) {
        return evaluate(caller, arguments[0], textOf(caller, arguments[1]));
    });
    add("setCpuBudget", 1, [](JSContext *caller, JSValueConst, int, JSValueConst *arguments) {
        int64_t milliseconds = 0;
        JS_ToInt64(caller, &milliseconds, arguments[0]);
        paddock::setCpuBudget(milliseconds);
        return JS_UNDEFINED;
    });
    return host;
}

std::optional<JSValue> readMessage(JSContext *context)
{
    char *line = nullptr;
    size_t capacity = 0;
    std::optional<JSValue> message;
    if (const ssize_t size = getline(&line, &capacity, stdin); size > 0)
        message = JS_ParseJSON(context, line, size, "message");
    free(line);
    return message;
}

// Only the error of a spent budget escapes a handler or a job. Its stack says where the code was.
[[noreturn]] void exitWithException(JSContext *context, JSValueConst handlers)
{
    JSValue error = JS_GetException(context);
    JS_Call(context, JS_GetPropertyStr(context, handlers, "fail"), handlers, 1, &error);
    _exit(1);
}

// Takes over the arguments.
void callHandler(JSContext *context, JSValueConst handlers, const char *name,
                 std::initializer_list<JSValue> arguments)
{
    const JSValue handler = JS_GetPropertyStr(context, handlers, name);
    const JSValue result = JS_Call(context, handler, handlers, static_cast<int>(arguments.size()),
                                   const_cast<JSValue *>(arguments.begin()));
    if (JS_IsException(result))
        exitWithException(context, handlers);
    for (const JSValue value : arguments)
        JS_FreeValue(context, value);
    JS_FreeValue(context, result);
    JS_FreeValue(context, handler);
}

void trackRejection(JSContext *context, JSValueConst promise, JSValueConst reason, int handled,
                    void *handlers)
{
    callHandler(context, *static_cast<JSValue *>(handlers), "rejected",
                {JS_DupValue(context, promise), JS_DupValue(context, reason), JS_NewBool(context, handled)});
}

} // namespace

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("paddock-script runs Paddock's scripts, and is of no use by itself.\n", stderr);
        return 2;
    }
    JSRuntime *runtime = paddock::newBudgetedRuntime(strtoull(argv[1], nullptr, 10));
    if (!paddock::sealProcess()) {
        fputs("This system refuses seccomp filters, and scripts do not run without one.\n", stderr);
        return 1;
    }
    JSContext *context = JS_NewContext(runtime);
    const auto prelude = readMessage(context);
    if (!prelude)
        return 0;
    JSValue host = makeHost(context);
    JSValue handlers = JS_Call(context, evaluate(context, *prelude, "<paddock>"), JS_UNDEFINED, 1, &host);
    JS_SetHostPromiseRejectionTracker(runtime, trackRejection, &handlers);

    while (const auto message = readMessage(context)) {
        if (JS_IsException(*message))
            return 1;
        callHandler(context, handlers, "receive", {*message});
        JSContext *jobContext = nullptr;
        while (const int ran = JS_ExecutePendingJob(runtime, &jobContext)) {
            if (ran < 0)
                exitWithException(context, handlers);
        }
        callHandler(context, handlers, "idle", {});
    }
    return 0;
}
