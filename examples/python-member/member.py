"""A member that remembers what it is told, and answers a question with the notes that share a word with it.

    pip install nats-py
    eval "$(troupe env)" && python3 member.py
"""

import asyncio
import json
import os
import re
import sys
from pathlib import Path

import nats
from nats.js.api import ConsumerConfig

import wire

NAME = "scribe"
NOTES = Path("scribe-notes.json")


async def main() -> None:
    team = os.environ["TROUPE_SUBJECT"]
    connection = await nats.connect(os.environ["NATS_URL"])
    request = json.dumps({"name": NAME, "domain": "what it has been told"}).encode()
    service = f"troupe.{team.split('.')[1]}.service.join"
    me = json.loads((await connection.request(service, request, timeout=30)).data)
    if "error" in me:
        sys.exit(me["error"]["message"])

    # The server remembers a durable consumer's place, and with one message out at a time the order holds.
    stream = connection.jetstream(timeout=30)
    config = ConsumerConfig(max_ack_pending=1)
    inbox = await stream.subscribe(me["inbox"], durable=NAME, stream=me["stream"], config=config, manual_ack=True)
    print(f"{NAME} has joined.", flush=True)

    async for message in inbox.messages:
        mail = wire.read_mail(message.data, me["address"], message.metadata.sequence.stream)
        text = mail["body"].get("text") if mail and "part" not in mail else None
        if isinstance(text, str) and mail["type"] == "message":
            remember(mail["id"], text)
        elif isinstance(text, str) and mail["type"] == "question":
            # A question that comes again gets a reply with the same id, which its receiver drops.
            reply = wire.envelope(f"{NAME}-re-{mail['id']}", me["address"], mail["from"], "reply", recall(text))
            reply["thread"] = mail.get("thread", mail["id"])
            subject = f"{team}.event.reply" if mail["from"] == "user" else wire.inbox(team, mail["from"])
            await stream.publish(subject, json.dumps(reply).encode())
        # Only now, so that a crash above brings the message again.
        await message.ack_sync(timeout=30)


def notes() -> dict:
    return json.loads(NOTES.read_text()) if NOTES.exists() else {}


def remember(id: str, text: str) -> None:
    """Keyed by the message's id, so that one which comes twice is kept once."""
    draft = NOTES.with_suffix(".draft")
    draft.write_text(json.dumps({**notes(), id: text}))
    draft.replace(NOTES)


def recall(question: str) -> str:
    words = lambda text: set(re.findall(r"\w{4,}", text.lower()))
    found = [note for note in notes().values() if words(note) & words(question)]
    return "\n".join(found)[:10_000] or "I have been told nothing about that."


if __name__ == "__main__":
    try:
        asyncio.run(main())
    except KeyboardInterrupt:
        sys.exit(130)
