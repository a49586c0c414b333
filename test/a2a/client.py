"""Takes a goal to its end with the official SDK's client, and prints what it saw. Arguments: URL, goal."""
import asyncio
import json
import os
import sys
import uuid

import httpx
from a2a.client import ClientConfig, create_client
from a2a.types import GetTaskRequest, Message, Part, Role, SendMessageRequest, TaskState


async def main(url, goal):
    headers = {"Authorization": "Bearer " + os.environ["TROUPE_A2A_TOKEN"]}
    async with httpx.AsyncClient(headers=headers, timeout=100) as http:
        client = await create_client(url, ClientConfig(httpx_client=http))
        task_id, states, artifacts = "", [], {}
        for text in (goal, "approve"):
            message = Message(message_id=str(uuid.uuid4()), task_id=task_id, role=Role.ROLE_USER, parts=[Part(text=text)])
            async for event in client.send_message(SendMessageRequest(message=message)):
                if event.HasField("task"):
                    task_id = event.task.id
                    states.append(TaskState.Name(event.task.status.state))
                elif event.HasField("status_update"):
                    states.append(TaskState.Name(event.status_update.status.state))
                else:
                    artifact = event.artifact_update.artifact
                    artifacts[artifact.name] = artifact.parts[0].text
        task = await client.get_task(GetTaskRequest(id=task_id))
        print(json.dumps({"states": states, "artifacts": artifacts, "end": TaskState.Name(task.status.state)}))


asyncio.run(main(*sys.argv[1:]))
