"""Troupe's wire protocol, as docs/protocol.md describes it."""

import hashlib
import json
import re
from datetime import datetime, timezone
from typing import Optional

MESSAGE_BYTES = 256 * 1024
ADDRESS = re.compile(r"leader|user|(member|leaf)\..+", re.DOTALL)


def inbox(team_subject: str, address: str) -> str:
    return ".".join([team_subject, *map(token, address.split(".", 1)), "inbox"])


def envelope(id: str, sender: str, to: str, type: str, text: str) -> dict:
    at = datetime.now(timezone.utc).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    return {"v": 1, "id": id, "from": sender, "to": to, "type": type, "at": at, "body": {"text": text}}


def read_mail(data: bytes, address: str, place: int) -> Optional[dict]:
    """The envelope for what stands at a place in an inbox, or None if it is malformed. A host sets that aside."""
    try:
        text = data.decode()
        if len(data) > MESSAGE_BYTES or not text.strip() or "\0" in text:
            return None
        if not re.match(r'\s*\{\s*"', text):
            return envelope(f"text-at-{place}", "user", address, "message", text)
        mail = json.loads(text)
    except (ValueError, RecursionError):
        return None
    is_sound = (
        mail.get("v") == 1
        and all(isinstance(mail.get(key), str) and mail[key] for key in ("id", "from", "type"))
        and all(isinstance(value, str) for value in (mail.get("at"), mail.get("thread", "")))
        and isinstance(mail.get("body"), dict)
        and ADDRESS.fullmatch(mail["from"])
        and mail.get("to") == address
    )
    return mail if is_sound else None


def token(name: str) -> str:
    if re.fullmatch(r"[A-Za-z0-9_-]{1,1000}", name):
        return name
    units = lambda found: "=" + found[0].encode("utf-16-be", "surrogatepass").hex("=", 2)
    escaped = re.sub(r"[^A-Za-z0-9_-]", units, name)
    if len(escaped) <= 200:
        return escaped
    return f"{escaped[:60]}=={hashlib.sha256(escaped.encode()).hexdigest()[:32]}"
