"""An editor made with the official SDK of the Agent Client Protocol, which checks every message against its schema.

It starts the command of its arguments. Each line of input is {"id", "call", ...} for a method of the SDK, or {"answer"} for the
open request for permission. Each line of output is a "result" or "error" with its "id", an "update" or a "permission".
"""

import asyncio
import json
import os
import sys

import acp
from acp import schema


def tell(**line):
    print(json.dumps(line, default=lambda model: model.model_dump(by_alias=True, exclude_none=True, mode="json")), flush=True)


class Editor:
    answers = asyncio.Queue()

    async def session_update(self, session_id, update, **_):
        tell(update=update)

    async def request_permission(self, session_id, tool_call, options, **_):
        tell(permission=tool_call, options=options)
        kind = await self.answers.get()
        chosen = [option.option_id for option in options if option.kind == kind]
        outcome = {"outcome": "selected", "optionId": chosen[0]} if chosen else {"outcome": "cancelled"}
        return schema.RequestPermissionResponse.model_validate({"outcome": outcome})


async def call(agent, id, call, **arguments):
    try:
        tell(id=id, result=await getattr(agent, call)(**arguments))
    except acp.RequestError as error:
        tell(id=id, error={"code": error.code, "message": str(error)})
    except ConnectionError:
        tell(id=id, error={"message": "closed"})


async def main():
    async with acp.spawn_agent_process(Editor(), *sys.argv[1:], env=os.environ, transport_kwargs={"stderr": None}) as (agent, _):
        tasks = []
        while line := await asyncio.to_thread(sys.stdin.readline):
            order = json.loads(line)
            tasks.append(asyncio.create_task(Editor.answers.put(order["answer"]) if "answer" in order else call(agent, **order)))


asyncio.run(main())
